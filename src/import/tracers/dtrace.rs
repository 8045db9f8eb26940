//! DTrace's aggregations: the parts of a key one after another, and then the value.
//!
//! A stack starts with a line break and has a line for each frame. Other keys and the value are
//! padded columns, which share a line unless a stack stands between them.

use bstr::ByteSlice;

use super::entries::{Entries, Tracer};
use super::text::{is_about_interrupt, stack_without_value, without_offset};
use crate::error::Result;
use crate::folded::is_record;
use crate::import::Format;
use crate::import::support::{bare_function, check_blanks, parse_address, split_last};
use crate::io::{Tolerance, lines, split_line};
use crate::model::{Facts, Frame, FrameKind, Style, Unnamed, Weight};
use crate::sys::{simd, text};

pub const FORMAT: Format = Format {
    name: "dtrace",
    title: "DTrace output",
    about: "DTrace's aggregations that are keyed by stacks",
    recorded_by: "`dtrace -n 'profile-97 { @[execname, ustack()] = count(); }'`",
    measures: "the aggregations' values",
    provides: Facts::all_of(&[Facts::MODULE, Facts::KIND, Facts::UNNAMED_ADDRESS]),
    style: Style { unnamed: Unnamed::AfterModule, ..Style::PLAIN },
    claims,
    read: |input, options, sink| TRACER.read(input, options, sink),
    ..Format::TEXT
};

const TRACER: Tracer = Tracer { names_maps: false, starts_entry, parse_block, parse_frame };

/// The widths of the columns of a string and of a 32-bit key, such as a pid. A value's is 17.
const STRING_WIDTH: usize = 52;
const INT_WIDTH: usize = 9;

fn claims(head: &[u8]) -> bool {
    /// How many frames tell the format, even where the first value lies beyond the head.
    const TELLING_FRAMES: usize = 200;
    /// How many lines are searched for the heading of the probes.
    const OPENING_LINES: usize = 200;
    let is_frame = |line: &[u8]| {
        let text = line.trim_ascii_start();
        // perf's frames start with an address.
        let word = text.split_str(" ").next().unwrap_or_default();
        (word.contains(&b'`') || word == text) && is_plainly_frame(text) && !is_record(line)
    };
    let is_value = |line| kind(line) == LineKind::Columns && columns(line).last().is_some_and(is_integer);
    let lines = lines(head).filter(|line| !line.is_empty());
    lines.clone().zip(lines.clone().skip(1)).any(|(line, next)| is_frame(line) && is_value(next))
        || lines.clone().filter(|line| line.contains(&b'`') && is_frame(line)).count() >= TELLING_FRAMES
        || lines.clone().take(OPENING_LINES).any(is_heading)
}

/// Whether an entry surely starts at `line`: either `previous` ends in a value, whatever came before, or `line`
/// tells of a probe that fired.
fn starts_entry(previous: &[u8], line: &[u8]) -> bool {
    match kind(line) {
        LineKind::Frame => false,
        LineKind::Probe => true,
        _ => {
            kind(previous) == LineKind::Columns
                && columns(previous).last().is_some_and(is_integer)
                && !ends_in_narrow_keys(previous)
                && !is_integer(line.trim_ascii_start())
        }
    }
}

/// Whether the numbers that end a line of columns are as wide as keys, and so hold no value.
fn ends_in_narrow_keys(line: &[u8]) -> bool {
    let integers = columns(line).fold(0, |run, column| if is_integer(column) { run + 1 } else { 0 });
    line.len() % STRING_WIDTH == integers * INT_WIDTH
}

fn parse_block(block: &[u8], entries: &mut Entries, tolerance: &mut Tolerance) -> Result<u64> {
    let mut reader = DtraceReader { entries, tolerance, start: 0, held: None };
    let mut number = 0;
    let mut rest = block;
    while !rest.is_empty() {
        let line;
        (line, rest) = split_line(rest);
        number += 1;
        if reader.line(number, line)? == LineKind::Frame {
            number += reader.entries.push_known_callers(block, &mut rest, usual_frame) as u64;
        }
    }
    reader.take_held_line(LineKind::Empty, b"");
    reader.refuse_open_entry()?;
    Ok(number)
}

/// The text before the offset, on a line that has a frame's usual indent and ends in a hexadecimal offset.
#[inline]
fn usual_frame(line: &[u8]) -> Option<&[u8]> {
    let text = line.strip_prefix(FRAME_INDENT)?;
    let digits = simd::hex_digits(line.last_chunk()?).leading_ones() as usize;
    text[..text.len() - digits].strip_suffix(b"+0x").filter(|_| digits > 0)
}

struct DtraceReader<'a, 'e> {
    entries: &'e mut Entries,
    tolerance: &'e mut Tolerance,
    /// The line of the entry's first frame.
    start: u64,
    /// A line of columns and its number. What follows it tells whether it ends in a value.
    held: Option<(u64, &'a [u8])>,
}

impl<'a> DtraceReader<'a, '_> {
    fn line(&mut self, number: u64, line: &'a [u8]) -> Result<LineKind> {
        check_blanks(number, line)?;
        let kind = kind(line);
        self.take_held_line(kind, line);
        match kind {
            LineKind::Empty => self.entries.end_stack(),
            LineKind::Frame => {
                if !self.entries.has_frames() {
                    self.start = number;
                }
                self.entries.push_frame(without_offset(line.trim_ascii_start()));
            }
            LineKind::Columns => self.held = Some((number, line)),
            LineKind::Probe => self.refuse_open_entry()?,
            LineKind::Distribution => {
                self.entries.drop_unweighable(number, line.trim_ascii_start(), self.tolerance)?
            }
            LineKind::Message => {}
            LineKind::Stray => self.tolerance.stray(number, line, "not a line of a DTrace aggregation")?,
        }
        Ok(kind)
    }

    fn refuse_open_entry(&mut self) -> Result<()> {
        if self.entries.has_frames() {
            self.tolerance.malformed(stack_without_value(self.start))?;
        }
        self.entries.drop_entry();
        Ok(())
    }

    /// Splits the held line into keys and a value, with the help of the line after it.
    fn take_held_line(&mut self, next_kind: LineKind, next: &[u8]) {
        let Some((number, line)) = self.held.take() else { return };
        let ends_in_key = match next_kind {
            LineKind::Frame => ends_in_narrow_keys(line) || !self.entries.has_frames(),
            _ if self.entries.has_frames() || self.entries.has_scalars() => false,
            // An empty stack follows, and leaves only its line break.
            _ => ends_in_narrow_keys(line) || is_integer(next.trim_ascii_start()),
        };
        let mut keys = Vec::new();
        let value = match line.trim_ascii_start() {
            alone if !ends_in_key && is_integer(alone) => Some(alone),
            _ => {
                keys.extend(columns(line));
                keys.pop_if(|last| !ends_in_key && is_integer(last))
            }
        };
        // Aggregations have no names here. What stands in for a name is whether keys come before the stack and
        // after it, so that an entry with an empty stack joins the entries of the same shape.
        let shape = [u8::from(self.entries.has_scalars()), u8::from(!keys.is_empty())];
        keys.iter().for_each(|key| self.entries.push_scalar(key));
        if let Some(weight) = value.and_then(Weight::parse) {
            self.entries.end_entry(&shape, number, weight);
        }
    }
}

/// Reads ``module`symbol`` or ``module`0x12``, where the module is optional and the offset is gone.
fn parse_frame(text: &[u8], emit: &mut dyn FnMut(Frame)) {
    let (module, symbol) = text.split_once_str("`").unwrap_or((b"", text));
    let is_kernel = matches!(module, b"unix" | b"genunix" | b"kernel" | b"mach_kernel" | b"vmlinux")
        || module.starts_with(b"kernel.");
    let kind = if is_kernel { FrameKind::Kernel } else { FrameKind::Unknown };
    let mut frame = Frame { module, kind, address: parse_address(symbol), ..Frame::default() };
    if frame.address.is_none() {
        let name = bare_function(text);
        frame.function = name.get(text.len() - symbol.len()..).unwrap_or(name);
        frame.spelling = Some(name.trim_ascii()).filter(|_| symbol.len() < text.len());
    }
    emit(frame);
}

/// What stands before a frame, unless the option `stackindent` is set.
const FRAME_INDENT: &[u8; 14] = &[b' '; 14];
/// How many blanks stand before a string key.
const KEY_INDENT: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum LineKind {
    Empty,
    Frame,
    /// Keys, a value, or both.
    Columns,
    /// The line of a probe that fired.
    Probe,
    /// The heading of a histogram.
    Distribution,
    Message,
    Stray,
}

#[inline(always)]
fn kind(line: &[u8]) -> LineKind {
    match line.strip_prefix(FRAME_INDENT) {
        // Nearly every line is one of these.
        Some([b'a'..=b'z' | b'A'..=b'Z', ..]) if !line.ends_with(b" count") => LineKind::Frame,
        _ if text::is_digits(line.trim_ascii_start()) => LineKind::Columns,
        _ => kind_by_words(line),
    }
}

fn kind_by_words(line: &[u8]) -> LineKind {
    let text = line.trim_ascii_start();
    let indent = line.len() - text.len();
    let mut words = text.split(|&byte| byte == b' ').filter(|word| !word.is_empty());
    let Some(first) = words.next() else { return LineKind::Empty };
    if text.ends_with(b" count") && text.contains_str("- Distribution -") {
        return LineKind::Distribution;
    }
    if text::is_digits(first) && words.next().is_some_and(text::is_digits) {
        let is_probe = words.next().is_some_and(|name| name.contains(&b':'));
        return if is_probe { LineKind::Probe } else { LineKind::Columns };
    }
    // A bar of a histogram, or a helper's note on the frame above.
    let is_bar =
        || text.contains(&b'|') && text.split_once_str(" |").is_some_and(|(bound, _)| is_bound(bound));
    if text.starts_with(b"[ ") && text.ends_with(b" ]") || is_bar() {
        LineKind::Message
    } else if is_integer(first) {
        if indent > 0 || first == text { LineKind::Columns } else { LineKind::Stray }
    } else if indent > KEY_INDENT {
        LineKind::Frame
    } else if text.starts_with(b"dtrace: ") || is_heading(text) || is_about_interrupt(text) {
        LineKind::Message
    } else if is_plainly_frame(text) && !text.contains_str("  ") && (indent > 0 || !text.contains(&b' ')) {
        LineKind::Frame
    } else if indent == KEY_INDENT {
        LineKind::Columns
    } else if line.starts_with(b"\t") {
        LineKind::Frame
    } else {
        LineKind::Stray
    }
}

fn is_heading(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with(b"CPU ") && line.ends_with(b" FUNCTION:NAME")
}

fn is_plainly_frame(text: &[u8]) -> bool {
    text.contains(&b'`') || parse_address(text).is_some() || without_offset(text).len() < text.len()
}

fn is_bound(text: &[u8]) -> bool {
    is_integer(text.trim_start_with(|character| "<>= ".contains(character)))
}

fn is_integer(word: &[u8]) -> bool {
    text::is_digits(word.strip_prefix(b"-").unwrap_or(word))
}

/// Padding sets columns apart. A single blank is part of a string, unless a number has filled its column.
fn columns(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    /// The digits that leave a single blank in a value's column.
    const FULL_COLUMN: usize = 16;
    let padded = line.trim_ascii_start().split_str("  ").map(<[u8]>::trim_ascii);
    padded
        .flat_map(|column| match split_last(column, b' ') {
            Some((key, value)) if is_integer(value) && (value.len() >= FULL_COLUMN || is_integer(key)) => {
                [key, value]
            }
            _ => [column, b""],
        })
        .filter(|column| !column.is_empty())
}
