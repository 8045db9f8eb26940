//! MOJO, Austin's binary format: a stream of events that define strings and frames, and then refer to them.

use super::metrics::{self, AustinMode, AustinRecording, Metrics};
use super::mojo_stream::{MAGIC, MojoStream};
use crate::error::{Error, Result};
use crate::import::support::{ExpansionLimit, USUAL_DEPTH, cached};
use crate::import::{Format, Kind, Options};
use crate::io::Input;
use crate::model::{Frame, FrameId, Interner, NameId, SampleSink, Thread, ThreadId};
use crate::sys::hash::HashMap;
use crate::sys::text;

pub const FORMAT: Format = Format {
    name: "austin-mojo",
    title: "an Austin recording in the MOJO format",
    about: "Austin, for Python, in its binary format",
    recorded_by: "`austin -o FILE python PROGRAM`, with `--binary` before Austin 4",
    measures: "wall time, CPU time, or the change of resident memory, as recorded",
    provides: metrics::PROVIDES,
    states: metrics::STATES,
    kind: Kind::Binary,
    // The version is a control character, which no text has there.
    claims: |head| matches!(head.strip_prefix(MAGIC), Some([1..=8, ..])),
    read,
    ..Format::TEXT
};

/// The key of the string that stands for a function without a name. It is never defined.
const UNKNOWN_KEY: u64 = 1;

/// The kinds of event.
const METADATA: u8 = 1;
/// Opens a sample.
const STACK: u8 = 2;
const DEFINE_FRAME: u8 = 3;
/// A frame that Austin could not read.
const INVALID_FRAME: u8 = 4;
/// The next frame, from the root, by its key.
const FRAME: u8 = 5;
const KERNEL_FRAME: u8 = 6;
const COLLECTING_GARBAGE: u8 = 7;
const IDLE: u8 = 8;
const MICROSECONDS: u8 = 9;
const BYTES: u8 = 10;
const DEFINE_STRING: u8 = 11;
const STRING_REFERENCE: u8 = 12;
/// The stack of the thread's previous sample goes below the frames read so far, as their callers.
const REPEAT_STACK: u8 = 13;
/// The frames up to the next time, and that time, are a suspended coroutine's and not the thread's.
const TASK_STACK: u8 = 14;
const TASK_WAITS: u8 = 15;

fn read(mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let mut reader = MojoReader { limit: ExpansionLimit::new(FORMAT.title), ..MojoReader::default() };
    let mut stream = MojoStream::new(&mut input);
    let outcome = reader.read(&mut stream, sink);
    reader.recording.finish(sink);
    let is_cut_off = stream.is_cut_off || outcome.is_ok() && reader.thread.is_some();
    let place = format!("at byte {}", stream.offset);
    if !is_cut_off {
        return outcome.map_err(|error| Error::new(format!("{place}: {}", error.brief())));
    }
    let error = Error::new(format!("the recording is cut off {place}"));
    options.tolerance(&input).damage(error.hint("--lenient takes the samples before that"))
}

/// A process, and the key of a string or a frame, which holds only within it, and may be given a new meaning.
type ProcessKey = (u64, u64);

#[derive(Clone, Copy)]
struct KnownFrame {
    id: FrameId,
    is_python: bool,
}

#[derive(Default)]
struct MojoReader {
    limit: ExpansionLimit,
    recording: AustinRecording,
    texts: Interner<u8, NameId>,
    strings: HashMap<ProcessKey, NameId>,
    frames: HashMap<ProcessKey, KnownFrame>,
    /// By file, function, line and column. Austin defines a frame anew whenever it has dropped out of its cache.
    places: HashMap<(NameId, NameId, u64, u64), KnownFrame>,
    /// For each thread, the first `python_depth` frames of its last sample, which `REPEAT_STACK` repeats.
    last_stacks: HashMap<ThreadId, Vec<FrameId>>,
    pid: u64,
    /// The thread of the sample being read; `None` between samples.
    thread: Option<ThreadId>,
    /// Root first.
    stack: Vec<FrameId>,
    /// The length of `stack` up to and including its innermost Python frame.
    python_depth: usize,
    /// Whether the sample being read has had its `REPEAT_STACK`.
    has_repeat: bool,
    metrics: Metrics,
    /// Whether the events are those of a suspended coroutine, which are passed over.
    in_task: bool,
}

impl MojoReader {
    fn read(&mut self, stream: &mut MojoStream, sink: &mut dyn SampleSink) -> Result<()> {
        while !stream.has_ended()? {
            let start = stream.offset;
            self.read_event(stream, sink)?;
            self.limit.earn((stream.offset - start) as usize);
        }
        Ok(())
    }

    fn read_event(&mut self, stream: &mut MojoStream, sink: &mut dyn SampleSink) -> Result<()> {
        match stream.byte()? {
            // Recordings may be joined end to end.
            kind if kind == MAGIC[0] => stream.header()?,
            _ if stream.version == 0 => return Err(Error::new("this does not open with `MOJ`")),
            METADATA => self.recording.note_metadata(&stream.string()?, &stream.string()?),
            STACK => self.start_sample(stream, sink)?,
            DEFINE_STRING => {
                _ = self.strings.insert((self.pid, stream.number()?), self.texts.intern(&stream.string()?))
            }
            DEFINE_FRAME => self.define_frame(stream, sink)?,
            STRING_REFERENCE => stream.skip_numbers(1)?,
            TASK_WAITS => stream.skip_numbers(2)?,
            TASK_STACK => stream.skip_numbers(2).map(|()| self.in_task = true)?,
            MICROSECONDS if self.in_task => stream.skip_numbers(1).map(|()| self.in_task = false)?,
            FRAME | BYTES if self.in_task => stream.skip_numbers(1)?,
            KERNEL_FRAME if self.in_task => drop(stream.string()?),
            INVALID_FRAME | COLLECTING_GARBAGE | REPEAT_STACK | IDLE if self.in_task => {}
            FRAME => {
                let key = stream.number()?;
                let frame = self.frames.get(&(self.pid, key)).ok_or_else(|| undefined("frame", key))?;
                self.stack.push(frame.id);
                if frame.is_python {
                    self.python_depth = self.stack.len();
                }
            }
            KERNEL_FRAME => self.stack.push(sink.frame(metrics::frame(b"kernel", &stream.string()?, 0))),
            INVALID_FRAME => self.stack.push(sink.frame(Frame::named(b"INVALID"))),
            COLLECTING_GARBAGE => self.stack.push(sink.frame(Frame::named(b"GC"))),
            REPEAT_STACK => self.repeat_stack()?,
            IDLE => self.metrics.is_idle = true,
            MICROSECONDS if self.recording.mode == AustinMode::Full => {
                self.metrics.microseconds = stream.weight()?
            }
            MICROSECONDS => {
                self.end_sample(Metrics { microseconds: stream.weight()?, ..self.metrics }, sink)?
            }
            BYTES => self.end_sample(Metrics { bytes: stream.weight()?, ..self.metrics }, sink)?,
            kind => return Err(Error::new(format!("MOJO has no event of kind {kind}"))),
        }
        Ok(())
    }

    fn define_frame(&mut self, stream: &mut MojoStream, sink: &mut dyn SampleSink) -> Result<()> {
        let [key, file, function, line] =
            [stream.number()?, stream.number()?, stream.number()?, stream.number()?];
        let mut column = 0;
        if stream.version >= 2 {
            let [_last_line, first_column, _last_column] =
                [stream.number()?, stream.number()?, stream.number()?];
            column = first_column;
        }
        let (file, function) = (self.string(file)?, self.string(function)?);
        let frame = cached(&mut self.places, (file, function, line, column), || {
            let file = self.texts.get(file);
            let mut frame = metrics::frame(file, self.texts.get(function), line);
            frame.source = frame.source.map(|source| source.at_column(column));
            let id = self.limit.frame(sink, frame)?;
            Ok(KnownFrame { id, is_python: metrics::is_python(file) })
        })?;
        self.frames.insert((self.pid, key), frame);
        Ok(())
    }

    fn string(&mut self, key: u64) -> Result<NameId> {
        match self.strings.get(&(self.pid, key)) {
            Some(&text) => Ok(text),
            None if key == UNKNOWN_KEY => Ok(self.texts.intern(b"")),
            None => Err(undefined("string", key)),
        }
    }

    /// The thread is an id in hexadecimal, or in later releases a name. A thread with an id is named `T0:13`, as in
    /// Austin's text.
    fn start_sample(&mut self, stream: &mut MojoStream, sink: &mut dyn SampleSink) -> Result<()> {
        let pid = stream.number()?;
        let interpreter = if stream.version >= 3 { Some(stream.number()?) } else { None };
        let thread = stream.string()?;
        let tid = text::number(&thread, 16);
        let name = match (tid, interpreter) {
            (Some(tid), Some(interpreter)) => format!("T{interpreter}:{tid}").into_bytes(),
            (Some(tid), None) => format!("T{tid}").into_bytes(),
            (None, _) => thread,
        };
        let tid = tid.and_then(|tid| tid.try_into().ok());
        self.pid = pid;
        self.thread = Some(sink.thread(Thread { name: Some(&name), pid: pid.try_into().ok(), tid }));
        self.stack.clear();
        self.python_depth = 0;
        self.has_repeat = false;
        self.metrics = Metrics::default();
        self.in_task = false;
        Ok(())
    }

    fn repeat_stack(&mut self) -> Result<()> {
        // Austin writes one at most. With two, every few bytes could double the stack.
        if std::mem::replace(&mut self.has_repeat, true) {
            return Err(Error::new("a sample repeats the stack before it twice"));
        }
        let last = self.thread.and_then(|thread| self.last_stacks.get(&thread));
        let callers = last.map_or(&[][..], Vec::as_slice);
        // A repeat takes one byte, however deep its stack.
        let excess = (callers.len() + self.stack.len()).saturating_sub(USUAL_DEPTH);
        self.limit.spend(excess * size_of::<FrameId>())?;
        self.stack.splice(..0, callers.iter().copied());
        self.python_depth += callers.len();
        Ok(())
    }

    fn end_sample(&mut self, metrics: Metrics, sink: &mut dyn SampleSink) -> Result<()> {
        let thread = self.thread.take().ok_or_else(|| Error::new("a weight stands outside any sample"))?;
        self.stack[..self.python_depth].clone_into(self.last_stacks.entry(thread).or_default());
        self.recording.report(&self.stack, Some(thread), metrics, sink)
    }
}

fn undefined(what: &str, key: u64) -> Error {
    Error::new(format!("the {what} {key} is used before it is defined"))
}
