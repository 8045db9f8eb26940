//! The sampler for a machine that refuses perf events, and for pauses.
//!
//! At each tick, /proc tells which threads have run. A blocked one is read where it lies. Only one that is running
//! is stopped, and it is traced only for those microseconds. Staying attached would tell us of every new thread,
//! but would also stop the program at each of its signals, strip setuid programs of their privileges, and keep
//! debuggers and sanitizers out.

mod discovery;
mod process;
mod resume;
mod sampler;
mod stopper;
mod thread;
mod x86;

pub use self::sampler::{Cadence, PtraceSampler, refusal, remedy};
