//! Finding a debugger, and running it once on the target.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Instant;
use std::{env, thread};

use bstr::ByteSlice;
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{Signal, getpgrp};

use crate::error::{Error, Result};
use crate::io::{HEAD, Report};
use crate::record::plan::DEBUGGERS;
use crate::record::procfs;
use crate::record::signals::{self, Interrupt};
use crate::record::target::{Target, cannot_run};

/// The default of 256 frames cuts real stacks short, and with no limit a corrupt stack never ends.
const EU_STACK_ARGUMENTS: &[&str] = &["-i", "-s", "-n", "1000000"];

#[rustfmt::skip]
const GDB_ARGUMENTS: &[&str] = &[
    "-nx", "-batch",
    "-iex", "set debuginfod enabled off",
    "-iex", "set auto-load off",
    "-iex", "set print frame-arguments none",
    "-ex", "thread apply all -c bt",
];

/// How the threads are held still.
#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    /// eu-stack lists the threads, and then holds one at a time. That disturbs the process least, but a
    /// thread may end before its turn.
    EuStack,
    /// eu-stack, while SIGSTOP holds all threads.
    EuStackWhileStopped,
    /// gdb holds all threads itself.
    Gdb,
}

/// What one run of the debugger left.
pub struct Pause {
    pub status: ExitStatus,
    /// Its standard output, to be read from the start.
    pub stacks: File,
    /// The start of its standard error.
    pub messages: Vec<u8>,
    /// By thread id, as they were just before the run. eu-stack prints only ids.
    pub thread_names: HashMap<u32, Vec<u8>>,
}

pub struct Debugger {
    pub name: &'static str,
    pub method: Method,
    path: PathBuf,
    /// Whether the user named it, so that no other may take its place.
    was_chosen: bool,
}

impl Debugger {
    /// The debugger called `wanted`, or else the first of [`DEBUGGERS`] that is installed.
    pub fn find(wanted: Option<&'static str>) -> Result<Self> {
        let folders = env::var_os("PATH").unwrap_or_default();
        let is_program = |path: &PathBuf| {
            fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
        };
        let installed = |name: &'static str| {
            let path = env::split_paths(&folders).map(|folder| folder.join(name)).find(is_program)?;
            let method = if name == "gdb" { Method::Gdb } else { Method::EuStack };
            Some(Self { name, method, path, was_chosen: wanted.is_some() })
        };
        let mut names = DEBUGGERS.iter().copied().filter(|&name| wanted.is_none_or(|wanted| wanted == name));
        names.find_map(installed).ok_or_else(|| {
            Error::new(match wanted {
                Some(name) => format!("{name} is not on the PATH"),
                None => "a debugger is needed, and neither eu-stack nor gdb is on the PATH".to_owned(),
            })
            .hint("install the package elfutils, which has eu-stack, or the package gdb")
        })
    }

    /// Pauses the target once, and leaves it as it was found. The first time that eu-stack misses a thread,
    /// the pause is taken again by a method that misses none, and so are all later ones.
    pub fn pause(&mut self, target: &mut Target, interrupt: &Interrupt, report: &Report) -> Result<Pause> {
        let pause = self.run(target, interrupt)?;
        let missed_a_thread =
            self.method == Method::EuStack && pause.messages.contains_str("No such process");
        if !missed_a_thread || target.is_gone() {
            return Ok(pause);
        }
        if !is_foreground_job(target.pid) {
            self.method = Method::EuStackWhileStopped;
        } else if let Some(gdb) = Self::find(Some("gdb")).ok().filter(|_| !self.was_chosen) {
            *self = gdb;
        } else {
            let warning =
                "threads end before eu-stack reaches them, and go uncounted; --debugger gdb sees them";
            report.note_once(&target.name, warning);
            return Ok(pause);
        }
        self.run(target, interrupt)
    }

    fn run(&self, target: &mut Target, interrupt: &Interrupt) -> Result<Pause> {
        let was_stopped = is_stopped(target.pid);
        let stops_it = self.method == Method::EuStackWhileStopped && !was_stopped && !target.is_gone();
        if stops_it {
            signals::send(target.pid, Signal::STOP);
            signals::wait_until(|| procfs::threads(target.pid).all(|thread| thread.is_stopped));
        }
        let pause = self.attach(target, interrupt);
        // The stop signal of a debugger that died may still be on its way.
        let debugger_died = pause.as_ref().is_ok_and(|pause| pause.status.code().is_none());
        if !was_stopped && (stops_it || debugger_died || is_stopped(target.pid)) && !target.is_gone() {
            signals::send(target.pid, Signal::CONT);
        }
        pause
    }

    fn attach(&self, target: &mut Target, interrupt: &Interrupt) -> Result<Pause> {
        let threads = Vec::from_iter(procfs::threads(target.pid));
        // Once the main thread has ended, its id leads to no memory. eu-stack finds all threads from any one.
        let live_id = threads.first().map_or(target.pid, |oldest| oldest.id);
        if live_id != target.pid && self.method == Method::Gdb {
            let error =
                Error::new(format!("gdb cannot attach to {}, whose main thread has ended", target.name));
            return Err(error.hint("eu-stack can; it is in the package elfutils"));
        }
        let mut stacks = memory_file()?;
        let mut stderr = memory_file()?;
        let mut child = Command::new(&self.path)
            .args(if self.method == Method::Gdb { GDB_ARGUMENTS } else { EU_STACK_ARGUMENTS })
            .args(["-p", &live_id.to_string()])
            // A download of symbols would hold the target still for as long as it takes.
            .env("DEBUGINFOD_URLS", "")
            .env("LC_ALL", "C")
            .stdin(Stdio::null())
            .stdout(stacks.try_clone()?)
            .stderr(stderr.try_clone()?)
            // In a group of its own the debugger gets no Ctrl-C or Ctrl-Z, so it always detaches from the target.
            .process_group(0)
            .spawn()
            .map_err(|error| cannot_run(self.name, error))?;
        let status = wait(&mut child, || interrupt.has_come() || target.is_gone())?;
        stacks.rewind()?;
        stderr.rewind()?;
        let mut messages = Vec::new();
        stderr.take(HEAD as u64).read_to_end(&mut messages)?;
        let thread_names = threads.into_iter().map(|thread| (thread.id, thread.name)).collect();
        Ok(Pause { status, stacks, messages, thread_names })
    }
}

fn is_stopped(pid: u32) -> bool {
    procfs::threads(pid).next().is_some_and(|thread| thread.is_stopped)
}

/// Whether a shell is waiting for the process, and would take the terminal from it if it stopped. If the process
/// is in our own group, the job as a whole keeps running, and so keeps the terminal.
fn is_foreground_job(pid: u32) -> bool {
    let our_group = getpgrp().as_raw_pid().cast_unsigned();
    procfs::threads(pid)
        .next()
        .is_some_and(|thread| thread.is_in_foreground && thread.process_group != our_group)
}

/// Waits for the debugger. Once `run_is_over` it has a little time to finish, and then is ended.
fn wait(debugger: &mut Child, mut run_is_over: impl FnMut() -> bool) -> io::Result<ExitStatus> {
    let mut over_since = None;
    loop {
        if let Some(status) = debugger.try_wait()? {
            return Ok(status);
        }
        if run_is_over() && over_since.get_or_insert_with(Instant::now).elapsed() > signals::GRACE_PERIOD {
            signals::end(debugger);
            // Whatever status it gave, its output is unfinished.
            return Ok(ExitStatus::from_raw(Signal::TERM.as_raw()));
        }
        thread::sleep(signals::POLL_INTERVAL);
    }
}

/// A file with no name. Unlike a pipe it never fills up, which would keep the target waiting.
fn memory_file() -> io::Result<File> {
    Ok(memfd_create("stack-pause", MemfdFlags::CLOEXEC)?.into())
}
