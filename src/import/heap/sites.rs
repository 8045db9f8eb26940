//! What the heap profiles of gperftools and jemalloc share: counts for stacks of addresses, then a memory map.

use super::address_map::{AddressMap, Leaf};
use crate::error::{Error, Result};
use crate::import::format::Format;
use crate::import::options::Options;
use crate::import::support::expansion_limit::ExpansionLimit;
use crate::import::support::heap_sampling::unsample;
use crate::io::{Input, Lines, Tolerance};
use crate::model::{
    Columns, Facts, Interner, Row, Sample, SampleSink, Style, ThreadId, ThreadRoot, Unnamed, Weight,
};
use crate::sys::text;

/// The defaults of a format whose stacks are addresses, with a memory map after them.
pub const ADDRESS_PROFILE: Format = Format {
    measures: "inuse_space, inuse_objects, alloc_space, alloc_objects",
    provides: Facts::all_of(&[Facts::SOURCE, Facts::MODULE, Facts::KIND]),
    style: Style { root: ThreadRoot::None, unnamed: Unnamed::ModuleAndAddress },
    ..Format::TEXT
};

/// In the order of the file: objects and bytes in use, then objects and bytes ever allocated.
pub type Counts = [u64; 4];

const COLUMNS: [(&str, &str); 4] = [
    ("inuse_objects", "count"),
    ("inuse_space", "bytes"),
    ("alloc_objects", "count"),
    ("alloc_space", "bytes"),
];
const INUSE_SPACE: usize = 1;
const ALLOC_SPACE: usize = 3;

/// Reads `objects: bytes [objects: bytes]`, and returns the rest too.
pub fn parse_counts(mut text: &[u8]) -> Option<(Counts, &[u8])> {
    let mut counts = Counts::default();
    for (count, mark) in counts.iter_mut().zip(b":[:]") {
        let (digits, rest) = text.split_at(text.iter().position(|byte| byte == mark)?);
        *count = text::number(digits.trim_ascii(), 10)?;
        text = &rest[1..];
    }
    Some((counts, text.trim_ascii_start()))
}

/// The places that allocate, with their counts. They are held until the memory map has come.
pub struct Sites {
    title: &'static str,
    /// The mean number of bytes between samples. At 0 or 1 every allocation is counted.
    rate: u64,
    stacks: Interner<u64, Row>,
    records: Vec<Record>,
    addresses: Vec<u64>,
    /// The totals in the header.
    stated: Counts,
    /// The sums of the stacks' counts so far.
    found: Counts,
    bytes_read: usize,
}

struct Record {
    stack: Row,
    thread: Option<ThreadId>,
    weights: [Weight; 4],
}

impl Sites {
    pub fn new(title: &'static str, rate: u64) -> Self {
        Self {
            title,
            rate,
            stacks: Interner::default(),
            records: Vec::new(),
            addresses: Vec::new(),
            stated: Counts::default(),
            found: Counts::default(),
            bytes_read: 0,
        }
    }

    pub fn state_totals(&mut self, totals: Counts) {
        self.stated = totals;
    }

    /// Whether the stacks so far hold less than the header says.
    pub fn falls_short(&self) -> bool {
        self.found.iter().zip(&self.stated).any(|(found, stated)| found < stated)
    }

    /// Reads `@ 0x1f 0x2e`.
    pub fn parse_stack(&mut self, text: &[u8]) -> Option<Row> {
        self.bytes_read += text.len();
        self.addresses.clear();
        for word in
            text.strip_prefix(b"@")?.split(|&byte| text::is_blank(byte)).filter(|word| !word.is_empty())
        {
            self.addresses.push(text::number(word.strip_prefix(b"0x").unwrap_or(word), 16)?);
        }
        Some(self.stacks.intern(&self.addresses))
    }

    /// Adds the counts of a stack. Its weight is divided among `threads`, if there are any, in proportion to their
    /// counts.
    pub fn add(&mut self, stack: Row, counts: Counts, threads: &[(ThreadId, Counts)]) {
        self.found.iter_mut().zip(counts).for_each(|(sum, count)| *sum = sum.saturating_add(count));
        let [inuse_objects, inuse_space] = unsample(counts[0], counts[1], self.rate);
        let [alloc_objects, alloc_space] = unsample(counts[2], counts[3], self.rate);
        let mut weights = [inuse_objects, inuse_space, alloc_objects, alloc_space].map(Weight::from);
        let first = self.records.len();
        let of_thread = |&(thread, _): &(ThreadId, Counts)| Record {
            stack,
            thread: Some(thread),
            weights: Default::default(),
        };
        self.records.extend(threads.iter().map(of_thread));
        for (column, left) in weights.iter_mut().enumerate().filter(|_| !threads.is_empty()) {
            let mut shares: Vec<Weight> = threads.iter().map(|(_, counts)| counts[column].into()).collect();
            Weight::apportion(*left, &mut shares);
            for (record, share) in self.records[first..].iter_mut().zip(shares) {
                record.weights[column] = share;
                *left = *left - share;
            }
        }
        if weights != [Weight::ZERO; 4] {
            self.records.push(Record { stack, thread: None, weights });
        }
    }

    /// Reads the memory map from the rest of the file, and reports all stacks.
    pub fn finish(self, file: HeapFile, sink: &mut dyn SampleSink) -> Result<()> {
        let HeapFile { lines, options, mut tolerance, has_map } = file;
        if !has_map && self.falls_short() {
            let cause = "the profile is cut off: it has no memory map, and less than its header's total";
            tolerance.damage_here(Error::new(cause))?;
        }
        tolerance.finish()?;
        let mut map = AddressMap::read(lines, options, sink.needs())?;
        let mut columns = Columns::named(COLUMNS);
        columns.chosen = INUSE_SPACE;
        for column in [INUSE_SPACE, ALLOC_SPACE].into_iter().filter(|_| self.rate > 1) {
            columns.set_period(column, self.rate.into());
        }
        sink.begin(&columns)?;
        let mut limit = ExpansionLimit::new(self.title);
        limit.earn(self.bytes_read);
        for Record { stack, thread, weights } in &self.records {
            let addresses = self.stacks.get(*stack);
            limit.use_stack(addresses.len())?;
            let stack = map.stack(addresses, Leaf::Allocating, &mut limit, sink)?;
            sink.sample(&Sample { thread: *thread, ..Sample::new(stack, weights) })?;
        }
        map.finish(&tolerance);
        Ok(())
    }
}

/// The text of a heap profile.
pub struct HeapFile<'a> {
    lines: Lines<Input>,
    options: &'a Options,
    pub tolerance: Tolerance,
    /// Whether the stacks have ended at a memory map. A system without `/proc` writes none.
    pub has_map: bool,
}

impl<'a> HeapFile<'a> {
    pub fn new(input: Input, options: &'a Options) -> Self {
        Self { tolerance: options.tolerance(&input), lines: Lines::new(input), options, has_map: false }
    }

    /// Calls `each` with the lines before the memory map, and their numbers. Errors get the line.
    pub fn each_line(
        &mut self,
        mut each: impl FnMut(u64, &[u8], &mut Tolerance) -> Result<()>,
    ) -> Result<()> {
        while let Some((number, line)) = self.tolerance.next_line(&mut self.lines)? {
            if line.starts_with(b"MAPPED_LIBRARIES:") || line.starts_with(b"--- Memory map:") {
                self.has_map = true;
                break;
            }
            each(number, line, &mut self.tolerance).map_err(|error| error.at_line(number).excerpt(line))?;
        }
        Ok(())
    }
}
