//! heaptrack's log: lines that define strings, code addresses and traces, between allocations and frees.

mod records;
mod traces;
mod usage;

use std::ops::ControlFlow;

use self::records::{HeapCall, RecordParser, Records, numbers};
use self::traces::Traces;
use self::usage::{Amounts, COLUMNS, Usage};
use crate::error::{Error, Result};
use crate::import::support::NodeId;
use crate::import::{Format, Options};
use crate::io::{Cut, HEAD, Input, Tolerance, lines, workers};
use crate::model::{Columns, Facts, Id, Merge, Run, Sample, SampleSink, Weight};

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

/// The program's command, and the number of its last line. heaptrack copies the arguments into the `X` line with
/// their line breaks, and writes the `I` line next. So the lines between the two are no records, whatever they hold.
fn command(head: &[u8]) -> Option<(Vec<u8>, u64)> {
    let is_record = |line: &[u8], letter| line.first() == Some(&letter) && numbers::<2>(&line[1..]).is_some();
    let mut lines = lines(head).skip(1);
    let first = lines.next()?.strip_prefix(b"X")?;
    let more = lines.clone().take_while(|line| !is_record(line, b'v')).position(|line| is_record(line, b'I'));
    let parts = Vec::from_iter([first].into_iter().chain(lines.take(more.unwrap_or(0))));
    Some((parts.join(&b'\n').trim_ascii().to_vec(), 1 + parts.len() as u64))
}

/// Sums by stack, in the order of their first parts.
#[derive(Default)]
struct StackSums<const N: usize> {
    sums: Vec<(NodeId, [u128; N])>,
    /// By stack, its place in `sums` if it is there.
    places: Vec<u32>,
}

impl<const N: usize> StackSums<N> {
    #[inline]
    fn add(&mut self, stack: NodeId, amounts: [u128; N]) {
        if self.places.len() <= stack.index() {
            self.places.resize(stack.index() + 1, 0);
        }
        let place = &mut self.places[stack.index()];
        match self.sums.get_mut(*place as usize).filter(|(known, _)| *known == stack) {
            Some((_, sums)) => sums.iter_mut().zip(amounts).for_each(|(sum, amount)| *sum += amount),
            None => {
                *place = self.sums.len() as u32;
                self.sums.push((stack, amounts));
            }
        }
    }
}

struct HeaptrackReader<'a> {
    sink: &'a mut dyn SampleSink,
    merge: Merge,
    tolerance: Tolerance,
    version: u64,
    /// The wall time is that of the latest timestamp.
    run: Run,
    /// The number of the last line of the command, and of the latest line.
    command_end: u64,
    line: u64,
    /// heaptrack closes its log with comments.
    is_closed: bool,
    traces: Traces,
    usage: Usage,
    /// The objects and bytes allocated since the latest timestamp, under [`Merge::Simultaneous`].
    recent: StackSums<2>,
}

fn read(mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    sink.begin(&Columns::named(COLUMNS).exact().first_chosen())?;
    let (command, command_end) = command(input.peek_lines(HEAD)?.0).unwrap_or_default();
    sink.run(Run::of_command(&command));
    let mut reader = HeaptrackReader {
        merge: sink.merge(),
        tolerance: options.tolerance(&input),
        version: SIZED_STRINGS,
        run: Run::of_command(&command),
        command_end,
        line: 0,
        is_closed: true,
        traces: Traces::new(FORMAT.title, sink.needs()),
        usage: Usage::default(),
        recent: StackSums::default(),
        sink,
    };
    let commit = |records: &mut Records, _| reader.add_block(records).map(ControlFlow::Continue);
    let tolerance = options.tolerance(&input);
    workers::run(&mut input, Cut::AnyLine, tolerance, || RecordParser, commit)?;
    if !reader.is_closed {
        reader.tolerance.damage(Error::new("the heaptrack log is cut off").at_line(reader.line))?;
    }
    reader.tolerance.finish()?;
    reader.finish()
}

#[cold]
fn damaged() -> Error {
    Error::new("this line is damaged, or refers to something that is not defined")
}

impl HeaptrackReader<'_> {
    fn add_block(&mut self, records: &Records) -> Result<()> {
        let mut done = 0;
        for other in &records.others {
            self.add_calls(&records.calls[done..other.calls_before])?;
            done = other.calls_before;
            self.line += 1;
            let (number, line) = (self.line, &records.text[other.text.clone()]);
            let Some((&letter, rest)) = line.split_first() else { continue };
            self.is_closed = letter == b'#';
            if !(2..=self.command_end).contains(&number)
                && !self.add(letter, rest, other.pair).map_err(|error| error.at_line(number).excerpt(line))?
            {
                self.tolerance.stray(number, line, "this is no line of a heaptrack log")?;
            }
        }
        self.add_calls(&records.calls[done..])
    }

    #[inline]
    fn add_calls(&mut self, calls: &[HeapCall]) -> Result<()> {
        let first = self.line + 1;
        self.line += calls.len() as u64;
        if calls.is_empty() || first <= self.command_end {
            return Ok(());
        }
        self.is_closed = false;
        let fault =
            |place: usize| damaged().at_line(first + place as u64).excerpt(calls[place].line().as_bytes());
        self.usage.replay(calls).map_err(fault)?;
        if self.merge == Merge::All {
            return Ok(());
        }
        for call in calls.iter().filter(|call| !call.is_free()) {
            let kind = &self.usage.kinds[call.kind()];
            let (stack, size) = (self.traces.stack_of(kind.trace), kind.size.into());
            match self.merge {
                Merge::Simultaneous => self.recent.add(stack, [1, size]),
                _ => self.report(stack, [1, size, 0, 0, 0])?,
            }
        }
        Ok(())
    }

    /// Takes a line, apart from its first letter. False if that letter means nothing.
    #[inline]
    fn add(&mut self, letter: u8, rest: &[u8], pair: Option<[u64; 2]>) -> Result<bool> {
        match letter {
            b'+' | b'-' => return Err(damaged()),
            b'a' => {
                let [size, trace] = pair.ok_or_else(damaged)?;
                self.usage.define(size, self.traces.find(trace).ok_or_else(damaged)?);
            }
            b't' => {
                let [code, caller] = pair.ok_or_else(damaged)?;
                self.traces.add_trace(code, caller)?.ok_or_else(damaged)?;
            }
            b'i' => {
                if !self.traces.add_code(rest, self.sink)? {
                    return Err(damaged());
                }
            }
            b's' => self.traces.add_string(rest, self.version >= SIZED_STRINGS),
            b'c' => {
                let [milliseconds] = numbers(rest).ok_or_else(damaged)?;
                self.report_recent()?;
                self.run.wall = Some(milliseconds.saturating_mul(1_000_000));
            }
            b'v' => self.set_version(pair.ok_or_else(damaged)?[1])?,
            b'x' | b'm' => {
                return Err(Error::new("this is a raw heaptrack log, which has no names")
                    .hint("convert it with `heaptrack --interpret FILE`"));
            }
            b'X' => self.run.command = Run::of_command(rest.trim_ascii()).command,
            b'I' | b'R' | b'A' | b'S' | b'#' => {}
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

    fn report(&mut self, stack: NodeId, amounts: Amounts) -> Result<()> {
        // A size beyond 64 bits becomes a weight that the sink refuses.
        let weights =
            amounts.map(|amount| u64::try_from(amount).map_or(Weight::MAX + Weight::ONE, Weight::from));
        let frames = self.traces.frames(stack, self.sink)?;
        let time = (self.merge != Merge::All).then_some(self.run.wall.unwrap_or(0));
        self.sink.sample(&Sample { time, ..Sample::new(frames, &weights) })
    }

    fn report_recent(&mut self) -> Result<()> {
        for place in 0..self.recent.sums.len() {
            let (stack, [objects, bytes]) = self.recent.sums[place];
            self.report(stack, [objects, bytes, 0, 0, 0])?;
        }
        self.recent.sums.clear();
        Ok(())
    }

    fn finish(mut self) -> Result<()> {
        self.report_recent()?;
        self.sink.run(self.run.clone());
        let kept: [bool; COLUMNS.len()] = std::array::from_fn(|column| self.sink.keeps_column(column));
        let mut sums = StackSums::default();
        // By stack, the first of its traces to weigh something in a kept column. That sets the order of stacks.
        let mut first_traces = Vec::new();
        for (trace, mut amounts) in self.usage.amounts() {
            if self.merge != Merge::All {
                // The allocations were reported as they came.
                amounts[..2].fill(0);
            }
            if amounts == Amounts::default() {
                continue;
            }
            let stack = self.traces.stack_of(trace);
            sums.add(stack, amounts);
            first_traces.resize(sums.places.len(), usize::MAX);
            if amounts.iter().zip(kept).any(|(&amount, is_kept)| is_kept && amount > 0) {
                first_traces[stack.index()] = first_traces[stack.index()].min(trace);
            }
        }
        sums.sums.sort_by_key(|(stack, _)| first_traces[stack.index()]);
        sums.sums.into_iter().try_for_each(|(stack, amounts)| self.report(stack, amounts))
    }
}
