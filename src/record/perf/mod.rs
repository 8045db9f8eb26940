//! Sampling with `perf record`, for the events and the call graphs that only it knows.
//!
//! perf never runs the user's program itself. We start the program, hold it before its first instruction,
//! and let perf attach. So the program keeps its own standard streams and exit status, and perf's messages
//! stay apart from them.

mod ending;
mod recorder;
mod session;

pub use self::session::record;
