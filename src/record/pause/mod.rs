//! Sampling a live process through a debugger.

#[cfg(target_os = "linux")]
mod debugger;
#[cfg(target_os = "linux")]
mod sampler;
#[cfg(target_os = "linux")]
mod target;

use std::ffi::OsString;
use std::time::Duration;

#[cfg(target_os = "linux")]
pub use sampler::sample;

#[cfg(not(target_os = "linux"))]
use crate::error::{Error, Result};

/// In the order preferred: eu-stack holds a process for far less time than gdb.
pub const DEBUGGERS: &[&str] = &["eu-stack", "gdb"];

#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub struct Plan<'a> {
    pub subject: Subject<'a>,
    pub samples: u32,
    pub duration: Duration,
    /// One of [`DEBUGGERS`], or the first that is installed.
    pub debugger: Option<&'static str>,
}

/// How the debugger's output is read.
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub struct Reading {
    pub options: crate::import::Options,
    pub pace: crate::io::Pace,
    pub report: crate::io::Report,
}

#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub enum Subject<'a> {
    Process(u32),
    /// A program to start, and its arguments.
    Command(&'a OsString, &'a [OsString]),
}

#[cfg(not(target_os = "linux"))]
pub fn sample(_: &Plan, _: &Reading, _: &mut dyn crate::model::SampleSink) -> Result<Option<Error>> {
    Err(Error::new("pausing a process needs Linux")
        .hint("save some backtraces from a debugger, and fold them with stack-collapse"))
}
