//! Sampling a live process with `perf record`, whose output is read as it comes.
//!
//! perf never runs the user's program itself. We start the program, hold it before its first instruction,
//! and let perf attach. So the program keeps its own standard streams and exit status, and perf's messages
//! stay apart from them.

mod ending;
mod held;
mod recorder;
mod session;
mod spool;

pub use session::record;
