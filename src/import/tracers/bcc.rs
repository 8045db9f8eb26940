//! The plain output of those of bcc's tools that print a stack, leaf first, and then its count: profile,
//! offcputime, stackcount and their like.

use bstr::ByteSlice;

use super::bcc_frame::{BccTask, parse_bracketed_task, parse_frame, parse_task};
use super::text::{check_no_banner_follows, is_about_interrupt, stack_without_value};
use crate::error::Result;
use crate::import::support::{Memo, check_blanks};
use crate::import::{Format, Options};
use crate::io::{Input, Lines, Tolerance, lines};
use crate::model::{
    Columns, Facts, Frame, FrameId, Sample, SampleSink, Style, Thread, ThreadId, ThreadRoot, Unnamed, Weight,
};
use crate::sys::text;

pub const FORMAT: Format = Format {
    name: "bcc",
    title: "the output of a bcc tool",
    about: "bcc's profile, offcputime, offwaketime, wakeuptime and stackcount, without -f",
    recorded_by: "`profile 10 >FILE`",
    measures: "samples, time off the CPU or calls, as the tool's first line says",
    provides: Facts::THREAD_AND_IDS,
    style: Style { root: ThreadRoot::Name, unnamed: Unnamed::Unknown },
    claims,
    read,
    ..Format::TEXT
};

/// What a tool's first line says about its counts.
#[derive(Clone, Copy, Default, PartialEq)]
enum BccCounts {
    #[default]
    Unknown,
    Samples,
    Microseconds,
    Calls,
}

impl BccCounts {
    fn of_banner(line: &[u8]) -> Option<Self> {
        if line.starts_with(b"Sampling at ") && (line.contains_str(" Hertz of ") || line.contains_str(" by "))
        {
            return Some(Self::Samples);
        }
        let what = line.strip_prefix(b"Tracing ")?;
        let calls = || what.contains_str(" functions for \"").then_some(Self::Calls);
        what.contains_str(" time (us)").then_some(Self::Microseconds).or_else(calls)
    }

    fn columns(self) -> Columns {
        match self {
            Self::Unknown => Columns::unnamed(1),
            Self::Samples => Columns::samples(),
            Self::Microseconds => Columns::named([("off-cpu", "microseconds")]),
            Self::Calls => Columns::named([("calls", "count")]).exact(),
        }
    }
}

fn claims(head: &[u8]) -> bool {
    let is_count = |line: &[u8]| line.starts_with(b" ") && text::is_digits(line.trim_ascii_start());
    // stackcount indents a frame by two blanks, and its task and count by four.
    let ends_stackcount = |above: &[u8], count: &[u8]| {
        let is_frame = matches!(above, [b' ', b' ', b'!'..=b'~', ..]) && !above.contains(&b'`');
        count.strip_prefix(b"    ").is_some_and(text::is_digits)
            && (is_frame || parse_bracketed_task(above).is_some())
    };
    let ends_stack = |(above, count): (&[u8], &[u8])| {
        is_count(count) && (parse_task(above.trim_ascii_start()).is_some() || ends_stackcount(above, count))
    };
    let has_banner = lines(head).take(20).any(|line| BccCounts::of_banner(line).is_some());
    has_banner && !head.contains(&b';') || lines(head).zip(lines(head).skip(1)).any(ends_stack)
}

fn read(input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let mut reader = BccReader::default();
    let mut tolerance = options.tolerance(&input);
    let mut lines = Lines::new(input);
    while let Some((number, line)) = tolerance.next_line(&mut lines)? {
        check_blanks(number, line)?;
        check_no_banner_follows(number, line)?;
        let text = line.trim_ascii_start();
        if text.len() < line.len() {
            reader.indented_line(number, text, sink).map_err(|error| error.at_line(number))?;
        } else if let Some(counts) = BccCounts::of_banner(line) {
            reader.refuse_open_stack(&tolerance)?;
            reader.counts = counts;
            reader.has_begun = false;
        } else if !is_expected_chatter(line) {
            tolerance.stray(number, line, "not a line of a bcc tool's stack")?;
        }
    }
    reader.refuse_open_stack(&tolerance)?;
    tolerance.finish()
}

/// An empty line, the time of day that `stackcount -T` prints, or a word on ending the tool.
fn is_expected_chatter(line: &[u8]) -> bool {
    line.iter().all(|&byte| byte.is_ascii_digit() || byte == b':')
        || line == b"Detaching..."
        || is_about_interrupt(line)
}

#[derive(Default)]
struct BccReader {
    counts: BccCounts,
    /// Whether the sink has the columns of `counts`.
    has_begun: bool,
    frames: Memo<FrameId>,
    /// Leaf first.
    stack: Vec<FrameId>,
    /// The task on the previous line, and its name. Only a task right above the count owns the stack. Any other
    /// task is a waker or its target, and becomes a frame.
    task: Option<(ThreadId, Vec<u8>)>,
    /// The line where the stack being read starts.
    start: Option<u64>,
}

impl BccReader {
    fn indented_line(&mut self, number: u64, text: &[u8], sink: &mut dyn SampleSink) -> Result<()> {
        if let Some(weight) = Weight::parse(text) {
            return self.end_stack(weight?, sink);
        }
        self.start.get_or_insert(number);
        if let Some((_, name)) = self.task.take() {
            self.stack.push(sink.frame(Frame::named(&name)));
        }
        match parse_task(text).or_else(|| parse_bracketed_task(text)) {
            Some(task) => self.task = Some((sink.thread(self.thread(task)), task.name.to_vec())),
            None => self.stack.push(self.frames.get(text, || sink.frame(parse_frame(text)))),
        }
        Ok(())
    }

    /// The tools that measure time print the id of a thread, and the others that of its process.
    fn thread<'a>(&self, task: BccTask<'a>) -> Thread<'a> {
        let named = Thread { name: Some(task.name), ..Thread::default() };
        match self.counts {
            BccCounts::Microseconds => Thread { tid: task.id, ..named },
            _ => Thread { pid: task.id, ..named },
        }
    }

    fn end_stack(&mut self, weight: Weight, sink: &mut dyn SampleSink) -> Result<()> {
        if !std::mem::replace(&mut self.has_begun, true) {
            sink.begin(&self.counts.columns())?;
        }
        self.stack.reverse();
        let thread = self.task.take().map(|(thread, _)| thread);
        sink.sample(&Sample { thread, ..Sample::new(&self.stack, &[weight]) })?;
        self.stack.clear();
        self.start = None;
        Ok(())
    }

    /// Drops a stack whose count never came, which is an error without `--lenient`.
    fn refuse_open_stack(&mut self, tolerance: &Tolerance) -> Result<()> {
        self.stack.clear();
        self.task = None;
        self.start.take().map_or(Ok(()), |line| tolerance.damage(stack_without_value(line)))
    }
}
