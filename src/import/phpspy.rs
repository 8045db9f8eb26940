//! phpspy's traces: a line for each frame, leaf first, then `# key = value` lines, and an empty line.

use bstr::ByteSlice;

use super::format::{Format, Kind};
use super::options::Options;
use super::support::text_cache::TextCache;
use crate::error::Result;
use crate::io::{Input, Lines, lines};
use crate::model::{
    Columns, Facts, Frame, FrameId, FrameKind, Label, LabelId, LabelValue, Nanoseconds, Sample, SampleSink,
    Source, Thread, ThreadId, Weight,
};
use crate::sys::text;

pub const FORMAT: Format = Format {
    name: "phpspy",
    title: "phpspy output",
    about: "phpspy, for PHP",
    recorded_by: "`phpspy -o FILE -p PID`",
    provides: Facts::all_of(&[Facts::TIME, Facts::PID, Facts::LABELS, Facts::SOURCE, Facts::KIND]),
    // On a single line, a trace may end in a pid or a time.
    kind: Kind::TextLikeFolded,
    claims,
    read,
    ..Format::TEXT
};

/// The file of a function that is not written in PHP.
const INTERNAL: &[u8] = b"<internal>";
const STRAY: &str = "not a line of a phpspy trace";

fn claims(head: &[u8]) -> bool {
    let is_php = |frame: FrameLine| frame.file == INTERNAL || frame.file.ends_with(b".php");
    let near_leaves = lines(head).filter(|line| matches!(line, [b'0' | b'1', b' ', ..]));
    near_leaves.flat_map(parts).filter_map(FrameLine::parse).any(is_php)
}

/// With `--single-line`, tabs take the place of the line breaks within a trace.
fn parts(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|&byte| byte == b'\t')
}

/// `1 App\Orders::find /srv/Orders.php:58`.
#[derive(Clone, Copy)]
struct FrameLine<'a> {
    depth: u64,
    /// All that follows the depth.
    text: &'a [u8],
    function: &'a [u8],
    file: &'a [u8],
    /// 0 if it is not known.
    line: u64,
}

impl<'a> FrameLine<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        let (depth, text) = line.split_at(line.find_byte(b' ')?);
        let depth = text::number(depth, 10)?;
        let (call, number) = text[1..].split_at(text[1..].rfind_byte(b':')?);
        let line = if number == b":-1" { 0 } else { text::number(&number[1..], 10)? };
        // A path may hold blanks, and a closure's name holds a path.
        let closure_end = call.find_byte(b'{').and_then(|_| call.find("} ")).map(|brace| brace + 1);
        let first_blank = call.find_byte(b' ')?;
        let blank = closure_end.filter(|_| call[..first_blank].contains(&b'{')).unwrap_or(first_blank);
        Some(Self { depth, text, function: &call[..blank], file: &call[blank + 1..], line })
    }

    fn frame(self) -> Frame<'a> {
        let named = Frame::named(self.function);
        if self.file == INTERNAL {
            return Frame { kind: FrameKind::Native, ..named };
        }
        let source = Some(Source::new(self.file, self.line));
        Frame { source, kind: FrameKind::Interpreted, ..named }
    }
}

/// The sample being read.
#[derive(Default)]
struct Trace {
    /// Leaf first.
    stack: Vec<FrameId>,
    time: Option<Nanoseconds>,
    thread: Option<ThreadId>,
    labels: Vec<LabelId>,
}

fn read(input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    sink.begin(&Columns::samples())?;
    let mut frames = TextCache::default();
    let mut trace = Trace::default();
    let mut tolerance = options.tolerance(&input);
    let mut lines = Lines::new(input);
    while let Some((number, line)) = tolerance.next_line(&mut lines)? {
        for part in parts(line) {
            let frame = FrameLine::parse(part);
            if line.is_empty() || frame.is_some_and(|frame| frame.depth == 0) {
                trace.end(sink).map_err(|error| error.at_line(number))?;
            }
            match (frame, part) {
                (Some(frame), _) if frame.depth == trace.stack.len() as u64 => {
                    trace.stack.push(frames.get(frame.text, || sink.frame(frame.frame())));
                }
                (Some(_), _) => tolerance.stray(number, part, "a frame is out of its order")?,
                (None, []) => {}
                (None, [b'#', field @ ..]) => trace.note(field.trim_ascii_start(), sink),
                (None, [b'0'..=b'9', ..]) if !trace.stack.is_empty() || part.starts_with(b"0 ") => {
                    tolerance.unfinished(number, part, STRAY)?
                }
                (None, _) => tolerance.stray(number, part, STRAY)?,
            }
        }
    }
    tolerance.finish()?;
    trace.end(sink)
}

impl Trace {
    /// Takes a `key = value` that follows the frames. Cookies, queries and peeked variables are left out.
    fn note(&mut self, field: &[u8], sink: &mut dyn SampleSink) {
        let Some((key, value)) = field.split_once_str(" = ") else { return };
        let needs = sink.needs();
        match key {
            b"trace_ts" => self.time = text::nanoseconds(value),
            b"pid" if needs.has(Facts::PID) => {
                let pid = text::number(value, 10).and_then(|pid| pid.try_into().ok());
                self.thread = Some(sink.thread(Thread { pid, ..Thread::default() }));
            }
            b"uri" | b"path" if needs.has(Facts::LABELS) && value != b"-" => {
                self.labels.extend(sink.label(Label { key, value: LabelValue::Text(value) }));
            }
            _ => {}
        }
    }

    /// Reports the sample, if it has frames, and starts the next.
    fn end(&mut self, sink: &mut dyn SampleSink) -> Result<()> {
        let time = self.time.take();
        let thread = self.thread.take();
        if !self.stack.is_empty() {
            self.stack.reverse();
            sink.sample(&Sample {
                time,
                thread,
                labels: &self.labels,
                ..Sample::new(&self.stack, &[Weight::ONE])
            })?;
        }
        self.stack.clear();
        self.labels.clear();
        Ok(())
    }
}
