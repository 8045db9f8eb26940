//! Stack dumps of debuggers and of the JVM. Each thread's stack in each dump counts 1.

mod eu_stack;
mod gdb;
mod gdb_lines;
mod jstack;

pub use eu_stack::EuStack;
pub use gdb::Gdb;

use super::support::native::{self, Source, Speller};
use super::{Format, Kind, Options};
use crate::error::{Error, Result};
use crate::import::legacy::{FrameId, Sink};
use crate::io::{Input, Lines, MAX_LINE, Skipped, too_long};
use crate::model::{Columns, Origin, Weight};
use crate::sys::text;

pub const GDB: Format = Format {
    name: "gdb",
    title: "gdb backtraces",
    kind: Kind::Text,
    claims: gdb::claims,
    read: |input, options, sink| {
        crate::import::legacy::read(input, options, sink, |input, options, sink| {
            read(gdb::Gdb::default(), input, options, sink)
        })
    },
    legacy: true,
    provides: crate::model::Facts::all_of(&[crate::model::Facts::THREAD, crate::model::Facts::STATE]),
    ..Format::TEXT
};
pub const EU_STACK: Format = Format {
    name: "eu-stack",
    title: "eu-stack output",
    kind: Kind::Text,
    claims: eu_stack::claims,
    read: |input, options, sink| {
        crate::import::legacy::read(input, options, sink, |input, options, sink| {
            read(EuStack::naming_threads(&|_| Vec::new()), input, options, sink)
        })
    },
    legacy: true,
    provides: crate::model::Facts::all_of(&[crate::model::Facts::THREAD, crate::model::Facts::STATE]),
    ..Format::TEXT
};
pub const JSTACK: Format = Format {
    name: "jstack",
    title: "a Java thread dump",
    kind: Kind::Text,
    claims: jstack::claims,
    read: |input, options, sink| {
        crate::import::legacy::read(input, options, sink, |input, options, sink| {
            read(jstack::Jstack::default(), input, options, sink)
        })
    },
    legacy: true,
    provides: crate::model::Facts::all_of(&[crate::model::Facts::THREAD, crate::model::Facts::STATE]),
    ..Format::TEXT
};

/// One program's way of printing stacks.
pub trait Dialect {
    /// The states that it tells a thread to be in.
    const STATES: &[&str] = &[];

    fn line(&mut self, number: u64, line: &[u8], dump: &mut Dump) -> Result<()>;

    /// Completes the stack being read.
    fn end_stack(&mut self, dump: &mut Dump) -> Result<()>;
}

pub fn read<D: Dialect>(mut dialect: D, mut input: Input, options: &Options, sink: &mut Sink) -> Result<()> {
    check_states(&options.legacy.states, D::STATES)?;
    sink.begin(&Columns::samples(), Origin::Profiler)?;
    let mut dump = Dump::new(options, sink);
    let mut lines = Lines::new(&mut input);
    while let Some((number, line)) = lines.next_line()? {
        native::check_blanks(number, line)?;
        dialect.line(number, line, &mut dump)?;
        if dump.length > MAX_LINE {
            return Err(too_long("stack").at_line(number));
        }
    }
    dump.has_ended = true;
    dialect.end_stack(&mut dump)?;
    dump.skipped.show(input.name(), input.report());
    Ok(())
}

fn check_states(wanted: &[String], known: &[&str]) -> Result<()> {
    match wanted.iter().find(|wanted| !known.iter().any(|state| state.eq_ignore_ascii_case(wanted))) {
        None => Ok(()),
        Some(_) if known.is_empty() => {
            Err(Error::new("--state needs a Java thread dump; this one tells no thread's state"))
        }
        Some(state) => Err(Error::new(format!("--state takes {}, not `{state}`", known.join(", ")))),
    }
}

/// The thread being read, and where its stack goes.
pub struct Dump<'a, 's> {
    options: &'a Options,
    sink: &'a mut Sink<'s>,
    speller: Speller,
    skipped: Skipped,
    /// Empty for a thread with no name.
    thread: Vec<u8>,
    state: &'static str,
    /// Leaf first.
    frames: Vec<FrameId>,
    /// Of the frames as a line of folded text.
    length: usize,
    /// Whether the input is at its end.
    has_ended: bool,
}

impl<'a, 's> Dump<'a, 's> {
    fn new(options: &'a Options, sink: &'a mut Sink<'s>) -> Self {
        let (speller, skipped) = (Speller::new(options), Skipped::default());
        Self {
            options,
            sink,
            speller,
            skipped,
            thread: Vec::new(),
            state: "",
            frames: Vec::new(),
            length: 0,
            has_ended: false,
        }
    }

    /// Adds the caller of the frames so far. An empty symbol is an unknown one.
    fn push(&mut self, symbol: &[u8], address: Option<u64>, source: Option<Source>) {
        let frame = match symbol {
            b"" if source.is_none() => self.speller.unknown(b"", address, self.sink),
            _ => self.speller.frame(symbol, source, self.sink),
        };
        self.length += self.sink.name(frame).len() + 1;
        self.frames.push(frame);
    }

    /// Counts the thread's stack, if it has one, and forgets the thread.
    fn end_thread(&mut self) -> Result<()> {
        if !self.frames.is_empty() {
            self.count()?;
        }
        self.frames.clear();
        self.length = 0;
        self.thread.clear();
        self.state = "";
        Ok(())
    }

    fn count(&mut self) -> Result<()> {
        let super::legacy::LegacyOptions { thread, states, .. } = &self.options.legacy;
        let is_wanted = thread.as_ref().is_none_or(|pattern| pattern.is_match(&self.thread))
            && (states.is_empty() || states.iter().any(|state| state.eq_ignore_ascii_case(self.state)));
        if !is_wanted {
            self.sink.leave_out();
            return Ok(());
        }
        if !self.thread.trim_ascii().is_empty() && !self.options.legacy.no_comm {
            self.frames.push(self.sink.frame(&self.thread));
        }
        self.frames.reverse();
        self.sink.add(&self.frames, &[Weight::ONE])
    }

    fn stray(&mut self, number: u64, line: &[u8], cause: &str) -> Result<()> {
        self.skipped.chatter(self.options.strict, number, line, cause)
    }
}

/// Splits `#12  rest`.
fn numbered(line: &[u8]) -> Option<(u64, &[u8])> {
    let (digits, rest) = first_word(line.strip_prefix(b"#")?);
    Some((text::number(digits, 10)?, rest)).filter(|_| !rest.is_empty())
}

/// The text up to the first blank, and what follows the blanks there.
fn first_word(text: &[u8]) -> (&[u8], &[u8]) {
    let (word, rest) = text.split_at(text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len()));
    (word, rest.trim_ascii_start())
}

fn starts_with_any(line: &[u8], openings: &[&str]) -> bool {
    openings.iter().any(|opening| line.starts_with(opening.as_bytes()))
}
