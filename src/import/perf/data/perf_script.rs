//! Runs `perf script` on a recording that the direct reader cannot or should not read.

use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::thread::{self, JoinHandle};

use super::file::event::field;
use super::file::{Recording, RecordingSource};
use crate::error::{Error, Result};
use crate::import::Options;
use crate::io::Input;
use crate::model::Facts;

/// perf cuts stacks at 127 frames unless it is told otherwise. No sample has room for more than this.
const MAX_STACK: &str = "8192";

/// perf's output, which ends in an error if perf fails.
struct Running {
    child: Child,
    text: ChildStdout,
    reason: String,
    /// Copies a recording that arrives by pipe to perf.
    feeder: Option<JoinHandle<io::Result<u64>>>,
}

/// `reason` says why perf is needed, for when it is not there.
pub fn start(recording: Recording, options: &Options, needs: Facts, reason: &str) -> Result<Input> {
    let mut command = command(&recording, options, needs);
    let Recording { header, source, mut path, name, pace, report, .. } = recording;
    if header.is_one_of_several() {
        let lone = || Error::new("its samples lie in the files beside it; name it in its own directory");
        path.as_mut().ok_or_else(lone)?.pop();
    }
    let mut piped = None;
    match (source, path) {
        // perf reads `-` as its standard input, and a relative path could be just that.
        (_, Some(path)) => command.arg(Path::new(".").join(path)).stdin(Stdio::null()),
        (RecordingSource::File(copy), None) => command.arg("/dev/stdin").stdin(copy),
        (RecordingSource::Pipe { head, rest }, None) => {
            piped = Some(io::Cursor::new(head).chain(rest));
            command.arg("-").stdin(Stdio::piped())
        }
    };
    let mut child = command.stdout(Stdio::piped()).spawn().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Error::new(format!("{reason}, and perf is not installed"))
            .hint("install perf, or fold the output of `perf script` from a machine that has it"),
        _ => Error::new(format!("{reason}, and perf does not start: {}", Error::from(error).brief())),
    })?;
    let feed = |(mut from, mut to)| thread::spawn(move || io::copy(&mut from, &mut to));
    let feeder = piped.zip(child.stdin.take()).map(feed);
    let text = child.stdout.take().expect("perf's output was asked for as a pipe");
    Ok(Input::new(&name, Running { child, text, reason: reason.to_owned(), feeder }, pace, &report))
}

/// The folder for copies of binaries, if the user's perf configuration names one.
fn configured_cache() -> Option<String> {
    let output = Command::new("perf").args(["config", "buildid.dir"]).stdin(Stdio::null()).output().ok()?;
    Some(str::from_utf8(&output.stdout).ok()?.strip_prefix("buildid.dir=")?.trim_end().to_owned())
}

/// Everything up to the name of the input.
fn command(recording: &Recording, options: &Options, needs: Facts) -> Command {
    let mut command = Command::new("perf");
    // A user's preferences change the text, and one turns every stack upside down. Only the cache is kept.
    command.env("PERF_CONFIG", "/dev/null");
    if let Some(cache) = configured_cache() {
        command.args(["--buildid-dir", &cache]);
    }
    // perf refuses a file that another user owns unless it is forced; we have read it already.
    command.args(["script", "--force", "--max-stack", MAX_STACK]);
    let mut fields = "+pid".to_owned();
    if needs.has(Facts::SOURCE) {
        fields += ",+srcline";
        command.arg("--full-source-path");
    }
    if needs.has(Facts::CPU) && recording.header.events.all_have(field::CPU) {
        fields += ",+cpu";
    }
    if needs.has(Facts::TIME | Facts::DURATION) {
        command.arg("--ns");
    }
    command.args(options.inline.map(|inline| if inline { "--inline" } else { "--no-inline" }));
    command.args(["-F", &fields]);
    for (flag, path) in [("--symfs", &options.symfs), ("--kallsyms", &options.kallsyms)] {
        if let Some(path) = path {
            command.arg(flag).arg(path);
        }
    }
    command.arg("-i");
    command
}

impl Read for Running {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let got = self.text.read(into)?;
        if got > 0 || into.is_empty() {
            return Ok(got);
        }
        let status = self.child.wait()?;
        if !status.success() {
            return Err(Error::new(format!("`perf script` failed ({status})"))
                .hint(format!("it ran because {}", self.reason))
                .into());
        }
        match self.feeder.take().map(JoinHandle::join) {
            Some(Ok(Err(error))) if error.kind() == io::ErrorKind::BrokenPipe => {
                Err(Error::new("`perf script` stopped before the end of the recording").into())
            }
            Some(Ok(Err(error))) => Err(error),
            _ => Ok(0),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Both fail only if perf has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
