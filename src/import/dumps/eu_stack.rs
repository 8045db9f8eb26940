//! eu-stack: `TID n:`, then `#N 0xADDRESS [- 1] [name] [- module]`, each perhaps over a source line.

use bstr::ByteSlice;

use super::{Dialect, Dump, first_word, numbered};
use crate::error::Result;
use crate::import::support::native::{self, Source};
use crate::io::lines;
use crate::sys::text;

pub fn claims(head: &[u8]) -> bool {
    let lines = lines(head).map(<[u8]>::trim_ascii_start).filter(|line| !line.is_empty());
    let opens_stack = |(line, next)| thread_id(line).is_some() && frame(next).is_some();
    lines.clone().any(is_process) || lines.clone().zip(lines.skip(1)).any(opens_stack)
}

pub struct EuStack<'a> {
    thread_name: &'a dyn Fn(u64) -> Vec<u8>,
    /// The number and address of the last frame, which waits for its source line.
    pending: Option<(u64, u64)>,
    symbol: Vec<u8>,
    last_number: Option<u64>,
    /// Whether this is the list of modules that `-l` prints.
    in_modules: bool,
}

impl<'a> EuStack<'a> {
    /// eu-stack prints only the ids of threads; `thread_name` may know more.
    pub fn naming_threads(thread_name: &'a dyn Fn(u64) -> Vec<u8>) -> Self {
        Self { thread_name, pending: None, symbol: Vec::new(), last_number: None, in_modules: false }
    }

    fn end_frame(&mut self, source: Option<Source>, dump: &mut Dump) {
        if let Some((number, address)) = self.pending.take() {
            dump.push(&self.symbol, Some(address), source);
            self.last_number = Some(number);
        }
    }
}

impl Dialect for EuStack<'_> {
    fn line(&mut self, line_number: u64, line: &[u8], dump: &mut Dump) -> Result<()> {
        let text = line.trim_ascii_start();
        let is_indented = text.len() < line.len();
        if let Some((number, address, symbol)) = frame(text) {
            self.end_frame(None, dump);
            if self.last_number.is_some_and(|last| number <= last) {
                self.end_stack(dump)?;
            }
            self.pending = Some((number, address));
            symbol.clone_into(&mut self.symbol);
        } else if let Some(id) = thread_id(text) {
            self.end_stack(dump)?;
            dump.thread = (self.thread_name)(id);
        } else if is_process(text) {
            self.end_stack(dump)?;
            self.in_modules = text.ends_with(b"memory map");
        } else if is_indented && self.pending.is_some() {
            if !(text.starts_with(b"[") && text.contains_str("]@0x")) {
                self.end_frame(source(text), dump);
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
        (self.last_number, self.in_modules) = (None, false);
        dump.end_thread()
    }
}

fn is_process(line: &[u8]) -> bool {
    line.strip_prefix(b"PID ").map(first_word).is_some_and(|(id, kind)| {
        let kind = kind.strip_suffix(b" module memory map").unwrap_or(kind);
        text::is_digits(id) && matches!(kind, b"- process" | b"- core")
    })
}

fn thread_id(line: &[u8]) -> Option<u64> {
    text::number(line.strip_prefix(b"TID ")?.strip_suffix(b":")?, 10)
}

/// A frame's number, address and symbol.
fn frame(line: &[u8]) -> Option<(u64, u64, &[u8])> {
    let (number, rest) = numbered(line)?;
    let (address, rest) = first_word(rest);
    let symbol = match rest {
        b"- 1" => b"",
        _ => rest.strip_prefix(b"- 1 ").unwrap_or(rest),
    };
    Some((number, native::address(address)?, without_module(symbol)))
}

fn without_module(text: &[u8]) -> &[u8] {
    if text.starts_with(b"- ") {
        return b"";
    }
    // A dash inside a template's arguments is a minus. A core file's modules may have no path.
    let dashes = memchr::memchr_iter(b'-', text).filter(|&at| text[..at].ends_with(b" "));
    let by_path = dashes.clone().find(|&at| matches!(text[at + 1..], [b' ', b'/' | b'[', ..]));
    let is_bare = |&at: &usize| text[at + 1..].starts_with(b" ") && text[at..].find_byteset(">)").is_none();
    by_path.or_else(|| { dashes }.next_back().filter(is_bare)).map_or(text, |at| &text[..at - 1])
}

/// Reads `file:line:column`, where the column may be missing.
fn source(place: &[u8]) -> Option<Source<'_>> {
    let (before, _) = native::split_last(place, b':')?;
    let has_column = native::split_last(before, b':').is_some_and(|(_, line)| text::is_digits(line));
    native::source(if has_column { before } else { place })
}
