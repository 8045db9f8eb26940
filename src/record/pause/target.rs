//! The process being sampled: starting it, watching it, and letting it go.

use std::ffi::OsString;
use std::process::{Child, Command};
use std::{fs, io};

use bstr::ByteSlice;
use rustix::process::Signal;

use super::Subject;
use crate::error::{Error, Result};
use crate::io::Report;
use crate::record::signals;
use crate::sys::ptrace;

pub struct Target {
    pub pid: u32,
    /// What messages call it.
    pub name: String,
    /// The process, if we started it.
    child: Option<Child>,
}

impl Target {
    pub fn of(subject: &Subject) -> Result<Self> {
        match *subject {
            Subject::Process(pid) => {
                let mut target = Self { pid, name: format!("process {pid}"), child: None };
                if target.is_gone() {
                    Err(Error::new(format!("there is no process {pid}")))
                } else {
                    Ok(target)
                }
            }
            Subject::Command(program, arguments) => {
                let name = format!("`{}`", program.display());
                let child = start(program, arguments)
                    .map_err(|error| Error::new(format!("cannot run {name}: {}", Error::from(error))))?;
                Ok(Self { pid: child.id(), name, child: Some(child) })
            }
        }
    }

    /// A field of `/proc/PID/status`.
    fn status(&self, field: &str) -> Option<String> {
        let status = fs::read(format!("/proc/{}/status", self.pid)).ok()?;
        let value =
            status.lines().find_map(|line| line.strip_prefix(field.as_bytes())?.strip_prefix(b":"))?;
        Some(value.trim_ascii().to_str_lossy().into_owned())
    }

    pub fn is_gone(&mut self) -> bool {
        if let Some(child) = &mut self.child {
            return !matches!(child.try_wait(), Ok(None));
        }
        // A process whose first thread has ended looks dead while the others run on.
        self.status("State").is_none_or(|state| {
            state.starts_with(['Z', 'X']) && self.status("Threads").is_none_or(|threads| threads == "1")
        })
    }

    pub fn is_stopped(&self) -> bool {
        self.status("State").is_some_and(|state| state.starts_with('T'))
    }

    /// The process that is debugging this one already.
    pub fn tracer(&self) -> Option<String> {
        self.status("TracerPid").filter(|tracer| tracer != "0")
    }

    /// Empty if the thread has ended.
    pub fn thread_name(&self, thread: u64) -> Vec<u8> {
        let name = fs::read(format!("/proc/{}/task/{thread}/comm", self.pid)).unwrap_or_default();
        name.trim_ascii_end().to_vec()
    }

    pub fn resume(&mut self) {
        if !self.is_gone() {
            signals::send(self.pid, Signal::CONT);
        }
    }

    /// Ends a command that we started, and says how it ended. Any other process runs on.
    pub fn release(self, report: &Report) {
        let Some(mut child) = self.child else { return };
        match child.try_wait() {
            Ok(Some(status)) if status.success() => {}
            Ok(Some(status)) => report.note(format!("{} ended with {status}", self.name)),
            _ => {
                report.note(format!("ending {}, which is still running", self.name));
                signals::end(&mut child);
            }
        }
    }
}

fn start(program: &OsString, arguments: &[OsString]) -> io::Result<Child> {
    let mut command = Command::new(program);
    command.args(arguments).stdout(io::stderr());
    ptrace::allow_our_debuggers(&mut command);
    command.spawn()
}
