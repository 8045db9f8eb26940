//! The system calls of Linux that the recorder needs and `rustix` lacks, each behind a safe function.

pub mod perf_event;
pub mod process;
pub mod ptrace;

use std::io;

/// The result of a call that gives -1 for an error.
fn checked(result: impl Into<i64>) -> io::Result<i64> {
    Some(result.into()).filter(|&result| result != -1).ok_or_else(io::Error::last_os_error)
}
