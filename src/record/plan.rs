//! What the user asked to have sampled, and how.
#![cfg_attr(
    not(all(target_os = "linux", feature = "perf-data")),
    expect(dead_code, reason = "this build cannot carry every plan out")
)]

use std::ffi::{OsStr, OsString};
use std::time::Duration;

/// In the order preferred: eu-stack holds a process for far less time than gdb.
pub const DEBUGGERS: &[&str] = &["eu-stack", "gdb"];

/// The process to sample.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// One that runs already, by its id. It is left running.
    Process(u32),
    /// One to start, without a shell.
    Command { program: &'a OsStr, arguments: &'a [OsString] },
}

/// A run of pauses under a debugger.
pub struct PausePlan<'a> {
    pub subject: Subject<'a>,
    pub samples: u32,
    /// The time over which the pauses are spread.
    pub duration: Duration,
    /// One of [`DEBUGGERS`]; `None` leaves the choice to us.
    pub debugger: Option<&'static str>,
}

/// A run of `perf record`.
pub struct PerfPlan<'a> {
    pub subject: Subject<'a>,
    /// `None` records until the process exits or the user interrupts.
    pub duration: Option<Duration>,
    /// The value of perf's `--call-graph`.
    pub call_graph: &'a OsStr,
    /// Samples a second.
    pub frequency: u32,
    /// The values of perf's `-e`. With none, it counts cycles or else time.
    pub events: Vec<&'a OsStr>,
    /// The value of perf's `--mmap-pages`.
    pub buffer_size: Option<&'a OsStr>,
    /// Whether the profile goes to our standard output, so that a command's own output must not.
    pub stdout_is_taken: bool,
}
