//! From a sampler's observations to samples, and from those to a sink.
//!
//! Samples are held until the recording ends. Only then are the run and the last JIT maps known, and a wait is
//! weighed only when it is over, long after the samples of other threads that it began before.

mod deep;
mod ledger;
mod names;
mod replayer;
mod samples;

pub use self::ledger::TickWeighing;
pub use self::names::LiveNames;
pub use self::replayer::{ObservationReplayer, ReplayCounts};
pub use self::samples::{RecordedMeasures, RecordedSamples, ThreadTimes};
