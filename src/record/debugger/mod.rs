//! Sampling a live process by pausing it with a debugger.

mod program;
mod run;

pub use self::run::pause;
