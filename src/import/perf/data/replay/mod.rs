//! Turns a recording's records into batches of samples, each with its whole stack.

mod chain;
mod deferred;
mod quality;
mod replayer;
mod stacks;
mod unwinder;

pub use self::replayer::{cut_short, replay};
