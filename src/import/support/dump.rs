//! Reading stack dumps: text that lists threads, each with its frames, leaf first. Each stack counts 1.

use super::frame_cache::FrameCache;
use super::native;
use crate::error::{Error, Result};
use crate::import::format::Format;
use crate::import::options::Options;
use crate::io::{Input, Lines, MAX_LINE, Skipped, too_long};
use crate::model::{
    Columns, Facts, Frame, FrameId, LabelId, Origin, Sample, SampleSink, Style, Thread, ThreadRoot, Unnamed,
    Weight,
};
use crate::sys::text;

/// What the formats of all dumps have in common.
pub const DUMP: Format = Format {
    measures: "1 for each thread in each dump",
    style: Style { root: ThreadRoot::Name, unnamed: Unnamed::Unknown },
    ..Format::TEXT
};

/// One program's way of printing stacks.
pub trait Dialect {
    /// Makes the name of a function from a symbol as it is printed.
    const FUNCTION: fn(&[u8]) -> &[u8] = native::function;

    /// Takes the next line, which has no line end or trailing blanks.
    fn line(&mut self, number: u64, line: &[u8], dump: &mut Dump) -> Result<()>;

    /// Completes the stack being read. The reader calls it at the end of the input.
    fn end_stack(&mut self, dump: &mut Dump) -> Result<()>;
}

/// Reports the stacks of all the dumps in the input, and gives their number.
pub fn read<D: Dialect>(
    mut dialect: D,
    mut input: Input,
    options: &Options,
    sink: &mut dyn SampleSink,
) -> Result<u64> {
    let mut dump = Dump::new(D::FUNCTION, options, sink)?;
    let mut lines = Lines::new(&mut input);
    while let Some((number, line)) = lines.next_line()? {
        native::check_blanks(number, line)?;
        if !line.is_empty() {
            dump.settle_broken()?;
        }
        dialect.line(number, line, &mut dump).map_err(|error| error.at_line(number))?;
        if dump.stack_length > MAX_LINE {
            return Err(too_long("stack").at_line(number));
        }
    }
    dump.has_ended = true;
    dump.settle_broken()?;
    dialect.end_stack(&mut dump)?;
    dump.skipped.show(input.name(), input.report());
    Ok(dump.stack_count)
}

/// The thread being read, and where its stack goes.
pub struct Dump<'a> {
    pub options: &'a Options,
    pub sink: &'a mut dyn SampleSink,
    /// What the sink needs.
    pub needs: Facts,
    /// It holds for all threads until it is set again.
    pub pid: Option<u64>,
    pub thread: ThreadFacts,
    /// Leaf first.
    pub stack: Vec<FrameId>,
    /// Whether the input is at its end.
    has_ended: bool,
    frames: FrameCache,
    skipped: Skipped,
    /// The number and the text of a frame that lacks its end, until it is known whether the input goes on.
    broken: Option<(u64, Vec<u8>)>,
    /// The bytes of all the symbols in `stack`.
    stack_length: usize,
    stack_count: u64,
}

/// What a dump says about one thread. What it does not say is empty.
#[derive(Default)]
pub struct ThreadFacts {
    pub name: Vec<u8>,
    pub tid: Option<u64>,
    pub state: String,
    pub labels: Vec<LabelId>,
}

impl<'a> Dump<'a> {
    /// Declares the one column. `function` makes the name of a function from a symbol as it is printed.
    pub fn new(
        function: fn(&[u8]) -> &[u8],
        options: &'a Options,
        sink: &'a mut dyn SampleSink,
    ) -> Result<Self> {
        sink.begin(&Columns::samples(), Origin::Profiler)?;
        Ok(Self {
            options,
            needs: sink.needs(),
            frames: FrameCache::new(sink.needs(), function),
            sink,
            pid: None,
            thread: ThreadFacts::default(),
            stack: Vec::new(),
            has_ended: false,
            skipped: Skipped::default(),
            broken: None,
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
        self.thread.state.clear();
        self.thread.labels.clear();
        Ok(())
    }

    fn report(&mut self) -> Result<()> {
        let ThreadFacts { name, tid, state, labels } = &self.thread;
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
        self.sink.sample(&Sample { thread, state, labels, ..Sample::new(&self.stack, &[Weight::ONE]) })
    }

    /// Passes over a line that is no part of the dump, or fails on it under `--strict`.
    pub fn stray(&mut self, number: u64, line: &[u8], cause: &str) -> Result<()> {
        self.skipped.chatter(self.options.strict, number, line, cause)
    }

    /// Like [`Dump::broken_frame`], for the current line, of which it is not yet known whether it is the last.
    pub fn broken_line(&mut self, number: u64, line: &[u8]) {
        self.broken = Some((number, line.to_vec()));
    }

    fn settle_broken(&mut self) -> Result<()> {
        self.broken.take().map_or(Ok(()), |(number, line)| self.broken_frame(number, &line))
    }

    /// Handles a frame that lacks its end. In the middle of the input that is a stray line; at its end, the text
    /// is cut off, which only `--lenient` allows.
    pub fn broken_frame(&mut self, number: u64, line: &[u8]) -> Result<()> {
        const CAUSE: &str = "the end of a frame is missing";
        if self.has_ended && !self.options.lenient {
            let error = Error::new(format!("{CAUSE}: the text is cut off")).excerpt(line);
            return Err(error.at_line(number).hint("--lenient takes what it holds"));
        }
        self.stray(number, line, CAUSE)
    }
}

/// Splits `#12  rest`.
pub fn numbered(line: &[u8]) -> Option<(u64, &[u8])> {
    let (digits, rest) = first_word(line.strip_prefix(b"#")?);
    Some((text::number(digits, 10)?, rest)).filter(|_| !rest.is_empty())
}

/// The text up to the first blank, and what follows the blanks there.
pub fn first_word(text: &[u8]) -> (&[u8], &[u8]) {
    let (word, rest) = text.split_at(text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len()));
    (word, rest.trim_ascii_start())
}

/// The decimal number that `text` starts with.
pub fn leading_number(text: &[u8]) -> Option<u64> {
    text::number(&text[..text.iter().take_while(|byte| byte.is_ascii_digit()).count()], 10)
}

pub fn starts_with_any(line: &[u8], openings: &[&str]) -> bool {
    openings.iter().any(|opening| line.starts_with(opening.as_bytes()))
}
