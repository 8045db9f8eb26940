//! Finding a debugger, and running it once on the target.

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
use crate::io::lines;
use crate::model::Nanoseconds;
use crate::record::observation::now;
use crate::record::plan::Setting;
use crate::record::target::{RunningTarget, cannot_run};
use crate::record::{procfs, ptrace, signals};
use crate::sys::hash::HashMap;

/// In the order preferred: eu-stack holds a process for far less time than gdb.
const DEBUGGERS: [&str; 2] = ["eu-stack", "gdb"];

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
enum PauseMethod {
    /// eu-stack lists the threads, and then holds one at a time. That disturbs the process least, but a
    /// thread may end before its turn.
    EuStack,
    /// eu-stack, while SIGSTOP holds all threads.
    EuStackWhileStopped,
    /// gdb holds all threads itself.
    Gdb,
}

/// What one run of the debugger left.
pub struct DebuggerOutput {
    pub debugger: &'static str,
    pub time: Nanoseconds,
    status: ExitStatus,
    /// Its standard output and its standard error.
    pub stacks: Vec<u8>,
    messages: Vec<u8>,
    /// By thread id. eu-stack prints only ids.
    pub thread_names: HashMap<i32, Vec<u8>>,
}

impl DebuggerOutput {
    /// Fails unless it has a stack. A debugger that was killed may have printed half of one.
    fn check(self, pid: i32, target: &RunningTarget) -> Result<Self> {
        let Self { debugger, status, .. } = self;
        if status.code().is_some() && lines(&self.stacks).any(|line| line.starts_with(b"#0 ")) {
            return Ok(self);
        }
        let is_refusal = |line: &&[u8]| {
            line.contains_str("Operation not permitted") || line.contains_str("Permission denied")
        };
        if let Some(line) = lines(&self.messages).find(is_refusal) {
            let error =
                Error::new(format!("{debugger} may not attach to {}: ptrace was refused", target.name));
            return Err(error.excerpt(line).hint(ptrace::remedy(pid)));
        }
        let error =
            Error::new(format!("{debugger} printed no stack of {}, and ended with {status}", target.name));
        let error = error.hint("--debugger picks another debugger");
        Err(match lines(&self.messages).filter(|line| !line.is_empty()).last() {
            Some(line) => error.excerpt(line),
            None => error,
        })
    }
}

pub struct Debugger {
    name: &'static str,
    method: PauseMethod,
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
            let method = if name == "gdb" { PauseMethod::Gdb } else { PauseMethod::EuStack };
            Some(Self { name, method, path, was_chosen: wanted.is_some() })
        };
        let mut names = DEBUGGERS.into_iter().filter(|&name| wanted.is_none_or(|wanted| wanted == name));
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
    pub fn pause(
        &mut self,
        pid: i32,
        target: &mut RunningTarget,
        setting: Setting,
    ) -> Result<DebuggerOutput> {
        let pause = self.run(pid, target, setting)?;
        let missed_a_thread =
            self.method == PauseMethod::EuStack && pause.messages.contains_str("No such process");
        if !missed_a_thread || target.is_gone() {
            return pause.check(pid, target);
        }
        if !is_foreground_job(pid) {
            self.method = PauseMethod::EuStackWhileStopped;
        } else if let Some(gdb) = Self::find(Some("gdb")).ok().filter(|_| !self.was_chosen) {
            *self = gdb;
        } else {
            let warning =
                "threads end before eu-stack reaches them, and go uncounted; --debugger gdb sees them";
            setting.report.note_once(&target.name, warning);
            return pause.check(pid, target);
        }
        self.run(pid, target, setting)?.check(pid, target)
    }

    fn run(&self, pid: i32, target: &mut RunningTarget, setting: Setting) -> Result<DebuggerOutput> {
        let was_stopped = is_stopped(pid);
        let stops_it = self.method == PauseMethod::EuStackWhileStopped && !was_stopped && !target.is_gone();
        if stops_it {
            signals::send(pid, Signal::STOP);
            signals::wait_until(|| procfs::threads(pid).all(|thread| thread.state == b'T'));
        }
        let pause = self.attach(pid, target, setting);
        // The stop signal of a debugger that died may still be on its way.
        let debugger_died = pause.as_ref().is_ok_and(|pause| pause.status.code().is_none());
        if !was_stopped && (stops_it || debugger_died || is_stopped(pid)) && !target.is_gone() {
            signals::send(pid, Signal::CONT);
        }
        pause
    }

    fn attach(&self, pid: i32, target: &mut RunningTarget, setting: Setting) -> Result<DebuggerOutput> {
        let threads = Vec::from_iter(procfs::threads(pid));
        // Once the main thread has ended, its id leads to no memory. eu-stack finds all threads from any one.
        let live_id = threads.first().map_or(pid, |oldest| oldest.id);
        if live_id != pid && self.method == PauseMethod::Gdb {
            let error =
                Error::new(format!("gdb cannot attach to {}, whose main thread has ended", target.name));
            return Err(error.hint("eu-stack can; it is in the package elfutils"));
        }
        let (stacks, stderr) = (memory_file()?, memory_file()?);
        let time = now();
        let mut child = Command::new(&self.path)
            .args(if self.method == PauseMethod::Gdb { GDB_ARGUMENTS } else { EU_STACK_ARGUMENTS })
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
        let status = wait(&mut child, || setting.interrupt.has_come() || target.is_gone())?;
        let threads = procfs::threads(pid).chain(threads);
        let thread_names = threads.map(|thread| (thread.id, thread.name)).collect();
        Ok(DebuggerOutput {
            debugger: self.name,
            time,
            status,
            stacks: content(stacks)?,
            messages: content(stderr)?,
            thread_names,
        })
    }
}

fn is_stopped(pid: i32) -> bool {
    procfs::threads(pid).next().is_some_and(|thread| thread.state == b'T')
}

/// Whether a shell is waiting for the process, and would take the terminal from it if it stopped. If the process
/// is in our own group, the job as a whole keeps running, and so keeps the terminal.
fn is_foreground_job(pid: i32) -> bool {
    let our_group = getpgrp().as_raw_pid();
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
            signals::send(debugger.id() as i32, Signal::TERM);
            signals::wait_until(|| !matches!(debugger.try_wait(), Ok(None)));
            // These fail only if it is gone already.
            let _ = debugger.kill();
            let _ = debugger.wait();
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

fn content(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes).map(|_| bytes)
}
