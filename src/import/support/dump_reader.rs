//! Passing the lines of a text to the dialect of a dump, with each program in a log kept apart.
//!
//! A log mixes the lines of its programs, even within one stack. So each source has a dialect and a stack of its own.

use std::mem::{replace, swap};

use bstr::ByteSlice;

use super::dump::{Dump, DumpDialect, PausedStack};
use super::log_lines::{LogLines, Message};
use super::words::{check_blanks, leading_number};
use crate::error::{Error, Result};
use crate::import::options::Options;
use crate::io::{Input, Lines, Tolerance};
use crate::model::SampleSink;
use crate::sys::hash::HashMap;

/// How many sources are followed at once. Beyond that, the stacks of the half that has been silent longest are ended.
const MAX_SOURCES: usize = 4096;

/// Reports the stacks of all the dumps in the input, and gives their number.
pub fn read_dumps<D: DumpDialect>(
    new_dialect: impl Fn() -> D,
    input: Input,
    options: &Options,
    sink: &mut dyn SampleSink,
) -> Result<u64> {
    let mut reader = DumpReader::new(&new_dialect, options.tolerance(&input), sink);
    reader.dump.time = options.time_of_dump;
    let mut lines = Lines::new(input);
    let mut log = LogLines::default();
    while let Some((number, line)) = reader.dump.tolerance.next_line(&mut lines)? {
        log.unwrap(line, |message| reader.take(number, message))?;
    }
    let stack_count = reader.end_stacks()?;
    reader.dump.finish().map(|()| stack_count)
}

pub struct DumpReader<'a, 'n, D> {
    /// Holds the stack of the latest line's source.
    pub dump: Dump<'a>,
    dialect: D,
    latest_line: u64,
    /// The other sources, by name.
    paused: HashMap<Vec<u8>, PausedSource<D>>,
    new_dialect: &'n dyn Fn() -> D,
    /// The first line that tells of dropped lines.
    first_drop: Option<u64>,
}

struct PausedSource<D> {
    dialect: D,
    stack: PausedStack,
    latest_line: u64,
}

impl<'a, 'n, D: DumpDialect> DumpReader<'a, 'n, D> {
    pub fn new(new_dialect: &'n dyn Fn() -> D, tolerance: Tolerance, sink: &'a mut dyn SampleSink) -> Self {
        let dump = Dump::new(tolerance, sink);
        Self {
            dump,
            dialect: new_dialect(),
            latest_line: 0,
            paused: HashMap::default(),
            new_dialect,
            first_drop: None,
        }
    }

    /// Takes a message of the line with this number.
    #[inline]
    pub fn take(&mut self, number: u64, Message { source, text }: Message) -> Result<()> {
        // Byte by byte, since `memcmp` is very slow for empty slices on some processors.
        if !source.iter().eq(&self.dump.source) {
            self.turn_to(source);
            if self.paused.len() > MAX_SOURCES {
                self.end_oldest(MAX_SOURCES / 2)?;
            }
        }
        if !source.is_empty() && tells_of_dropped_lines(text) {
            self.first_drop.get_or_insert(number);
        }
        self.latest_line = number;
        check_blanks(number, text)?;
        self.dump.line(&mut self.dialect, number, text)
    }

    /// Pauses the current source, and goes on with another.
    fn turn_to(&mut self, source: &[u8]) {
        let (name, mut other) = self.paused.remove_entry(source).unwrap_or_else(|| {
            let dialect = (self.new_dialect)();
            (source.to_vec(), PausedSource { dialect, stack: PausedStack::default(), latest_line: 0 })
        });
        self.swap_with(&mut other);
        self.paused.insert(replace(&mut self.dump.source, name), other);
    }

    fn swap_with(&mut self, other: &mut PausedSource<D>) {
        swap(&mut self.dialect, &mut other.dialect);
        swap(&mut self.latest_line, &mut other.latest_line);
        self.dump.swap_stack(&mut other.stack);
    }

    /// Ends the stacks of the `count` paused sources that have been silent longest, and forgets those sources.
    fn end_oldest(&mut self, count: usize) -> Result<()> {
        let mut sources: Vec<_> = self.paused.drain().collect();
        sources.sort_unstable_by_key(|(_, source)| source.latest_line);
        self.paused.extend(sources.drain(count..));
        for (mut name, mut source) in sources {
            swap(&mut self.dump.source, &mut name);
            self.swap_with(&mut source);
            self.dialect.end_stack(&mut self.dump)?;
            self.swap_with(&mut source);
            self.dump.source = name;
        }
        Ok(())
    }

    /// Must be called at the end of the text. Gives the number of stacks in it.
    pub fn end_stacks(&mut self) -> Result<u64> {
        self.end_oldest(self.paused.len())?;
        self.dialect.end_stack(&mut self.dump)?;
        if let Some(number) = self.first_drop {
            let warning = Error::new("the journal has dropped lines, so stacks may be missing or cut short");
            self.dump.tolerance.warn(warning.at_line(number));
        }
        Ok(self.dump.stack_count)
    }
}

/// Reads journald's `Suppressed 812 messages from shop.service`. Its rate limit is easily met by a large dump.
fn tells_of_dropped_lines(text: &[u8]) -> bool {
    text.strip_prefix(b"Suppressed ").and_then(leading_number).is_some()
        && text.contains_str(" messages from ")
}
