//! One `perf record` process, attached to the target.
//!
//! perf runs a command once its events are on, and records until that command ends. Ours says `READY` and
//! waits for the end of its input. That works with every version of perf, needs no signal, and ends perf
//! even if we are killed.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStderr, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread;

use rustix::process::Signal;

use super::ending::{self, Ending};
use super::spool::Spool;
use crate::error::{Error, Result};
use crate::io::Report;
use crate::record::plan::PerfPlan;
use crate::record::signals::{self, Interrupt};
use crate::record::target::cannot_run;

const READY: &str = "stack-record is ready";

/// Prefixes of perf's messages that tell the user nothing. The last is about a thread that ended while perf attached.
const CHATTER: [&str; 3] = ["[ perf record:", "Terminated", "WARNING: Ignored open failure for pid"];

/// How many lines of perf's messages are kept.
const MAX_MESSAGES: usize = 100;

/// The size that is asked for the pipe from perf: the most that Linux grants a user by default.
const PIPE_SIZE: usize = 1 << 20;

pub struct Recorder {
    perf: Child,
    /// The lines of perf's standard error, as they come.
    stderr: Receiver<String>,
    /// The lines that came before `READY`.
    early_messages: Vec<String>,
}

impl Recorder {
    /// Returns perf and its output once it records process `pid`. If perf refuses, we ask for less: for time
    /// where the machine cannot count cycles, and for user frames alone where the kernel's are not allowed.
    pub fn start(plan: &PerfPlan, pid: u32, interrupt: &Interrupt) -> Result<(Self, Spool)> {
        let mut request = Request { events: plan.events.clone(), user_frames_only: false };
        loop {
            match Self::try_start(command(plan, &request, pid), interrupt)? {
                Ok(started) => return Ok(started),
                Err(ending) if ending.is_no_permission() && !request.user_frames_only => {
                    request.user_frames_only = true
                }
                Err(ending) if ending.is_unsupported_event() && request.events.is_empty() => {
                    request.events.push("cpu-clock".as_ref())
                }
                Err(ending) => return Err(ending.into_error()),
            }
        }
    }

    /// The inner error is a perf that ended before it recorded.
    fn try_start(mut command: Command, interrupt: &Interrupt) -> Result<Result<(Self, Spool), Ending>> {
        let (output, output_writer) = io::pipe()?;
        let _ = rustix::pipe::fcntl_setpipe_size(&output, PIPE_SIZE);
        let spawned = command.stdout(output_writer).spawn();
        // The command holds the pipe's writing end, which would keep the reader from ever seeing the end.
        drop(command);
        let mut perf = spawned.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => ending::not_installed(),
            _ => cannot_run("perf", error),
        })?;
        let spool = Spool::new(output)?;
        let stderr = read_lines(perf.stderr.take().expect("it is piped"))?;
        let mut recorder = Self { perf, stderr, early_messages: Vec::new() };
        while !interrupt.has_come() {
            match recorder.stderr.recv_timeout(signals::POLL_INTERVAL) {
                Ok(line) if line == READY => return Ok(Ok((recorder, spool))),
                Ok(line) => recorder.early_messages.push(line),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(Err(recorder.wait()?)),
            }
        }
        signals::end(&mut recorder.perf);
        Err(Error::new("interrupted before the first sample"))
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.perf.try_wait(), Ok(None))
    }

    /// Ends the recording, and passes perf's warnings on. Fails if perf had broken off by itself.
    pub fn stop(self, report: &Report) -> Result<()> {
        let ending = self.wait()?;
        // When the target exits first, perf ends its command with SIGTERM, and then itself likewise. SIGPIPE
        // means that the reader of the recording gave up, and the reader reports its own error.
        let signal = ending.status.signal().and_then(Signal::from_named_raw);
        if !ending.status.success() && !matches!(signal, Some(Signal::TERM | Signal::PIPE)) {
            return Err(ending.into_error());
        }
        ending.messages.iter().for_each(|line| report.note(format!("perf: {line}")));
        Ok(())
    }

    /// Closes perf's input, and waits for it to end.
    fn wait(mut self) -> Result<Ending> {
        drop(self.perf.stdin.take());
        let status = self.perf.wait()?;
        let is_news =
            |line: &String| !line.is_empty() && !CHATTER.iter().any(|start| line.starts_with(start));
        let messages = self.early_messages.into_iter().chain(self.stderr).filter(is_news);
        Ok(Ending { status, messages: messages.take(MAX_MESSAGES).collect() })
    }
}

/// The part of a plan that is cut down if perf refuses it.
struct Request<'a> {
    events: Vec<&'a OsStr>,
    /// Under `perf_event_paranoid` 2 perf leaves the kernel's samples out by itself, but still asks for the
    /// kernel's frames, which some kernels refuse.
    user_frames_only: bool,
}

fn command(plan: &PerfPlan, request: &Request, pid: u32) -> Command {
    let mut command = Command::new("perf");
    // Watching for BPF programs would delay the end by up to a second.
    command.args(["record", "-o", "-", "--no-bpf-event", "-F", &plan.frequency.to_string()]);
    command.arg("--call-graph").arg(plan.call_graph);
    if request.user_frames_only {
        command.arg("--user-callchains");
    }
    for event in &request.events {
        command.arg("-e").arg(event);
    }
    if let Some(size) = plan.buffer_size {
        command.arg("-m").arg(size);
    }
    command.args(["-p", &pid.to_string()]);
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
