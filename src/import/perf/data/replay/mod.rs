//! Turns a recording's records into batches of samples, each with its whole stack.

mod chain;
mod deferred;
mod quality;
mod replayer;
mod stacks;
mod unwinder;

pub use self::chain::USER_MARKER;
pub use self::replayer::{cut_short, replay};
pub use self::stacks::StackBuilder;
pub use self::unwinder::{Cut, Unwinder};
