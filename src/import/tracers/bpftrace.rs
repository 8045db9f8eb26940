//! bpftrace's maps: `@name[key, key]: value`, where a key that is a stack has a line for each frame.

use bstr::ByteSlice;

use super::bpftrace_frame::{is_unindented_frame, parse_frame};
use super::entries::{Entries, Tracer};
use super::text::{is_about_interrupt, stack_without_value};
use crate::error::Result;
use crate::import::format::Format;
use crate::import::support::native;
use crate::io::{Tolerance, lines};
use crate::model::{Facts, Style, Unnamed, Weight};

pub const FORMAT: Format = Format {
    name: "bpftrace",
    title: "bpftrace output",
    about: "bpftrace's maps that are keyed by stacks",
    recorded_by: "`bpftrace -e 'profile:hz:99 { @[comm, ustack, kstack] = count(); }'`",
    measures: "the maps' values",
    provides: Facts::all_of(&[Facts::SOURCE, Facts::MODULE, Facts::KIND, Facts::UNNAMED_ADDRESS]),
    style: Style { unnamed: Unnamed::Unknown, ..Style::PLAIN },
    claims,
    read: |input, options, sink| TRACER.read(input, options, sink),
    ..Format::TEXT
};

const TRACER: Tracer =
    Tracer { names_maps: true, starts_entry: |_, line| opening(line).is_some(), parse_block, parse_frame };

fn claims(head: &[u8]) -> bool {
    let is_before_stack = |keys: &[u8]| keys.is_empty() || keys.ends_with(b",") || keys.ends_with(b" =");
    let opens_stack = |line| opening(line).is_some_and(|(_, keys)| is_before_stack(keys));
    let is_entry = |line| opening(line).is_some_and(|(_, rest)| split_value(rest).is_some());
    lines(head).any(opens_stack) || lines(head).any(is_banner) && lines(head).any(is_entry)
}

fn parse_block(block: &[u8], entries: &mut Entries, tolerance: &mut Tolerance) -> Result<u64> {
    let mut reader =
        Reader { entries, tolerance, map_name: b"", open: None, in_value: false, open_records: 0 };
    let mut number = 0;
    for line in lines(block) {
        number += 1;
        native::check_blanks(number, line)?;
        reader.line(number, line)?;
    }
    reader.refuse_open_entry()?;
    Ok(number)
}

struct Reader<'a, 'e> {
    entries: &'e mut Entries,
    tolerance: &'e mut Tolerance,
    map_name: &'a [u8],
    /// The line where the entry being read starts.
    open: Option<u64>,
    /// Whether this is a value of several lines, such as a histogram.
    in_value: bool,
    /// How many records, as in `{ .who = sh, .at = STACK }`, the key has opened and not closed.
    open_records: usize,
}

impl<'a> Reader<'a, '_> {
    fn line(&mut self, number: u64, line: &'a [u8]) -> Result<()> {
        let text = line.trim_ascii_start();
        if let Some((name, keys)) = opening(text) {
            self.refuse_open_entry()?;
            self.map_name = name;
            self.open = Some(number);
            self.open_records = 0;
            self.keys(number, keys)?;
        } else if text.is_empty() {
            self.in_value = false;
        } else if self.open.is_none() {
            if let Some((_, [b':', value @ ..])) = split_name(text) {
                self.in_value = value.is_empty();
            } else if !(self.in_value || is_banner(text) || is_about_interrupt(text)) {
                self.tolerance.stray(number, line, "not a line of a bpftrace map")?;
            }
        } else if matches!(text, [b',' | b']' | b')' | b'}', ..]) {
            self.keys(number, text)?;
        } else if text.len() < line.len() || is_unindented_frame(line) {
            self.entries.push_frame(line);
        } else {
            self.tolerance.stray(number, line, "not a frame of a bpftrace stack")?;
        }
        Ok(())
    }

    fn refuse_open_entry(&mut self) -> Result<()> {
        self.entries.drop_entry();
        self.open.take().map_or(Ok(()), |line| self.tolerance.malformed(stack_without_value(line)))
    }

    /// Takes the keys before, between or after stacks, and the value if it follows them.
    fn keys(&mut self, number: u64, text: &[u8]) -> Result<()> {
        let (keys, value) = split_value(text).map_or((text, None), |(keys, value)| (keys, Some(value)));
        self.entries.end_stack();
        for key in keys.strip_suffix(b",").unwrap_or(keys).split_str(", ") {
            let key = self.without_record_syntax(key.trim_ascii());
            // An empty stack leaves nothing, and a tuple around a stack leaves its parentheses.
            if !key.iter().all(|byte| b"(),".contains(byte)) {
                self.entries.push_scalar(key);
            }
        }
        let Some(value) = value else { return Ok(()) };
        self.open = None;
        self.in_value = value.is_empty();
        match Weight::parse(value).or_else(|| Weight::parse(total_of_stats(value)?)) {
            Some(weight) => self.entries.end_entry(self.map_name, number, weight),
            None => self.entries.drop_unweighable(number, text, self.tolerance)?,
        }
        Ok(())
    }

    /// The `sh` of `{ .who = sh`, `.who = sh` or `.who = sh }`.
    fn without_record_syntax<'k>(&mut self, mut key: &'k [u8]) -> &'k [u8] {
        loop {
            let opened = key.strip_prefix(b"{ ");
            let field = opened.or(Some(key).filter(|_| self.open_records > 0));
            let Some(value) = field.and_then(without_field_name) else { break };
            self.open_records += usize::from(opened.is_some());
            key = value;
        }
        while let Some(inner) = key.strip_suffix(b"}").filter(|_| self.open_records > 0) {
            self.open_records -= 1;
            key = inner.trim_ascii_end();
        }
        key
    }
}

/// Splits after the letters, digits and underscores that open `text`.
fn split_identifier(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count())
}

/// What follows `.name =`.
fn without_field_name(field: &[u8]) -> Option<&[u8]> {
    Some(split_identifier(field.strip_prefix(b".")?).1.strip_prefix(b" =")?.trim_ascii_start())
}

/// Splits after `@name`.
fn split_name(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let line = line.strip_prefix(b"^C").unwrap_or(line);
    Some(line.split_at(1 + split_identifier(line.strip_prefix(b"@")?).0.len()))
}

/// The map's name in `@name[rest`, and that rest.
fn opening(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (name, rest) = split_name(line.trim_ascii_start())?;
    Some((name, rest.strip_prefix(b"[")?))
}

/// Splits `keys]: value`. A value of several lines starts on the next.
fn split_value(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let end = text.windows(2).rposition(|pair| pair == b"]:")?;
    let keys = &text[..end];
    let value = &text[end + 2..];
    matches!(value, [] | [b' ' | b'\t', ..]).then(|| (keys, value.trim_ascii_start()))
}

/// The 12 of `count 3, average 4, total 12` or `{ .count = 3, .average = 4, .total = 12 }`.
fn total_of_stats(value: &[u8]) -> Option<&[u8]> {
    let (before, total) = value.rsplit_once_str("total ")?;
    before.contains_str("average ").then(|| total.trim_with(|character| "= }".contains(character)))
}

/// `Attaching 2 probes...` or `Attached 2 probes`.
fn is_banner(line: &[u8]) -> bool {
    (line.starts_with(b"Attaching ") || line.starts_with(b"Attached ")) && line.contains_str(" probe")
}
