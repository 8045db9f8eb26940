//! DTrace's aggregations: the parts of a key one after another, and then the value.
//!
//! A stack starts with a line break and has a line for each frame. Other keys and the value are
//! padded columns, which share a line unless a stack stands between them.

use bstr::ByteSlice;

use super::table::Table;
use super::{is_about_interrupt, without_offset};
use crate::error::Result;
use crate::folded::is_record;
use crate::import::Options;
use crate::import::legacy::Sink;
use crate::import::support::native;
use crate::io::{Input, Lines, lines};
use crate::model::Weight;
use crate::sys::text;

/// What stands before a frame, unless the option `stackindent` is set.
const FRAME_INDENT: &[u8; 14] = &[b' '; 14];
/// A string key starts after this many blanks.
const KEY_INDENT: usize = 2;
/// The widths of the columns of a string and of a 32-bit key, such as a pid. A value's is 17.
const STRING_WIDTH: usize = 52;
const INT_WIDTH: usize = 9;

pub fn claims(head: &[u8]) -> bool {
    /// So many frames tell the format even where the first value lies beyond the head.
    const MANY: usize = 200;
    let is_frame = |line: &[u8]| {
        let text = line.trim_ascii_start();
        // perf's frames start with an address.
        let word = text.split_str(" ").next().unwrap_or_default();
        (word.contains(&b'`') || word == text) && is_plainly_frame(text) && !is_record(line)
    };
    let is_value = |line| kind(line) == Kind::Columns && columns(line).last().is_some_and(is_integer);
    let lines = lines(head).filter(|line| !line.is_empty());
    lines.clone().zip(lines.clone().skip(1)).any(|(line, next)| is_frame(line) && is_value(next))
        || lines.clone().filter(|line| line.contains(&b'`') && is_frame(line)).count() >= MANY
        || { lines }.take(MANY).any(is_heading)
}

pub fn read(mut input: Input, options: &Options, sink: &mut Sink) -> Result<()> {
    let table = Table::new(options, sink)?;
    let mut aggregations = Aggregations { table, start: 0, held: None, text: Vec::new() };
    let mut lines = Lines::new(&mut input);
    while let Some((number, line)) = lines.next_line()? {
        native::check_blanks(number, line)?;
        aggregations.line(number, line)?;
        aggregations.table.check_length(number)?;
    }
    aggregations.settle(Kind::Empty, b"")?;
    aggregations.refuse_open_entry()?;
    aggregations.table.finish(&input, false)
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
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

struct Aggregations<'a, 's> {
    table: Table<'a, 's>,
    /// The line of the entry's first frame.
    start: u64,
    /// The number of the line of columns in `text`. What follows it tells whether it ends in a value.
    held: Option<u64>,
    text: Vec<u8>,
}

impl Aggregations<'_, '_> {
    fn line(&mut self, number: u64, line: &[u8]) -> Result<()> {
        let kind = kind(line);
        self.settle(kind, line)?;
        match kind {
            Kind::Empty => self.table.end_stack(),
            Kind::Frame => {
                self.frame(number, line.strip_prefix(FRAME_INDENT).unwrap_or(line).trim_ascii_start())
            }
            Kind::Columns => {
                self.held = Some(number);
                line.clone_into(&mut self.text);
            }
            Kind::Probe => self.refuse_open_entry()?,
            Kind::Distribution => self.table.drop_unweighable(number, line.trim_ascii_start())?,
            Kind::Message => {}
            Kind::Stray => self.table.stray(number, line, "not a line of a DTrace aggregation")?,
        }
        Ok(())
    }

    fn refuse_open_entry(&mut self) -> Result<()> {
        if self.table.has_frames() {
            return self.table.drop_cut_off(self.start);
        }
        self.table.drop_entry();
        Ok(())
    }

    /// Takes the held line, now that the next is known.
    fn settle(&mut self, next_kind: Kind, next: &[u8]) -> Result<()> {
        let Some(number) = self.held.take() else { return Ok(()) };
        let mut keys: Vec<&[u8]> = columns(&self.text).collect();
        let integers = keys.iter().rev().take_while(|key| is_integer(key)).count();
        let is_narrow = self.text.len() % STRING_WIDTH == integers * INT_WIDTH;
        let ends_in_key = match next_kind {
            Kind::Frame => is_narrow || !self.table.has_frames(),
            _ if self.table.has_frames() || self.table.has_scalars() => false,
            // An empty stack follows, and leaves only its line break.
            _ => is_narrow || is_integer(next.trim_ascii_start()),
        };
        let value = keys.pop_if(|_| integers > 0 && !ends_in_key).and_then(Weight::parse);
        // Aggregations have no names here. An entry with an empty stack belongs with those whose
        // other keys stand in the same places.
        let shape = [u8::from(self.table.has_scalars()), u8::from(!keys.is_empty())];
        keys.iter().for_each(|key| self.table.push_scalar(key));
        value.map_or(Ok(()), |weight| self.table.end_entry(&shape, number, weight))
    }

    fn frame(&mut self, number: u64, text: &[u8]) {
        if !self.table.has_frames() {
            self.start = number;
        }
        let (module, function) =
            text.split_at(text.iter().position(|&byte| byte == b'`').map_or(0, |at| at + 1));
        let Table { speller, sink, .. } = &mut self.table;
        let frame = match native::address(function) {
            Some(address) => speller.unknown(module, Some(address), sink),
            None => speller.frame(without_offset(text), None, sink),
        };
        let is_kernel = matches!(module, b"unix`" | b"genunix`" | b"kernel`" | b"mach_kernel`" | b"vmlinux`")
            || module.starts_with(b"kernel.");
        self.table.push_frame(frame, is_kernel);
    }
}

#[inline]
fn kind(line: &[u8]) -> Kind {
    match line.strip_prefix(FRAME_INDENT) {
        // Nearly every line is one of these.
        Some([b'a'..=b'z' | b'A'..=b'Z', ..]) if !line.ends_with(b" count") => Kind::Frame,
        _ => kind_by_words(line),
    }
}

fn kind_by_words(line: &[u8]) -> Kind {
    let text = line.trim_ascii_start();
    let indent = line.len() - text.len();
    let mut words = text.split(|&byte| byte == b' ').filter(|word| !word.is_empty());
    let Some(first) = words.next() else { return Kind::Empty };
    if text.ends_with(b" count") && text.contains_str("- Distribution -") {
        return Kind::Distribution;
    }
    if text::is_digits(first) && words.next().is_some_and(text::is_digits) {
        let is_probe = words.next().is_some_and(|name| name.contains(&b':'));
        return if is_probe { Kind::Probe } else { Kind::Columns };
    }
    // A bar of a histogram, or a helper's note on the frame above.
    let is_bar =
        || text.contains(&b'|') && text.split_once_str(" |").is_some_and(|(bound, _)| is_bound(bound));
    if text.starts_with(b"[ ") && text.ends_with(b" ]") || is_bar() {
        Kind::Message
    } else if is_integer(first) {
        if indent > 0 || first == text { Kind::Columns } else { Kind::Stray }
    } else if indent > KEY_INDENT {
        Kind::Frame
    } else if text.starts_with(b"dtrace: ") || is_heading(text) || is_about_interrupt(text) {
        Kind::Message
    } else if is_plainly_frame(text) && !text.contains_str("  ") && (indent > 0 || !text.contains(&b' ')) {
        Kind::Frame
    } else if indent == KEY_INDENT {
        Kind::Columns
    } else if line.starts_with(b"\t") {
        Kind::Frame
    } else {
        Kind::Stray
    }
}

fn is_heading(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with(b"CPU ") && line.ends_with(b" FUNCTION:NAME")
}

fn is_plainly_frame(text: &[u8]) -> bool {
    text.contains(&b'`') || native::address(text).is_some() || without_offset(text).len() < text.len()
}

fn is_bound(text: &[u8]) -> bool {
    is_integer(text.trim_start_with(|character| "<>= ".contains(character)))
}

fn is_integer(word: &[u8]) -> bool {
    text::is_digits(word.strip_prefix(b"-").unwrap_or(word))
}

/// Padding sets columns apart. A single blank is part of a string, unless a number has filled its column.
fn columns(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    const FULL: usize = 16;
    let padded = line.trim_ascii_start().split_str("  ").map(<[u8]>::trim_ascii);
    padded
        .flat_map(|column| match native::split_last(column, b' ') {
            Some((key, value)) if is_integer(value) && (value.len() >= FULL || is_integer(key)) => {
                [key, value]
            }
            _ => [column, b""],
        })
        .filter(|column| !column.is_empty())
}
