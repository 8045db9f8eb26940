//! eu-stack: `TID n:`, then `#N 0xADDRESS [- 1] [name] [- module] [[unwinder]]`, each perhaps
//! over a source line.

use bstr::ByteSlice;

use crate::error::Result;
use crate::import::support::{
    DUMP, Dump, DumpDialect, DumpKind, first_word, numbered, parse_address, parse_source_and_column,
    read_dumps, split_last,
};
use crate::import::{Format, Options};
use crate::io::{Input, lines};
use crate::model::{Facts, Frame, SampleSink, Source};
use crate::sys::text;

pub const FORMAT: Format = Format {
    name: "eu-stack",
    title: "eu-stack output",
    about: "elfutils",
    recorded_by: "`eu-stack -s -m -p PID > FILE`",
    provides: Facts::all_of(&[Facts::PID, Facts::TID, Facts::SOURCE, Facts::MODULE]),
    claims,
    read: |input, options, sink| read(input, options, &|_| Vec::new(), sink).map(drop),
    ..DUMP
};

pub const KIND: DumpKind = DumpKind {
    opens: |line| process_id(line).or_else(|| thread_id(line)).is_some(),
    claims,
    dialect: || Box::new(EuStack::new(&|_| Vec::new())),
};

/// Reports the stacks, and gives their number. eu-stack prints only the ids of threads; `thread_name` may know more.
pub fn read(
    input: Input,
    options: &Options,
    thread_name: &dyn Fn(u64) -> Vec<u8>,
    sink: &mut dyn SampleSink,
) -> Result<u64> {
    read_dumps(|| EuStack::new(thread_name), input, options, sink)
}

fn claims(head: &[u8]) -> bool {
    let lines = lines(head).map(<[u8]>::trim_ascii_start).filter(|line| !line.is_empty());
    let opens_stack = |(line, next)| thread_id(line).is_some() && frame(next).is_some();
    lines.clone().any(|line| process_id(line).is_some()) || lines.clone().zip(lines.skip(1)).any(opens_stack)
}

struct EuStack<'a> {
    thread_name: &'a dyn Fn(u64) -> Vec<u8>,
    pending: PendingFrame,
    last_number: Option<u64>,
    /// Whether this is the list of modules that `-l` prints.
    in_modules: bool,
}

/// The last frame, which waits for its source line.
#[derive(Default)]
struct PendingFrame {
    /// `None` if no frame waits.
    address: Option<u64>,
    symbol: Vec<u8>,
    module: Vec<u8>,
}

impl<'a> EuStack<'a> {
    fn new(thread_name: &'a dyn Fn(u64) -> Vec<u8>) -> Self {
        Self { thread_name, pending: PendingFrame::default(), last_number: None, in_modules: false }
    }

    fn end_frame(&mut self, source: Option<Source>, dump: &mut Dump) {
        let PendingFrame { address, symbol, module } = &mut self.pending;
        if address.is_some() {
            dump.push(Frame { source, module, address: address.take(), ..Frame::named(symbol) });
        }
    }
}

impl DumpDialect for EuStack<'_> {
    fn header(&self) -> &'static [u8] {
        b"TID "
    }

    fn line(&mut self, line_number: u64, line: &[u8], dump: &mut Dump) -> Result<()> {
        let is_indented = line.first().is_some_and(u8::is_ascii_whitespace);
        let text = without_unwinder(line.trim_ascii_start());
        if let Some((number, frame)) = frame(text) {
            self.end_frame(None, dump);
            if self.last_number.is_some_and(|last| number <= last) {
                self.end_stack(dump)?;
            }
            self.last_number = Some(number);
            self.pending.address = frame.address;
            frame.function.clone_into(&mut self.pending.symbol);
            frame.module.clone_into(&mut self.pending.module);
        } else if let Some(tid) = thread_id(text) {
            self.end_stack(dump)?;
            dump.start_thread(&(self.thread_name)(tid), Some(tid), "");
        } else if let Some(pid) = process_id(text) {
            self.end_stack(dump)?;
            dump.pid = Some(pid);
            self.in_modules = text.ends_with(b"memory map");
        } else if is_indented && self.pending.address.is_some() {
            if !(text.starts_with(b"[") && text.contains_str("]@0x")) {
                self.end_frame(parse_source_and_column(text).filter(|source| source.line > 0), dump);
            }
        } else {
            let is_module = self.in_modules && (is_indented || text.starts_with(b"0x"));
            if !(text.is_empty() || is_module || first_word(text).0.ends_with(b"eu-stack:")) {
                dump.stray(line_number, line, "not a line of eu-stack's")?;
            }
        }
        Ok(())
    }

    fn end_stack(&mut self, dump: &mut Dump) -> Result<()> {
        self.end_frame(None, dump);
        self.last_number = None;
        self.in_modules = false;
        dump.end_thread()
    }
}

fn process_id(line: &[u8]) -> Option<u64> {
    let (id, kind) = first_word(line.strip_prefix(b"PID ")?);
    let kind = kind.strip_suffix(b" module memory map").unwrap_or(kind);
    text::number(id, 10).filter(|_| matches!(kind, b"- process" | b"- core"))
}

fn thread_id(line: &[u8]) -> Option<u64> {
    text::number(line.strip_prefix(b"TID ")?.strip_suffix(b":")?, 10)
}

/// A frame's number, and the frame.
fn frame(line: &[u8]) -> Option<(u64, Frame<'_>)> {
    let (number, rest) = numbered(line)?;
    let (address, rest) = first_word(rest);
    let rest = match rest {
        b"- 1" => b"",
        _ => rest.strip_prefix(b"- 1 ").unwrap_or(rest).trim_ascii_start(),
    };
    let (symbol, module) = split_module(rest);
    let address = Some(parse_address(address)?);
    Some((number, Frame { module, address, ..Frame::named(without_unwinder(symbol)) }))
}

/// Drops the closing note on how a frame was unwound, which `-c` prints.
fn without_unwinder(text: &[u8]) -> &[u8] {
    const UNWINDERS: [&[u8]; 7] = [b"initial", b"eh_frame", b"dwarf", b"sframe", b"ebl", b"none", b"unknown"];
    match text.strip_suffix(b"]").and_then(|text| split_last(text, b'[')) {
        Some((before @ ([] | [.., b' ']), note)) if UNWINDERS.contains(&note) => before.trim_ascii_end(),
        _ => text,
    }
}

/// Splits `symbol - module`, of which either may be missing.
fn split_module(text: &[u8]) -> (&[u8], &[u8]) {
    if let Some(module) = text.strip_prefix(b"- ") {
        return (b"", module);
    }
    // A dash inside a template's arguments is a minus. A core file's modules may have no path.
    let mut dashes = memchr::memchr_iter(b'-', text).filter(|&at| text[..at].ends_with(b" "));
    let by_path = dashes.clone().find(|&at| matches!(text[at + 1..], [b' ', b'/' | b'[', ..]));
    let is_bare = |&at: &usize| text[at + 1..].starts_with(b" ") && text[at..].find_byteset(">)").is_none();
    let dash = by_path.or_else(|| dashes.next_back().filter(is_bare));
    dash.map_or((text, b""), |at| (&text[..at - 1], &text[at + 2..]))
}
