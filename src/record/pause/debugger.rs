//! Finding a debugger, running it once, and making sense of what it printed.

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
use rustix::process::Signal;

use super::target::Target;
use super::{DEBUGGERS, Reading};
use crate::error::{Error, Result};
use crate::import::dumps;
use crate::import::legacy::Sink;
use crate::io::{HEAD, Input, lines};
use crate::record::signals::{self, Interrupt};
use crate::sys::text;

/// The default of 256 frames cuts real stacks short, and with no limit a corrupt stack never ends.
const EU_STACK: &[&str] = &["-i", "-s", "-n", "1000000"];

#[rustfmt::skip]
const GDB: &[&str] = &[
    "-nx", "-batch",
    "-iex", "set debuginfod enabled off",
    "-iex", "set auto-load off",
    "-iex", "set print frame-arguments none",
    "-ex", "thread apply all -c bt",
];

pub struct Debugger {
    name: &'static str,
    path: PathBuf,
    interrupt: Interrupt,
}

impl Debugger {
    pub fn find(wanted: Option<&'static str>, interrupt: &Interrupt) -> Result<Self> {
        let folders = env::var_os("PATH").unwrap_or_default();
        let is_program = |path: &PathBuf| {
            fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
        };
        let installed = |name: &'static str| {
            let path = env::split_paths(&folders).map(|folder| folder.join(name)).find(is_program)?;
            Some(Self { name, path, interrupt: interrupt.clone() })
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

    fn is_gdb(&self) -> bool {
        self.name == dumps::GDB.name
    }

    /// Pauses the target once and adds its stacks, or says why there are none.
    pub fn sample(&self, target: &mut Target, reading: &Reading, sink: &mut Sink) -> Result<()> {
        let cannot_run = |error| Error::new(format!("cannot run {}: {}", self.name, Error::from(error)));
        let (status, mut stacks, messages) = self.run(target).map_err(cannot_run)?;
        // A debugger that was killed may have printed half a stack.
        if status.code().is_some() {
            stacks.rewind()?;
            let input = Input::new(self.name, stacks, reading.pace, &reading.report);
            if self.is_gdb() {
                dumps::read(dumps::Gdb::default(), input, &reading.options, sink)?;
            } else {
                let thread_name = |thread| target.thread_name(thread);
                dumps::read(dumps::EuStack::naming_threads(&thread_name), input, &reading.options, sink)?;
            }
        }
        match sink.take_tally() {
            (0, 0) => Err(self.explain(status, messages, target)?),
            _ => Ok(()),
        }
    }

    /// How the debugger ended, its output and its messages. The target is left as it was found.
    fn run(&self, target: &mut Target) -> io::Result<(ExitStatus, File, File)> {
        let (stacks, messages) = (memory_file()?, memory_file()?);
        let was_stopped = target.is_stopped();
        let mut child = Command::new(&self.path)
            .args(if self.is_gdb() { GDB } else { EU_STACK })
            .args(["-p", &target.pid.to_string()])
            // A download of symbols would hold the target still for as long as it takes.
            .env("DEBUGINFOD_URLS", "")
            .env("LC_ALL", "C")
            .stdin(Stdio::null())
            .stdout(stacks.try_clone()?)
            .stderr(messages.try_clone()?)
            // Out of the reach of Ctrl-C and Ctrl-Z, it always gets to let the target go.
            .process_group(0)
            .spawn()?;
        let status = wait(&mut child, target, &self.interrupt);
        // The stop signal of a debugger that died may still be on its way.
        let died = !status.as_ref().is_ok_and(|status| status.code().is_some());
        if !was_stopped && (died || target.is_stopped()) {
            target.resume();
        }
        Ok((status?, stacks, messages))
    }

    fn explain(&self, status: ExitStatus, mut messages: File, target: &Target) -> Result<Error> {
        let mut said = Vec::new();
        messages.rewind()?;
        messages.take(HEAD as u64).read_to_end(&mut said)?;
        let is_refusal = |line: &&[u8]| {
            line.contains_str("Operation not permitted") || line.contains_str("Permission denied")
        };
        let (name, target_name) = (self.name, &target.name);
        if let Some(line) = lines(&said).find(is_refusal) {
            let error = Error::new(format!("{name} may not attach to {target_name}: ptrace was refused"));
            return Ok(error.excerpt(line).hint(remedy(target)));
        }
        let error = Error::new(format!("{name} printed no stack of {target_name}, and ended with {status}"));
        let error = error.hint("--debugger picks another debugger");
        Ok(match lines(&said).filter(|line| !line.is_empty()).last() {
            Some(line) => error.excerpt(line),
            None => error,
        })
    }
}

/// Waits for the debugger. Once the run is over it has a little time to finish, and then is ended.
fn wait(child: &mut Child, target: &mut Target, interrupt: &Interrupt) -> io::Result<ExitStatus> {
    let mut over_since = None;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        if (interrupt.has_come() || target.is_gone())
            && over_since.get_or_insert_with(Instant::now).elapsed() > signals::GRACE_PERIOD
        {
            signals::end(child);
            // However it took the request, it did not finish.
            return Ok(ExitStatus::from_raw(Signal::TERM.as_raw()));
        }
        thread::sleep(signals::POLL_INTERVAL);
    }
}

fn remedy(target: &Target) -> String {
    if let Some(tracer) = target.tracer() {
        return format!("process {tracer} is tracing it already, and only one can");
    }
    let scope = fs::read("/proc/sys/kernel/yama/ptrace_scope").ok();
    match scope.and_then(|scope| text::number(scope.trim_ascii(), 10)) {
        Some(1) => {
            "kernel.yama.ptrace_scope is 1: start the program with `stack-pause -- COMMAND`, or use sudo"
        }
        Some(2) => "kernel.yama.ptrace_scope is 2, so only root may attach: use sudo",
        Some(3) => "kernel.yama.ptrace_scope is 3, so nothing may attach until the next boot",
        _ => "run as the process's owner or with sudo; a container needs the capability SYS_PTRACE",
    }
    .to_owned()
}

/// A file with no name. Unlike a pipe it never fills up, which would keep the target waiting.
fn memory_file() -> io::Result<File> {
    Ok(memfd_create("stack-pause", MemfdFlags::CLOEXEC)?.into())
}
