//! Reading stack dumps: text that lists threads, each with its frames, leaf first. Each stack counts 1.

use std::mem::swap;

use bstr::ByteSlice;

use super::caches::FrameCache;
use super::frame_text::bare_function;
use super::log_lines::without_pid;
use super::runs::JoinedRuns;
use crate::error::Result;
use crate::import::format::Format;
use crate::io::{MAX_LINE, Tolerance, too_long};
use crate::model::{
    Columns, Facts, Frame, FrameId, Label, LabelId, LabelValue, Nanoseconds, Sample, SampleSink, Style,
    Thread, ThreadRoot, Unnamed, Weight,
};

/// What the formats of all dumps have in common.
pub const DUMP: Format = Format {
    measures: "1 for each thread in each dump",
    style: Style { root: ThreadRoot::Name, unnamed: Unnamed::Unknown },
    ..Format::TEXT
};

/// What stands before the number in the header of a thread, in most dumps.
const USUAL_HEADER: &[u8] = b"Thread ";

/// The key of the label that tells which program in a log a stack came from.
const SOURCE_LABEL: &str = "source";

/// One program's way of printing stacks.
pub trait DumpDialect {
    /// What stands before the number in a thread's header. Text is cut off if its last line opens like a header and
    /// is not understood.
    fn header(&self) -> &'static [u8] {
        USUAL_HEADER
    }

    /// Takes the next line, which has no line end or trailing blanks.
    fn line(&mut self, number: u64, line: &[u8], dump: &mut Dump) -> Result<()>;

    /// Completes the stack being read. The reader calls it at the end of the input.
    fn end_stack(&mut self, dump: &mut Dump) -> Result<()>;
}

/// The thread being read, and where its stack goes.
pub struct Dump<'a> {
    pub sink: &'a mut dyn SampleSink,
    /// What the sink needs.
    pub needs: Facts,
    /// The process of the current and all later threads, until a dialect sets another.
    pub pid: Option<u64>,
    pub thread: DumpedThread,
    /// Leaf first.
    pub stack: Vec<FrameId>,
    /// [`crate::import::Options::time_of_dump`].
    pub(super) time: Option<Nanoseconds>,
    /// What a log calls the program that printed the stack, if anything.
    pub(super) source: Vec<u8>,
    /// The first two sources that had stacks, without their pids.
    first_sources: Vec<Vec<u8>>,
    bare_frames: FrameCache,
    verbatim_frames: FrameCache,
    pub tolerance: Tolerance,
    pub runs: JoinedRuns,
    /// [`DumpDialect::header`].
    header: &'static [u8],
    /// The bytes of all the symbols in `stack`.
    stack_length: usize,
    /// How many stacks have been reported.
    pub stack_count: u64,
}

/// The fields of a [`Dump`] that belong to one source, while another's lines are read.
#[derive(Default)]
pub(super) struct PausedStack {
    pid: Option<u64>,
    thread: DumpedThread,
    stack: Vec<FrameId>,
    stack_length: usize,
}

/// What a dump says about one thread. What it does not say is empty.
#[derive(Default)]
pub struct DumpedThread {
    pub name: Vec<u8>,
    pub tid: Option<u64>,
    pub state: String,
    pub labels: Vec<LabelId>,
    pub time: Option<Nanoseconds>,
}

impl<'a> Dump<'a> {
    pub fn new(tolerance: Tolerance, sink: &'a mut dyn SampleSink) -> Self {
        Self {
            needs: sink.needs(),
            bare_frames: FrameCache::new(sink.needs(), bare_function),
            verbatim_frames: FrameCache::new(sink.needs(), |symbol| symbol),
            sink,
            pid: None,
            thread: DumpedThread::default(),
            stack: Vec::new(),
            time: None,
            source: Vec::new(),
            first_sources: Vec::new(),
            tolerance,
            runs: JoinedRuns::default(),
            header: USUAL_HEADER,
            stack_length: 0,
            stack_count: 0,
        }
    }

    /// Has `dialect` read a line.
    #[inline]
    pub fn line(
        &mut self,
        dialect: &mut (impl DumpDialect + ?Sized),
        number: u64,
        line: &[u8],
    ) -> Result<()> {
        self.header = dialect.header();
        dialect.line(number, line, self).map_err(|error| error.at_line(number))?;
        if self.stack_length > MAX_LINE { Err(too_long("stack").at_line(number)) } else { Ok(()) }
    }

    pub(super) fn swap_stack(&mut self, other: &mut PausedStack) {
        swap(&mut self.pid, &mut other.pid);
        swap(&mut self.thread, &mut other.thread);
        swap(&mut self.stack, &mut other.stack);
        swap(&mut self.stack_length, &mut other.stack_length);
    }

    /// Adds the caller of the frames so far. Its function is a symbol, which loses its arguments and the like.
    #[inline]
    pub fn push(&mut self, frame: Frame) {
        self.stack_length += frame.function.len() + 1;
        self.stack.push(self.bare_frames.id(frame, self.sink));
    }

    /// Like [`Dump::push`], for a function that keeps its whole name.
    #[inline]
    pub fn push_verbatim(&mut self, frame: Frame) {
        self.stack_length += frame.function.len() + 1;
        self.stack.push(self.verbatim_frames.id(frame, self.sink));
    }

    /// Takes what a thread's header says. What it does not say is empty.
    pub fn start_thread(&mut self, name: &[u8], tid: Option<u64>, state: &str) {
        name.clone_into(&mut self.thread.name);
        self.thread.tid = tid;
        self.set_state(state);
    }

    /// Adds a label to the thread, if the sink needs labels.
    pub fn label(&mut self, key: &[u8], text: &[u8]) {
        if self.needs.has(Facts::LABELS) {
            self.thread.labels.extend(self.sink.label(Label { key, value: LabelValue::Text(text) }));
        }
    }

    pub fn set_state(&mut self, state: &str) {
        state.clone_into(&mut self.thread.state);
    }

    /// Counts the thread's stack, if it has one, and forgets the thread.
    pub fn end_thread(&mut self) -> Result<()> {
        if !self.stack.is_empty() {
            self.report()?;
        }
        self.stack.clear();
        self.stack_length = 0;
        self.thread.name.clear();
        self.thread.tid = None;
        self.thread.time = None;
        self.thread.state.clear();
        self.thread.labels.clear();
        Ok(())
    }

    fn report(&mut self) -> Result<()> {
        if self.stack_count == 0 {
            self.sink.begin(&Columns::samples())?;
        }
        if !self.source.is_empty() {
            let source = without_pid(&self.source).to_vec();
            self.label(SOURCE_LABEL.as_bytes(), &source);
            if self.first_sources.len() < 2 && !self.first_sources.contains(&source) {
                self.first_sources.push(source);
            }
        }
        let DumpedThread { name, tid, state, labels, time } = &self.thread;
        let id = |id: Option<u64>, fact| i64::try_from(id.filter(|_| self.needs.has(fact))?).ok();
        let thread = Thread {
            name: Some(&name[..]).filter(|name| !name.trim_ascii().is_empty()),
            pid: id(self.pid, Facts::PID),
            tid: id(*tid, Facts::TID),
        };
        let thread = (thread != Thread::default()).then(|| self.sink.thread(thread));
        let state = Some(state.as_str()).filter(|state| !state.is_empty());
        self.stack.reverse();
        self.stack_count += 1;
        self.sink.sample(&Sample {
            time: time.or(self.time),
            thread,
            state,
            labels,
            ..Sample::new(&self.stack, &[Weight::ONE])
        })
    }

    /// Passes over a line that is no part of the dump, or fails on it under `--strict`.
    pub fn stray(&mut self, number: u64, line: &[u8], cause: &'static str) -> Result<()> {
        if matches!(line.strip_prefix(self.header), Some([b'0'..=b'9', ..])) {
            self.tolerance.unfinished(number, line, cause)
        } else {
            self.tolerance.stray(number, line, cause)
        }
    }

    /// Takes a frame that lacks its end.
    pub fn broken_frame(&mut self, number: u64, line: &[u8]) -> Result<()> {
        self.tolerance.unfinished(number, line, "the end of a frame is missing")
    }

    /// Must be called once the last stack has ended.
    pub fn finish(&mut self) -> Result<()> {
        self.runs.finish(self.sink);
        self.tolerance.finish()?;
        if let ([first, second], false) = (&self.first_sources[..], self.needs.has(Facts::LABELS)) {
            self.tolerance.note(format!(
                "the stacks of several programs, such as `{}` and `{}`, are added up; \
                 --labels={SOURCE_LABEL} keeps them apart",
                first.as_bstr(),
                second.as_bstr()
            ));
        }
        Ok(())
    }
}
