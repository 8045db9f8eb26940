//! bpftrace's maps: `@name[key, key]: value`, where a key that is a stack has a line for each frame.

use bstr::ByteSlice;

use super::table::Table;
use super::{is_about_interrupt, without_offset};
use crate::error::Result;
use crate::import::Options;
use crate::import::legacy::Sink;
use crate::import::support::names::closing_group;
use crate::import::support::native::{self, Source};
use crate::io::{Input, Lines, lines};
use crate::model::Weight;
use crate::sys::text;

pub fn claims(head: &[u8]) -> bool {
    let opens_stack = |line| opening(line).is_some_and(|(_, keys)| keys.is_empty() || keys.ends_with(b","));
    let is_entry = |line| opening(line).is_some_and(|(_, rest)| split_value(rest).is_some());
    lines(head).any(opens_stack) || lines(head).any(is_banner) && lines(head).any(is_entry)
}

pub fn read(mut input: Input, options: &Options, sink: &mut Sink) -> Result<()> {
    let mut maps = Maps { table: Table::new(options, sink)?, name: Vec::new(), open: None, in_value: false };
    let mut lines = Lines::new(&mut input);
    while let Some((number, line)) = lines.next_line()? {
        native::check_blanks(number, line)?;
        maps.line(number, line)?;
        maps.table.check_length(number)?;
    }
    maps.refuse_open_entry()?;
    maps.table.finish(&input, true)
}

struct Maps<'a, 's> {
    table: Table<'a, 's>,
    name: Vec<u8>,
    /// The line where the entry being read starts.
    open: Option<u64>,
    /// Whether this is a value of several lines, such as a histogram.
    in_value: bool,
}

impl Maps<'_, '_> {
    fn line(&mut self, number: u64, line: &[u8]) -> Result<()> {
        if let Some((name, keys)) = opening(line) {
            self.refuse_open_entry()?;
            name.clone_into(&mut self.name);
            self.open = Some(number);
            return self.keys(number, keys);
        }
        let text = line.trim_ascii_start();
        if text.is_empty() {
            self.in_value = false;
        } else if self.open.is_none() {
            if let Some((_, [b':', value @ ..])) = split_name(text) {
                self.in_value = value.is_empty();
            } else if !(self.in_value || is_banner(text) || is_about_interrupt(text)) {
                return self.table.stray(number, line, "not a line of a bpftrace map");
            }
        } else if matches!(text, [b',' | b']' | b')', ..]) {
            return self.keys(number, text);
        } else if text.len() < line.len() || is_unindented_frame(line) {
            self.frame(text, line.starts_with(b"\t"));
        } else {
            return self.table.stray(number, line, "not a frame of a bpftrace stack");
        }
        Ok(())
    }

    fn refuse_open_entry(&mut self) -> Result<()> {
        self.open.take().map_or(Ok(()), |line| self.table.drop_cut_off(line))
    }

    /// Takes the keys before, between or after stacks, and the value if it follows them.
    fn keys(&mut self, number: u64, text: &[u8]) -> Result<()> {
        let (keys, value) = split_value(text).map_or((text, None), |(keys, value)| (keys, Some(value)));
        self.table.end_stack();
        for key in keys.strip_suffix(b",").unwrap_or(keys).split_str(", ").map(<[u8]>::trim_ascii) {
            // An empty stack leaves nothing, and a tuple around a stack leaves its parentheses.
            if !key.iter().all(|byte| b"(),".contains(byte)) {
                self.table.push_scalar(key);
            }
        }
        let Some(value) = value else { return Ok(()) };
        (self.open, self.in_value) = (None, value.is_empty());
        match Weight::parse(value).or_else(|| Weight::parse(total_of_stats(value)?)) {
            Some(weight) => self.table.end_entry(&self.name, number, weight),
            None => self.table.drop_unweighable(number, text),
        }
    }

    fn frame(&mut self, text: &[u8], after_tab: bool) {
        let (address, symbol, source) = split_frame(text, after_tab);
        let Table { speller, sink, .. } = &mut self.table;
        let frame = match symbol {
            b"" => speller.unknown(b"", address, sink),
            _ => speller.frame(symbol, source, sink),
        };
        self.table.push_frame(frame, address.map_or_else(|| enters_kernel(symbol), |at| at >> 48 == 0xffff));
    }
}

/// Splits after `@name`.
fn split_name(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let line = line.strip_prefix(b"^C").unwrap_or(line);
    let name =
        line.strip_prefix(b"@")?.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_');
    Some(line.split_at(1 + name.count()))
}

/// The map's name in `@name[rest`, and that rest.
fn opening(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (name, rest) = split_name(line.trim_ascii_start())?;
    Some((name, rest.strip_prefix(b"[")?))
}

/// Splits `keys]: value`. A value of several lines starts on the next.
fn split_value(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let end = text.windows(2).rposition(|pair| pair == b"]:")?;
    let (keys, value) = (&text[..end], &text[end + 2..]);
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

/// Raw mode prints bare addresses, and pasted text may have lost its indent.
fn is_unindented_frame(line: &[u8]) -> bool {
    text::number(line.strip_prefix(b"0x").unwrap_or(line), 16).is_some()
        || without_offset(line).len() < line.len()
}

/// The address, symbol and source of `symbol+12@file:3`, of perf mode's `7f12 symbol+12 (library)`,
/// or of a bare address. The symbol is empty if there is none.
fn split_frame(text: &[u8], after_tab: bool) -> (Option<u64>, &[u8], Option<Source<'_>>) {
    let (word, rest) = text.find_byte(b' ').map_or((text, &b""[..]), |at| (&text[..at], &text[at + 1..]));
    // A function may be called `add`, and a return type may stand before a name.
    let is_address =
        |_: &u64| after_tab && !rest.is_empty() || word.len() >= 6 && word.iter().any(u8::is_ascii_digit);
    let (address, call) = match text::number(word, 16).filter(is_address) {
        Some(address) => (Some(address), rest),
        None => (None, text.strip_prefix(b"[inlined] ").unwrap_or(text)),
    };
    let library = address.and_then(|_| closing_group(call)).filter(|&open| call[..open].ends_with(b" "));
    let call = library.map_or(call, |open| &call[..open - 1]);
    let (call, source) = split_source(call).map_or((call, None), |(call, source)| (call, Some(source)));
    match native::address(call) {
        Some(address) => (Some(address), b"", None),
        None => (address, without_offset(call), source),
    }
}

/// Splits `symbol+12@file:3`. A symbol's version and a path may hold an `@` too.
fn split_source(call: &[u8]) -> Option<(&[u8], Source<'_>)> {
    let (place, line) = native::source(call)?;
    let follows_offset = |&at: &usize| {
        let digits = place[..at].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        digits > 0 && place[..at - digits].ends_with(b"+")
    };
    let at = memchr::memchr_iter(b'@', place).find(follows_offset).or_else(|| place.find_byte(b'@'))?;
    Some((&place[..at], (&place[at + 1..], line)))
}

/// Whether Linux's stacks start at this function, on x86 or Arm.
fn enters_kernel(symbol: &[u8]) -> bool {
    #[rustfmt::skip]
    const ENTRIES: &[&str] = &[
        "entry_SYS", "entry_INT80", "ret_from_", "asm_exc_", "asm_sysvec_", "asm_common_interrupt", "el0_", "el0t_",
        "secondary_startup", "common_startup_64", "__secondary_switched", "__primary_switched", "page_fault",
        "async_page_fault", "apic_timer_interrupt", "system_call", "do_syscall_64",
    ];
    ENTRIES
        .iter()
        .any(|entry| symbol.first() == entry.as_bytes().first() && symbol.starts_with(entry.as_bytes()))
}
