//! heaptrack's log: lines that define strings, code addresses and traces, between allocations and frees.

mod traces;

use std::collections::BTreeMap;

use self::traces::Traces;
use crate::error::{Error, Result};
use crate::import::{Format, Options};
use crate::io::{Input, Lines, lines};
use crate::model::{Columns, Facts, Run, Sample, SampleSink, Weight};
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

struct HeaptrackReader<'a> {
    sink: &'a mut dyn SampleSink,
    /// Whether each allocation is reported as it comes.
    is_in_order: bool,
    version: u64,
    /// The wall time is that of the latest timestamp.
    run: Run,
    traces: Traces,
    usage: Usage,
}

fn read(input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let mut tolerance = options.tolerance(&input);
    sink.begin(&Columns::named(COLUMNS).exact().first_chosen())?;
    let mut reader = HeaptrackReader {
        is_in_order: sink.needs().has(Facts::ORDER),
        version: SIZED_STRINGS,
        run: Run::default(),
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

impl HeaptrackReader<'_> {
    /// Takes a line, apart from its first letter. False if that letter means nothing.
    #[inline]
    fn add(&mut self, letter: u8, rest: &[u8]) -> Result<bool> {
        let damaged = || Error::new("this line is damaged, or refers to something that is not defined");
        match letter {
            b'+' => {
                let allocated = numbers(rest).and_then(|[kind]| self.usage.allocate(kind));
                let (trace, size) = allocated.ok_or_else(damaged)?;
                if self.is_in_order {
                    self.report(trace, [1, size.into(), 0, 0, 0])?;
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
                self.run.wall = Some(milliseconds.saturating_mul(1_000_000));
            }
            b'v' => {
                let [_release, version] = numbers(rest).ok_or_else(damaged)?;
                self.set_version(version)?;
            }
            b'x' | b'm' => {
                return Err(Error::new("this is a raw heaptrack log, which has no names")
                    .hint("convert it with `heaptrack --interpret FILE`"));
            }
            b'X' => {
                self.run.command = Run::of_command(rest.trim_ascii()).command;
                self.sink.run(self.run.clone());
            }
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

    fn report(&mut self, trace: usize, amounts: Amounts) -> Result<()> {
        // A size beyond 64 bits becomes a weight that the sink refuses.
        let weights =
            amounts.map(|amount| u64::try_from(amount).map_or(Weight::MAX + Weight::ONE, Weight::from));
        let stack = self.traces.stack(trace, self.sink)?;
        let time = self.is_in_order.then_some(self.run.wall.unwrap_or(0));
        self.sink.sample(&Sample { time, ..Sample::new(stack, &weights) })
    }

    fn finish(mut self) -> Result<()> {
        self.sink.run(self.run.clone());
        for (trace, amounts @ [_, _, leaked, peak, temporary]) in std::mem::take(&mut self.usage).by_trace() {
            // Only these three are known no sooner than the end of the log.
            let unreported = if self.is_in_order { [0, 0, leaked, peak, temporary] } else { amounts };
            if unreported != Amounts::default() {
                self.report(trace, unreported)?;
            }
        }
        Ok(())
    }
}

const COLUMNS: [(&str, &str); 5] = [
    ("alloc_objects", "count"),
    ("alloc_space", "bytes"),
    ("leaked_space", "bytes"),
    ("peak_space", "bytes"),
    ("temporary_objects", "count"),
];

/// An amount for each of [`COLUMNS`]. An allocation is temporary if it was freed before any other was made or freed.
type Amounts = [u128; COLUMNS.len()];

/// A size together with a trace, and the counts of such allocations. The log refers to an allocation by its kind.
#[derive(Clone, Copy, Default)]
struct AllocationKind {
    size: u64,
    trace: usize,
    allocated: u64,
    temporary: u64,
    live: u64,
    live_at_peak: u64,
    /// The number of the peak that `live_at_peak` belongs to.
    peak: u64,
}

impl AllocationKind {
    /// Catches up with the latest peak. Call it before any change: what is live then was live at that peak.
    #[inline]
    fn note_peak(&mut self, latest: u64) {
        if self.peak != latest {
            self.peak = latest;
            self.live_at_peak = self.live;
        }
    }
}

/// Follows allocations and frees, to learn in one pass what leaked and what was in use at the peak.
#[derive(Default)]
struct Usage {
    kinds: Vec<AllocationKind>,
    live_bytes: u128,
    peak_bytes: u128,
    /// How often the heap has reached a new peak.
    peaks: u64,
    last_allocated: Option<u64>,
}

impl Usage {
    fn define(&mut self, size: u64, trace: usize) {
        self.kinds.push(AllocationKind { size, trace, ..AllocationKind::default() });
    }

    /// Returns the trace and the size, unless the kind is not defined.
    #[inline]
    fn allocate(&mut self, number: u64) -> Option<(usize, u64)> {
        let kind = self.kinds.get_mut(usize::try_from(number).ok()?)?;
        kind.note_peak(self.peaks);
        kind.allocated += 1;
        kind.live += 1;
        self.live_bytes += u128::from(kind.size);
        if self.live_bytes > self.peak_bytes {
            self.peak_bytes = self.live_bytes;
            self.peaks += 1;
        }
        self.last_allocated = Some(number);
        Some((kind.trace, kind.size))
    }

    /// `None` if the kind is not defined, or none of it is live.
    #[inline]
    fn free(&mut self, number: u64) -> Option<()> {
        let kind = self.kinds.get_mut(usize::try_from(number).ok()?)?;
        kind.note_peak(self.peaks);
        kind.live = kind.live.checked_sub(1)?;
        kind.temporary += u64::from(self.last_allocated.take() == Some(number));
        self.live_bytes -= u128::from(kind.size);
        Some(())
    }

    /// The traces that have a kind, in order, each with its sums.
    fn by_trace(self) -> BTreeMap<usize, Amounts> {
        let mut traces = BTreeMap::<usize, Amounts>::new();
        for mut kind in self.kinds {
            kind.note_peak(self.peaks);
            let bytes = |count: u64| u128::from(count) * u128::from(kind.size);
            let amounts = [
                kind.allocated.into(),
                bytes(kind.allocated),
                bytes(kind.live),
                bytes(kind.live_at_peak),
                kind.temporary.into(),
            ];
            traces
                .entry(kind.trace)
                .or_default()
                .iter_mut()
                .zip(amounts)
                .for_each(|(sum, amount)| *sum += amount);
        }
        traces
    }
}
