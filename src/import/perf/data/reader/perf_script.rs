//! Runs `perf script` on a recording that the direct reader cannot or should not read.

use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::thread::{self, JoinHandle};

use crate::error::{Error, Result};
use crate::import::Options;
use crate::import::perf::data::file::{Recording, Source};
use crate::io::Input;

/// What is wanted of perf's text beyond its defaults.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Stacks,
    /// Nanoseconds and processors too.
    Samples,
}

/// perf's output, which ends in an error if perf fails.
struct Running {
    child: Child,
    text: ChildStdout,
    reason: String,
    /// Copies a recording that arrives by pipe to perf.
    feeder: Option<JoinHandle<io::Result<u64>>>,
}

/// `reason` says why perf is needed, for when it is not there.
pub fn start(recording: Recording, options: &Options, wanted: Wanted, reason: &str) -> Result<Input> {
    let mut command = command(&recording, options, wanted);
    let Recording { header, source, mut path, name, pace, report, .. } = recording;
    if header.is_one_of_several() {
        let lone = || Error::new("its samples lie in the files beside it; name it in its own directory");
        path.as_mut().ok_or_else(lone)?.pop();
    }
    let mut piped = None;
    match (source, path) {
        // perf reads `-` as its standard input, and a relative path could be just that.
        (_, Some(path)) => command.arg(Path::new(".").join(path)).stdin(Stdio::null()),
        (Source::File(copy), None) => command.arg("/dev/stdin").stdin(copy),
        (Source::Pipe(head, rest), None) => {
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

/// Everything up to the name of the input.
fn command(recording: &Recording, options: &Options, wanted: Wanted) -> Command {
    let mut command = Command::new("perf");
    let mut fields = "+pid".to_owned();
    if options.legacy.lines {
        fields += ",+srcline";
    }
    command.arg("script");
    if wanted == Wanted::Samples {
        command.arg("--ns");
        if recording.header.events.all_have_cpu() {
            fields += ",+cpu";
        }
    }
    // perf refuses a file that another user owns unless it is forced; we have read it already.
    command.args(["--force", "-F", &fields]);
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
