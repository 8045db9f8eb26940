//! The text of `austin --full`: `P12;T0:13;file:function:line;... time,idle,memory`.

use bstr::ByteSlice;

use super::metrics::{self, AustinMode, AustinRecording, Metrics};
use crate::error::{Error, Result};
use crate::import::support::Memo;
use crate::import::{Format, Kind, Options};
use crate::io::{Input, Lines, lines};
use crate::model::{Frame, SampleSink, Thread, Weight};
use crate::sys::text;

pub const FORMAT: Format = Format {
    name: "austin-full",
    title: "Austin's full metrics",
    about: "Austin 3, for Python, with all metrics at once",
    recorded_by: "`austin --full -o FILE python PROGRAM`",
    measures: "wall time, CPU time, or the change of resident memory",
    provides: metrics::PROVIDES,
    states: metrics::STATES,
    // A line ends in a number if a blank or a tab stands between its metrics.
    kind: Kind::TextLikeFolded,
    claims,
    read,
    ..Format::TEXT
};

/// Whether most of the lines that open as a sample does are whole ones.
fn claims(head: &[u8]) -> bool {
    let samples = lines(head).filter(|line| opens_sample(line));
    let (whole, all) = samples
        .fold((0, 0), |(whole, all), line| (whole + usize::from(SampleLine::parse(line).is_some()), all + 1));
    whole > 0 && 2 * whole >= all
}

fn opens_sample(line: &[u8]) -> bool {
    matches!(line, [b'P', b'0'..=b'9', ..])
}

struct SampleLine<'a> {
    /// `P12;T0:13`.
    thread: &'a [u8],
    /// Root first, each after a `;`.
    frames: &'a [u8],
    metrics: Result<Metrics>,
}

impl<'a> SampleLine<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        let pid_end = line.strip_prefix(b"P")?.find_byte(b';')? + 1;
        let (stack, metrics) = split_metrics(line).filter(|(stack, _)| stack.len() > pid_end)?;
        let thread_end = stack[pid_end + 1..].find_byte(b';').map_or(stack.len(), |at| pid_end + 1 + at);
        let (thread, frames) = stack.split_at(thread_end);
        let has_ids = text::is_digits(&line[1..pid_end]) && line[pid_end..].starts_with(b";T");
        has_ids.then_some(Self { thread, frames, metrics })
    }
}

/// Splits a line before ` time,idle,memory`. A spreadsheet saves those commas as tabs, and people put blanks after them.
fn split_metrics(line: &[u8]) -> Option<(&[u8], Result<Metrics>)> {
    fn last_field(text: &[u8]) -> Option<(&[u8], &[u8])> {
        let separator = text.rfind_byteset(",\t")?;
        Some((&text[..separator], text[separator + 1..].trim_ascii_start()))
    }
    let (rest, memory) = last_field(line)?;
    let (rest, idle @ (b"0" | b"1")) = last_field(rest)? else { return None };
    let (stack, time) = rest.rsplit_once_str(" ")?;
    let time = Weight::parse(time)?;
    let memory = Weight::parse(memory)?;
    let metrics = |microseconds| Ok(Metrics { microseconds, is_idle: idle == b"1", bytes: memory? });
    Some((stack, time.and_then(metrics)))
}

/// Reads `P12;T0:13`, where the number of the interpreter is optional.
fn parse_thread(text: &[u8]) -> Thread<'_> {
    let id = |digits: &[u8]| text::decimal(digits);
    let (process, name) = text.split_once_str(";").unwrap_or_default();
    let tid = name.rsplit(|byte| b"T:".contains(byte)).next().and_then(id);
    Thread { name: Some(name), pid: process.get(1..).and_then(id), tid }
}

/// Reads `file:function:line`. A path may hold a colon, and a native function pairs of them.
fn parse_frame(text: &[u8]) -> Frame<'_> {
    let fields = || {
        let (place, line) = text.rsplit_once_str(":")?;
        let line = if line.is_empty() { 0 } else { text::number(line, 10)? };
        let is_lone = |&at: &usize| place.get(at + 1) != Some(&b':') && !place[..at].ends_with(b":");
        let colon = memchr::memrchr_iter(b':', place).find(is_lone)?;
        Some(metrics::frame(&place[..colon], &place[colon + 1..], line))
    };
    fields().unwrap_or(Frame::named(text))
}

fn read(input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let mut recording = AustinRecording::new(AustinMode::Full);
    let mut frames = Memo::default();
    let mut threads = Memo::default();
    let mut stack = Vec::new();
    let mut tolerance = options.tolerance(&input);
    let mut lines = Lines::new(input);
    while let Some((number, line)) = tolerance.next_line(&mut lines)? {
        let line = line.trim_ascii_start();
        if let Some(sample) = SampleLine::parse(line) {
            let thread = threads.get(sample.thread, || sink.thread(parse_thread(sample.thread)));
            let texts = sample.frames.split_str(";").filter(|text| !text.is_empty());
            stack.clear();
            stack.extend(texts.map(|text| frames.get(text, || sink.frame(parse_frame(text)))));
            let report = |metrics| recording.report(&stack, Some(thread), metrics, sink);
            sample.metrics.and_then(report).map_err(|error| error.at_line(number))?;
        } else if let Some((key @ (b"interval" | b"duration"), value)) =
            line.strip_prefix(b"# ").and_then(|note| note.split_once_str(": "))
        {
            recording.note_metadata(key, value);
        } else if opens_sample(line) {
            let error = Error::new("this sample does not end in `time,idle,memory`").excerpt(line);
            tolerance.malformed(error.at_line(number).hint("--lenient skips such lines"))?;
        } else if !matches!(line, [] | [b'#', ..]) {
            tolerance.stray(number, line, "not a sample with Austin's full metrics")?;
        }
    }
    recording.finish(sink);
    tolerance.finish()
}
