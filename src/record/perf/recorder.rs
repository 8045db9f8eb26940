//! One `perf record` process, attached to the target.
//!
//! perf runs a command once its events are on, and records until that command ends. Ours says `READY` and
//! waits for the end of its input. That works with every version of perf, needs no signal, and ends perf
//! even if we are killed.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStderr, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread;

use rustix::process::Signal;

use super::ending::{self, PerfEnding};
use crate::error::{Error, Result};
use crate::io::Report;
use crate::record::plan::{CallGraph, RecordPlan};
use crate::record::signals::{self, Interrupt};
use crate::record::target::cannot_run;

const READY: &str = "stack-record is ready";

/// Prefixes of perf's messages that tell the user nothing. The last is about a thread that ended while perf attached.
const CHATTER: [&str; 3] = ["[ perf record:", "Terminated", "WARNING: Ignored open failure for pid"];

/// How many lines of perf's messages are kept.
const MAX_MESSAGES: usize = 100;

/// Options of ours that a perf before 5.1 lacks, and has no need of.
const NEWER_OPTIONS: [&str; 2] = ["--no-bpf-event", "--user-callchains"];

pub struct PerfProcess {
    perf: Child,
    /// The lines of perf's standard error, as they come.
    stderr: Receiver<String>,
    /// The lines that came before `READY`.
    early_messages: Vec<String>,
}

impl PerfProcess {
    /// Returns once perf records these processes to `output`. If perf refuses, we ask for less: for time where the
    /// machine cannot count cycles, and for user frames alone where the kernel's are not allowed.
    pub fn start(plan: &RecordPlan, pids: &[i32], output: &File, interrupt: &Interrupt) -> Result<Self> {
        let events = plan.events.iter().map(OsString::as_os_str).collect();
        let mut request = PerfRequest { events, user_frames_only: false, unknown_options: Vec::new() };
        loop {
            let mut output = output.try_clone()?;
            output.set_len(0).and_then(|()| output.rewind())?;
            match Self::try_start(command(plan, &request, pids).stdout(output), interrupt)? {
                Ok(started) => return Ok(started),
                Err(ending) if ending.is_no_permission() && !request.user_frames_only => {
                    request.user_frames_only = true
                }
                Err(ending) if ending.is_unsupported_event() && request.events.is_empty() => {
                    request.events.push("cpu-clock".as_ref())
                }
                Err(ending) => {
                    let is_news = |option: &&str| {
                        ending.is_unknown(option) && !request.unknown_options.contains(option)
                    };
                    let option =
                        NEWER_OPTIONS.into_iter().find(is_news).ok_or_else(|| ending.into_error())?;
                    request.unknown_options.push(option);
                }
            }
        }
    }

    /// The inner error is a perf that ended before it recorded.
    fn try_start(command: &mut Command, interrupt: &Interrupt) -> Result<Result<Self, PerfEnding>> {
        let mut perf = command.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => ending::not_installed(),
            _ => cannot_run("perf", error),
        })?;
        let stderr = read_lines(perf.stderr.take().expect("it is piped"))?;
        let mut recorder = Self { perf, stderr, early_messages: Vec::new() };
        while !interrupt.has_come() {
            match recorder.stderr.recv_timeout(signals::POLL_INTERVAL) {
                Ok(line) if line == READY => return Ok(Ok(recorder)),
                Ok(line) => recorder.early_messages.push(line),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(Err(recorder.wait()?)),
            }
        }
        // These fail only if it is gone already.
        let _ = recorder.perf.kill();
        let _ = recorder.perf.wait();
        Err(Error::new("interrupted before the first sample"))
    }

    pub fn has_failed(&mut self) -> bool {
        self.perf.try_wait().is_ok_and(|status| status.is_some_and(is_failure))
    }

    /// Ends the recording, and passes perf's warnings on. Fails if perf had broken off by itself.
    pub fn stop(self, report: &Report) -> Result<()> {
        let ending = self.wait()?;
        if is_failure(ending.status) {
            return Err(ending.into_error());
        }
        ending.messages.iter().for_each(|line| report.note(format!("perf: {line}")));
        Ok(())
    }

    /// Closes perf's input, and waits for it to end.
    fn wait(mut self) -> Result<PerfEnding> {
        drop(self.perf.stdin.take());
        let status = self.perf.wait()?;
        let is_news =
            |line: &String| !line.is_empty() && !CHATTER.iter().any(|start| line.starts_with(start));
        let messages = self.early_messages.into_iter().chain(self.stderr).filter(is_news);
        Ok(PerfEnding { status, messages: messages.take(MAX_MESSAGES).collect() })
    }
}

/// When the target exits first, perf ends its command with SIGTERM, and then itself likewise.
fn is_failure(status: ExitStatus) -> bool {
    !status.success() && status.signal() != Some(Signal::TERM.as_raw())
}

/// The part of a plan that is cut down if perf refuses it.
struct PerfRequest<'a> {
    events: Vec<&'a OsStr>,
    /// Under `perf_event_paranoid` 2 perf leaves the kernel's samples out by itself, but still asks for the
    /// kernel's frames, which some kernels refuse.
    user_frames_only: bool,
    unknown_options: Vec<&'static str>,
}

fn command(plan: &RecordPlan, request: &PerfRequest, pids: &[i32]) -> Command {
    let mut command = Command::new("perf");
    command.args(["record", "-o", "-"]);
    // Watching for BPF programs would delay the end by up to a second.
    let wanted = &NEWER_OPTIONS[..if request.user_frames_only { 2 } else { 1 }];
    command.args(wanted.iter().filter(|option| !request.unknown_options.contains(option)));
    command.args(["-F", &plan.frequency.to_string(), "--call-graph"]);
    match &plan.call_graph {
        CallGraph::Dwarf(None) => command.arg("dwarf"),
        CallGraph::Dwarf(Some(len)) => command.arg(format!("dwarf,{len}")),
        CallGraph::FramePointers => command.arg("fp"),
        CallGraph::OfPerf(mode) => command.arg(mode),
    };
    for event in &request.events {
        command.arg("-e").arg(event);
    }
    if let Some(len) = plan.buffer_len {
        command.args(["-m", &format!("{len}B")]);
    }
    command.args(["-p", &Vec::from_iter(pids.iter().map(i32::to_string)).join(",")]);
    command.args(["--", "/bin/sh", "-c", &format!("echo {READY} >&2; read -r _; exit 0")]);
    command.env("LC_ALL", "C").stdin(Stdio::piped()).stderr(Stdio::piped());
    // Ctrl-C reaches only us and the target, and we then end perf in order.
    command.process_group(0);
    command
}

/// The trimmed lines of `stderr`, read on a thread so that perf never waits to print.
fn read_lines(stderr: ChildStderr) -> io::Result<Receiver<String>> {
    let (sender, lines) = channel();
    thread::Builder::new().spawn(move || {
        for line in BufReader::new(stderr).split(b'\n').map_while(Result::ok) {
            let _ = sender.send(String::from_utf8_lossy(line.trim_ascii()).into_owned());
        }
    })?;
    Ok(lines)
}
