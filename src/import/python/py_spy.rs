//! `py-spy dump`: a header for each thread, then `function (file:line)`, each perhaps over its variables.

use bstr::ByteSlice;
use memchr::memmem;

use crate::error::Result;
use crate::folded::split_closing_group;
use crate::import::Format;
use crate::import::support::{
    DUMP, Dump, DumpDialect, DumpKind, first_word, leading_number, parse_address, parse_source, read_dumps,
    starts_with_any,
};
use crate::io::lines;
use crate::model::{Facts, Frame, Run, Source};
use crate::sys::text;

pub const FORMAT: Format = Format {
    name: "py-spy-dump",
    title: "a py-spy dump",
    about: "py-spy",
    recorded_by: "`py-spy dump --pid PID > FILE`",
    provides: Facts::all_of(&[
        Facts::THREAD_AND_IDS,
        Facts::STATE,
        Facts::LABELS,
        Facts::SOURCE,
        Facts::MODULE,
    ]),
    states: &["active", "idle"],
    claims,
    read: |input, options, sink| read_dumps(PySpy::default, input, options, sink).map(drop),
    ..DUMP
};

pub const KIND: DumpKind =
    DumpKind { opens: |line| header(line).is_some(), claims, dialect: || Box::new(PySpy::default()) };

fn claims(head: &[u8]) -> bool {
    memmem::find_iter(head, b"Thread ").any(|at| {
        let starts_word = head[..at].last().is_none_or(u8::is_ascii_whitespace);
        let mut lines = lines(&head[at..]).filter(|line| !line.is_empty());
        starts_word && lines.next().and_then(header).is_some() && lines.next().and_then(frame).is_some()
    })
}

#[derive(Default)]
struct PySpy {
    /// How far the header of the current thread is indented; `None` outside a thread.
    header_indent: Option<usize>,
    /// How far its frames are indented, once there is one. Variables are indented further.
    frame_indent: Option<usize>,
    /// Whether variables are being listed. Their values may hold line breaks.
    in_variables: bool,
}

impl DumpDialect for PySpy {
    fn line(&mut self, number: u64, line: &[u8], dump: &mut Dump) -> Result<()> {
        let text = line.trim_ascii_start();
        if text.is_empty() {
            return Ok(());
        }
        let indent = line.len() - text.len();
        let is_in_thread = self.header_indent.is_some_and(|header| indent > header);
        if is_in_thread && matches!(text, b"Arguments:" | b"Locals:") {
            self.in_variables = true;
        } else if is_in_thread && self.frame_indent.is_none_or(|frames| indent == frames) {
            match frame(text) {
                Some(frame) => {
                    dump.push(frame);
                    self.frame_indent = Some(indent);
                    self.in_variables = false;
                }
                None => dump.broken_frame(number, text)?,
            }
        } else if let Some(header) = header(text) {
            self.end_stack(dump)?;
            self.header_indent = Some(indent);
            dump.start_thread(header.name, header.tid, header.state);
            if header.holds_gil {
                dump.label(b"gil", b"held");
            }
        } else if let Some(pid) = text.strip_prefix(b"Process ").and_then(leading_number) {
            self.end_stack(dump)?;
            dump.pid = Some(pid);
            let command = first_word(&text[b"Process ".len()..]).1;
            dump.runs.add(Run::of_command(command), dump.sink);
        } else if text.starts_with(self.header()) && !is_in_thread
            || !self.in_variables && !starts_with_any(text, &["Python v", "Parent Process ", "Signal "])
        {
            dump.stray(number, text, "not a line of a py-spy dump")?;
        }
        Ok(())
    }

    fn end_stack(&mut self, dump: &mut Dump) -> Result<()> {
        *self = Self::default();
        dump.end_thread()
    }
}

struct PySpyHeader<'a> {
    /// `None` where py-spy knows only Python's own id, which it prints in hexadecimal.
    tid: Option<u64>,
    state: &'static str,
    holds_gil: bool,
    name: &'a [u8],
}

/// Reads `Thread 12 (active+gil): "name"`, where the name may be missing.
fn header(text: &[u8]) -> Option<PySpyHeader<'_>> {
    let (id, rest) = first_word(text.strip_prefix(b"Thread ")?);
    let (status, rest) = rest.strip_prefix(b"(")?.split_once_str(")")?;
    let state = FORMAT.states.iter().find(|state| status.starts_with(state.as_bytes()))?;
    let name = if rest.is_empty() { rest } else { rest.strip_prefix(b": \"")?.strip_suffix(b"\"")? };
    Some(PySpyHeader { tid: text::number(id, 10), state, holds_gil: status.ends_with(b"+gil"), name })
}

/// Reads `function (file:line)`. Under `--native` there is also `function (library)`, and an address for no function.
fn frame(text: &[u8]) -> Option<Frame<'_>> {
    let (function, place) = match split_closing_group(text) {
        Some((function, place)) => (function.strip_suffix(b" ")?, place),
        None => text.strip_suffix(b")")?.split_once_str(" (")?,
    };
    let address = parse_address(function);
    let named = Frame { address, ..Frame::named(if address.is_some() { b"" } else { function }) };
    Some(match parse_source(place) {
        Some(source) => Frame { source: Some(source), ..named },
        None if place.ends_with(b".py") => Frame { source: Some(Source::new(place, 0)), ..named },
        None => Frame { module: place, ..named },
    })
}
