//! Sampling a live process by pausing it with a debugger.

mod debugger;
mod failure;
mod sampler;
mod schedule;

pub use sampler::sample;

pub use crate::import::debuggers::gdb::FORMAT;
