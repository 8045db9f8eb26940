//! bpftrace's maps: `@name[key, key]: value`, where a key that is a stack has a line for each frame.

use bstr::ByteSlice;

use super::entries::{Entries, Tracer};
use super::text::{
    is_about_interrupt, is_kernel_address, may_be_bare_address, stack_without_value, without_offset,
};
use crate::error::Result;
use crate::folded::{UNKNOWN, split_closing_group};
use crate::import::Format;
use crate::import::support::{bare_function, check_blanks, parse_address, parse_source};
use crate::io::{Tolerance, lines};
use crate::model::{Facts, Frame, FrameKind, Source, Style, Unnamed, Weight};
use crate::sys::text;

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
        BpftraceReader { entries, tolerance, map_name: b"", open: None, in_value: false, open_records: 0 };
    let mut number = 0;
    for line in lines(block) {
        number += 1;
        check_blanks(number, line)?;
        reader.line(number, line)?;
    }
    reader.refuse_open_entry()?;
    Ok(number)
}

struct BpftraceReader<'a, 'e> {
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

impl<'a> BpftraceReader<'a, '_> {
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

/// Whether a line is a frame though it has no indent. Addresses and build ids are printed so, and pasted text
/// may have lost its indent.
fn is_unindented_frame(line: &[u8]) -> bool {
    text::number(line.strip_prefix(b"0x").unwrap_or(line), 16).is_some()
        || without_offset(line).len() < line.len()
        || split_build_id(line).is_some()
}

/// Reads `symbol+12@file:3`, perf mode's `7f12 symbol+12 (library)`, `BUILD_ID 0x12` or a bare address, with
/// its indent.
fn parse_frame(line: &[u8], emit: &mut dyn FnMut(Frame)) {
    let text = line.trim_ascii_start();
    if let Some((module, offset)) = split_build_id(text) {
        // The name keeps the build id and the offset: nothing else tells these frames apart, or finds their symbols.
        let spelling = [b"[", text, b"]"].concat();
        return emit(Frame { module, address: Some(offset), spelling: Some(&spelling), ..Frame::default() });
    }
    let mut frame = Frame::default();
    let (word, rest) = text.split_once_str(" ").unwrap_or((text, b""));
    let is_perf_mode = line.starts_with(b"\t") && !rest.is_empty();
    let is_address = is_perf_mode || may_be_bare_address(word);
    frame.address = text::number(word, 16).filter(|_| is_address);
    let mut call = if frame.address.is_some() { rest } else { text };
    if let Some(inlined) = call.strip_prefix(b"[inlined] ") {
        frame.inlined = true;
        call = inlined;
    }
    if let Some(([symbol @ .., b' '], module)) = frame.address.and(split_closing_group(call)) {
        frame.module = if module == UNKNOWN { b"" } else { module };
        call = symbol;
    }
    let (call, source) = split_source(call).map_or((call, None), |(call, source)| (call, Some(source)));
    match parse_address(call) {
        Some(address) => frame.address = Some(address),
        None => {
            frame.function = bare_function(without_offset(call));
            frame.source = source;
        }
    }
    if frame.address.map_or_else(|| enters_kernel(frame.function), is_kernel_address) {
        frame.kind = FrameKind::Kernel;
    }
    emit(frame);
}

/// Splits a build id from the offset in its file.
fn split_build_id(text: &[u8]) -> Option<(&[u8], u64)> {
    const DIGITS: usize = 40;
    let (build_id, offset) = text.split_at_checked(DIGITS)?;
    let offset = parse_address(offset.strip_prefix(b" ")?)?;
    build_id.iter().all(u8::is_ascii_hexdigit).then_some((build_id, offset))
}

/// Splits `symbol+12@file:3`. A symbol's version and a path may hold an `@` too.
fn split_source(call: &[u8]) -> Option<(&[u8], Source<'_>)> {
    let Source { file: place, line, .. } = parse_source(call)?;
    let follows_offset = |&at: &usize| {
        let digits = place[..at].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        digits > 0 && place[..at - digits].ends_with(b"+")
    };
    let at = memchr::memchr_iter(b'@', place).find(follows_offset).or_else(|| place.find_byte(b'@'))?;
    Some((&place[..at], Source::new(&place[at + 1..], line)))
}

/// Whether Linux's stacks start at this function.
fn enters_kernel(symbol: &[u8]) -> bool {
    #[rustfmt::skip]
    const PREFIXES: &[&str] = &[
        // Any processor.
        "ret_from_", "system_call",
        // x86, with or without FRED.
        "entry_SYS", "entry_INT80", "asm_exc_", "asm_sysvec_", "asm_common_interrupt", "asm_spurious_interrupt",
        "asm_int80_", "asm_fred_", "fred_entry_", "secondary_startup", "common_startup_64", "page_fault",
        "async_page_fault", "apic_timer_interrupt", "do_syscall_64",
        // Arm.
        "el0_", "el0t_", "__secondary_switched", "__primary_switched",
    ];
    PREFIXES.iter().any(|prefix| symbol.starts_with_str(prefix))
}
