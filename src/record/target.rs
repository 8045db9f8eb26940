//! The process being sampled: starting it, watching it, and letting it go.

use std::io;
use std::process::{Child, Command};

use super::{procfs, signals};
use crate::error::{Error, Result};
use crate::io::Report;

pub struct Target {
    pub pid: u32,
    /// What messages call it.
    pub name: String,
    /// The process, if we started it.
    child: Option<Child>,
}

impl Target {
    /// A process that runs already.
    pub fn running(pid: u32) -> Result<Self> {
        let mut target = Self { pid, name: format!("process {pid}"), child: None };
        if target.is_gone() { Err(Error::new(format!("there is no process {pid}"))) } else { Ok(target) }
    }

    /// Starts a program.
    pub fn spawn(command: &mut Command) -> Result<Self> {
        let name = format!("`{}`", command.get_program().display());
        let child = command.spawn().map_err(|error| cannot_run(&name, error))?;
        Ok(Self { pid: child.id(), name, child: Some(child) })
    }

    pub fn is_gone(&mut self) -> bool {
        match &mut self.child {
            Some(child) => !matches!(child.try_wait(), Ok(None)),
            // The threads are listed twice: during one listing, the last thread may start another and then end.
            None => (0..2).all(|_| procfs::threads(self.pid).next().is_none()),
        }
    }

    /// Ends a command that we started, or reports its failure if it has ended. Any other process runs on.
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

pub fn cannot_run(program: &str, error: io::Error) -> Error {
    Error::new(format!("cannot run {program}: {}", Error::from(error)))
}
