//! MOJO, Austin's binary format: a stream of events that define strings and frames, and then refer to them.

use super::metrics::{self, Metrics, Mode, Recording};
use super::mojo_events::{Event, Events, MAGIC};
use crate::error::{Error, Result};
use crate::import::format::{Format, Kind};
use crate::import::options::Options;
use crate::import::support::expansion_limit::ExpansionLimit;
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

/// A repeat takes one byte, however deep its stack. Frames beyond this depth count against the expansion limit.
const USUAL_DEPTH: usize = 2048;

fn read(mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let mut reader = Reader::new(sink);
    let mut events = Events::new(&mut input);
    let outcome = reader.read(&mut events);
    let is_cut_off = events.is_cut_off || outcome.is_ok() && reader.is_in_sample();
    let place = format!("at byte {}", events.offset);
    if !is_cut_off {
        return outcome.map_err(|error| Error::new(format!("{place}: {}", error.brief())));
    }
    let error = Error::new(format!("the recording is cut off {place}"));
    options.tolerance(&input).damage(error.hint("--lenient takes the samples before that"))
}

/// The key of a string or a frame, which holds only within its process.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    pid: u64,
    key: u64,
}

#[derive(Clone, Copy)]
struct KnownFrame {
    id: FrameId,
    is_python: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    file: NameId,
    function: NameId,
    line: u64,
}

struct Reader<'a> {
    sink: &'a mut dyn SampleSink,
    limit: ExpansionLimit,
    recording: Recording,
    texts: Interner<u8, NameId>,
    strings: HashMap<Key, NameId>,
    frames: HashMap<Key, KnownFrame>,
    /// Austin defines a frame anew whenever it has dropped out of its cache.
    places: HashMap<Place, KnownFrame>,
    /// For each thread, the first `python_depth` frames of its last sample, which `RepeatStack` repeats.
    last_stacks: HashMap<ThreadId, Vec<FrameId>>,
    pid: u64,
    /// The thread of the sample being read; `None` between samples.
    thread: Option<ThreadId>,
    /// Root first.
    stack: Vec<FrameId>,
    /// The length of `stack` up to and including its innermost Python frame.
    python_depth: usize,
    /// Whether the sample being read has had its `RepeatStack`.
    has_repeat: bool,
    metrics: Metrics,
    /// Whether the events are those of a suspended coroutine, which are passed over.
    in_task: bool,
}

impl<'a> Reader<'a> {
    fn new(sink: &'a mut dyn SampleSink) -> Self {
        Self {
            sink,
            limit: ExpansionLimit::new(FORMAT.title),
            recording: Recording::new(Mode::Wall),
            texts: Interner::default(),
            strings: HashMap::default(),
            frames: HashMap::default(),
            places: HashMap::default(),
            last_stacks: HashMap::default(),
            pid: 0,
            thread: None,
            stack: Vec::new(),
            python_depth: 0,
            has_repeat: false,
            metrics: Metrics::default(),
            in_task: false,
        }
    }

    fn is_in_sample(&self) -> bool {
        self.thread.is_some()
    }

    fn read(&mut self, events: &mut Events<&mut Input>) -> Result<()> {
        let mut offset = 0;
        while let Some(event) = events.next()? {
            self.limit.earn((events.offset - offset) as usize);
            offset = events.offset;
            self.take(event)?;
        }
        Ok(())
    }

    fn take(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Metadata { key, value } => self.recording.note_metadata(&key, &value),
            Event::Stack { pid, interpreter, thread } => self.start_sample(pid, interpreter, &thread),
            Event::DefineString { key, text } => {
                _ = self.strings.insert(self.key(key), self.texts.intern(&text))
            }
            Event::DefineFrame { key, file, function, line } => {
                let place = Place { file: self.string(file)?, function: self.string(function)?, line };
                let frame = self.frame_at(place)?;
                self.frames.insert(self.key(key), frame);
            }
            Event::TaskStack => self.in_task = true,
            Event::Microseconds(_) if self.in_task => self.in_task = false,
            _ if self.in_task => {}
            Event::Frame(key) => {
                let frame = self.frames.get(&self.key(key)).ok_or_else(|| undefined("frame", key))?;
                self.stack.push(frame.id);
                if frame.is_python {
                    self.python_depth = self.stack.len();
                }
            }
            Event::KernelFrame(name) => self.stack.push(self.sink.frame(metrics::frame(b"kernel", &name, 0))),
            Event::InvalidFrame => self.stack.push(self.sink.frame(Frame::named(b"INVALID"))),
            Event::CollectingGarbage => self.stack.push(self.sink.frame(Frame::named(b"GC"))),
            Event::RepeatStack => self.repeat_stack()?,
            Event::Idle => self.metrics.is_idle = true,
            Event::Microseconds(time) if self.recording.mode == Mode::Full => {
                self.metrics.microseconds = time
            }
            Event::Microseconds(microseconds) => self.end_sample(Metrics { microseconds, ..self.metrics })?,
            Event::Bytes(bytes) => self.end_sample(Metrics { bytes, ..self.metrics })?,
            Event::Other => {}
        }
        Ok(())
    }

    fn key(&self, key: u64) -> Key {
        Key { pid: self.pid, key }
    }

    fn string(&mut self, key: u64) -> Result<NameId> {
        match self.strings.get(&self.key(key)) {
            Some(&text) => Ok(text),
            None if key == UNKNOWN_KEY => Ok(self.texts.intern(b"")),
            None => Err(undefined("string", key)),
        }
    }

    fn frame_at(&mut self, place: Place) -> Result<KnownFrame> {
        if let Some(&known) = self.places.get(&place) {
            return Ok(known);
        }
        let file = self.texts.get(place.file);
        let frame = metrics::frame(file, self.texts.get(place.function), place.line);
        let known =
            KnownFrame { id: self.limit.frame(self.sink, frame)?, is_python: metrics::is_python(file) };
        self.places.insert(place, known);
        Ok(known)
    }

    /// `thread` is an id in hexadecimal, or in later releases a name. A thread with an id is named `T0:13`, as in
    /// Austin's text.
    fn start_sample(&mut self, pid: u64, interpreter: Option<u64>, thread: &[u8]) {
        let tid = text::number(thread, 16);
        let name = match (tid, interpreter) {
            (Some(tid), Some(interpreter)) => format!("T{interpreter}:{tid}").into_bytes(),
            (Some(tid), None) => format!("T{tid}").into_bytes(),
            (None, _) => thread.to_vec(),
        };
        let tid = tid.and_then(|tid| tid.try_into().ok());
        self.pid = pid;
        self.thread = Some(self.sink.thread(Thread { name: Some(&name), pid: pid.try_into().ok(), tid }));
        self.stack.clear();
        self.python_depth = 0;
        self.has_repeat = false;
        self.metrics = Metrics::default();
        self.in_task = false;
    }

    fn repeat_stack(&mut self) -> Result<()> {
        // Austin writes one at most. With two, every few bytes could double the stack.
        if std::mem::replace(&mut self.has_repeat, true) {
            return Err(Error::new("a sample repeats the stack before it twice"));
        }
        let last = self.thread.and_then(|thread| self.last_stacks.get(&thread));
        let callers = last.map_or(&[][..], Vec::as_slice);
        self.limit
            .spend((callers.len() + self.stack.len()).saturating_sub(USUAL_DEPTH) * size_of::<FrameId>())?;
        self.stack.splice(..0, callers.iter().copied());
        self.python_depth += callers.len();
        Ok(())
    }

    fn end_sample(&mut self, metrics: Metrics) -> Result<()> {
        let thread = self.thread.take().ok_or_else(|| Error::new("a weight stands outside any sample"))?;
        self.stack[..self.python_depth].clone_into(self.last_stacks.entry(thread).or_default());
        self.recording.report(&self.stack, Some(thread), metrics, self.sink)
    }
}

fn undefined(what: &str, key: u64) -> Error {
    Error::new(format!("the {what} {key} is used before it is defined"))
}
