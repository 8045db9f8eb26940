//! heaptrack's log: lines that define strings, code addresses and traces, between allocations and frees.

mod traces;
mod usage;

use self::traces::Traces;
use self::usage::{COLUMNS, Usage, Weights};
use crate::error::{Error, Result};
use crate::import::format::Format;
use crate::import::options::Options;
use crate::io::{Input, Lines, lines};
use crate::model::{Columns, Facts, Nanoseconds, Sample, SampleSink};
use crate::sys::text;

pub const FORMAT: Format = Format {
    name: "heaptrack",
    title: "a heaptrack log",
    about: "heaptrack",
    recorded_by: "`heaptrack -o FILE PROGRAM`",
    measures: "alloc_objects, alloc_space, leaked_space, peak_space, temporary_objects",
    provides: Facts::all_of(&[Facts::TIME, Facts::SOURCE, Facts::MODULE, Facts::KIND]),
    claims,
    read,
    ..Format::TEXT
};

/// From this version of the format on, a string has its length before it.
const SIZED_STRINGS: u64 = 3;

fn claims(head: &[u8]) -> bool {
    let mut lines = lines(head);
    head.starts_with(b"v ")
        && lines.next().is_some_and(|line| numbers::<2>(&line[1..]).is_some())
        && lines
            .next()
            .is_some_and(|line| matches!(line, [b'X' | b'x' | b'I' | b's' | b'A', b' ', ..] | b"A"))
}

/// Exactly `N` hexadecimal numbers, each after a blank.
#[inline]
fn numbers<const N: usize>(text: &[u8]) -> Option<[u64; N]> {
    let mut numbers = [0; N];
    let mut rest = text;
    for number in &mut numbers {
        rest = rest.strip_prefix(b" ")?;
        let len = rest.iter().position(|&byte| byte == b' ').unwrap_or(rest.len());
        *number = text::number(rest.split_off(..len)?, 16)?;
    }
    rest.is_empty().then_some(numbers)
}

struct Reader<'a> {
    sink: &'a mut dyn SampleSink,
    /// Whether each allocation is reported as it comes.
    is_in_order: bool,
    version: u64,
    time: Nanoseconds,
    traces: Traces,
    usage: Usage,
}

fn read(input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let mut tolerance = options.tolerance(&input);
    let mut columns = Columns::named(COLUMNS).exact();
    columns.chosen = 0;
    sink.begin(&columns)?;
    let mut reader = Reader {
        is_in_order: sink.needs().has(Facts::ORDER),
        version: SIZED_STRINGS,
        time: 0,
        traces: Traces::new(FORMAT.title, sink.needs()),
        usage: Usage::default(),
        sink,
    };
    let mut lines = Lines::new(input);
    // heaptrack closes its log with comments.
    let mut is_closed = true;
    while let Some((number, line)) = tolerance.next_line(&mut lines)? {
        let Some((&letter, rest)) = line.split_first() else { continue };
        is_closed = letter == b'#';
        if !reader.add(letter, rest).map_err(|error| error.at_line(number).excerpt(line))? {
            tolerance.stray(number, line, "this is no line of a heaptrack log")?;
        }
    }
    if !is_closed {
        tolerance.damage_here(Error::new("the heaptrack log is cut off"))?;
    }
    tolerance.finish()?;
    reader.finish()
}

impl Reader<'_> {
    /// Takes a line, apart from its first letter. False if that letter means nothing.
    #[inline]
    fn add(&mut self, letter: u8, rest: &[u8]) -> Result<bool> {
        let damaged = || Error::new("this line is damaged, or refers to something that is not defined");
        match letter {
            b'+' => {
                let allocated = numbers(rest).and_then(|[kind]| self.usage.allocate(kind));
                let (trace, size) = allocated.ok_or_else(damaged)?;
                if self.is_in_order {
                    self.report(trace, Weights::of_allocation(size))?;
                }
            }
            b'-' => numbers(rest).and_then(|[kind]| self.usage.free(kind)).ok_or_else(damaged)?,
            b'a' => {
                let [size, trace] = numbers(rest).ok_or_else(damaged)?;
                self.usage.define(size, self.traces.find(trace).ok_or_else(damaged)?);
            }
            b't' => numbers(rest)
                .and_then(|[code, parent]| self.traces.add_trace(code, parent))
                .ok_or_else(damaged)?,
            b'i' => {
                if !self.traces.add_code(rest, self.sink)? {
                    return Err(damaged());
                }
            }
            b's' => self.traces.add_string(rest, self.version >= SIZED_STRINGS),
            b'c' => {
                let [milliseconds] = numbers(rest).ok_or_else(damaged)?;
                self.time = milliseconds.saturating_mul(1_000_000);
            }
            b'v' => {
                let [_release, version] = numbers(rest).ok_or_else(damaged)?;
                self.set_version(version)?;
            }
            b'x' | b'm' => {
                return Err(Error::new("this is a raw heaptrack log, which has no names")
                    .hint("convert it with `heaptrack --interpret FILE`"));
            }
            b'X' | b'I' | b'R' | b'A' | b'S' | b'#' => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn set_version(&mut self, version: u64) -> Result<()> {
        if !(1..=SIZED_STRINGS).contains(&version) {
            return Err(Error::new(format!(
                "this is version {version} of heaptrack's format; 1 to 3 are read"
            )));
        }
        if !self.traces.is_empty() {
            return Err(
                Error::new("a second heaptrack log starts here").hint("name the logs as files of their own")
            );
        }
        self.version = version;
        Ok(())
    }

    fn report(&mut self, trace: usize, weights: Weights) -> Result<()> {
        let stack = self.traces.stack(trace, self.sink)?;
        let time = self.is_in_order.then_some(self.time);
        self.sink.sample(&Sample { time, ..Sample::new(stack, &weights.in_columns()) })
    }

    fn finish(mut self) -> Result<()> {
        for (trace, weights) in std::mem::take(&mut self.usage).by_trace() {
            let unreported = if self.is_in_order { weights.without_allocations() } else { weights };
            if unreported != Weights::default() {
                self.report(trace, unreported)?;
            }
        }
        Ok(())
    }
}
