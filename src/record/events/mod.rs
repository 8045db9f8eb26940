//! The sampler over `perf_event_open`. The kernel takes the samples, and the program is never stopped.

mod kinds;
mod sampler;
mod stream;
mod waits;

pub use self::kinds::{CountedEvent, Sight};
pub use self::sampler::EventSampler;
