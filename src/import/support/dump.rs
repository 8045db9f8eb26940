//! Reading stack dumps: text that lists threads, each with its frames, leaf first. Each stack counts 1.

use super::caches::FrameCache;
use super::frame_text::bare_function;
use super::runs::JoinedRuns;
use super::words::check_blanks;
use crate::error::Result;
use crate::import::format::Format;
use crate::import::options::Options;
use crate::io::{Input, Lines, MAX_LINE, Tolerance, too_long};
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

/// One program's way of printing stacks.
pub trait DumpDialect {
    /// Makes the name of a function from a symbol as it is printed.
    const FUNCTION: fn(&[u8]) -> &[u8] = bare_function;

    /// What stands before the number in a thread's header. Text is cut off if its last line opens like a header and
    /// is not understood.
    const HEADER: &'static [u8] = b"Thread ";

    /// Takes the next line, which has no line end or trailing blanks.
    fn line(&mut self, number: u64, line: &[u8], dump: &mut Dump) -> Result<()>;

    /// Completes the stack being read. The reader calls it at the end of the input.
    fn end_stack(&mut self, dump: &mut Dump) -> Result<()>;
}

/// Reports the stacks of all the dumps in the input, and gives their number.
pub fn read_dumps<D: DumpDialect>(
    mut dialect: D,
    input: Input,
    options: &Options,
    sink: &mut dyn SampleSink,
) -> Result<u64> {
    let mut dump = Dump::new(D::FUNCTION, options.tolerance(&input), sink)?;
    dump.header = D::HEADER;
    dump.time = options.time_of_dump;
    let mut lines = Lines::new(input);
    while let Some((number, line)) = dump.tolerance.next_line(&mut lines)? {
        check_blanks(number, line)?;
        dialect.line(number, line, &mut dump).map_err(|error| error.at_line(number))?;
        if dump.stack_length > MAX_LINE {
            return Err(too_long("stack").at_line(number));
        }
    }

    dialect.end_stack(&mut dump)?;
    dump.runs.finish(dump.sink);
    dump.tolerance.finish()?;
    Ok(dump.stack_count)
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
    /// [`Options::time_of_dump`].
    time: Option<u64>,
    frames: FrameCache,
    pub tolerance: Tolerance,
    pub runs: JoinedRuns,
    /// [`DumpDialect::HEADER`].
    header: &'static [u8],
    /// The bytes of all the symbols in `stack`.
    stack_length: usize,
    stack_count: u64,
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
    /// Declares the one column. `function` makes the name of a function from a symbol as it is printed.
    pub fn new(
        function: fn(&[u8]) -> &[u8],
        tolerance: Tolerance,
        sink: &'a mut dyn SampleSink,
    ) -> Result<Self> {
        sink.begin(&Columns::samples())?;
        Ok(Self {
            needs: sink.needs(),
            frames: FrameCache::new(sink.needs(), function),
            sink,
            pid: None,
            thread: DumpedThread::default(),
            stack: Vec::new(),
            time: None,
            tolerance,
            runs: JoinedRuns::default(),
            header: b"",
            stack_length: 0,
            stack_count: 0,
        })
    }

    /// Adds the caller of the frames so far. Its function is the symbol as it is printed.
    #[inline]
    pub fn push(&mut self, frame: Frame) {
        self.stack_length += frame.function.len() + 1;
        self.stack.push(self.frames.id(frame, self.sink));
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
}
