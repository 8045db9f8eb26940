//! What the heap profiles of gperftools and jemalloc share: counts for stacks of addresses, then a memory map.

use super::address_map::{AddressMap, Leaf};
use crate::error::{Error, Result};
use crate::import::support::{ExpansionLimit, unsample};
use crate::import::{Format, Options};
use crate::io::{Input, Lines, Tolerance};
use crate::model::{Columns, Facts, Interner, Row, Sample, SampleSink, Style, ThreadId, Weight};
use crate::sys::text;

/// The defaults of a format whose stacks are addresses, with a memory map after them.
pub const ADDRESS_PROFILE: Format = Format {
    measures: "inuse_space, inuse_objects, alloc_space, alloc_objects",
    provides: Facts::all_of(&[Facts::SOURCE, Facts::MODULE, Facts::KIND]),
    style: Style::WITH_ADDRESSES,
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
#[derive(Default)]
pub struct AllocationSites {
    /// The mean number of bytes between samples. At 0 or 1 every allocation is counted.
    pub rate: u64,
    stacks: Interner<u64, Row>,
    records: Vec<SiteRecord>,
    addresses: Vec<u64>,
    /// The totals in the header.
    pub stated: Counts,
    /// The sums of the stacks' counts so far.
    found: Counts,
    bytes_read: usize,
    /// Whether the stacks have ended at a memory map. A system without `/proc` writes none.
    pub has_map: bool,
}

struct SiteRecord {
    stack: Row,
    thread: Option<ThreadId>,
    weights: [Weight; 4],
}

impl AllocationSites {
    /// Whether a line opens the memory map.
    pub fn ends_at(&mut self, line: &[u8]) -> bool {
        self.has_map = line.starts_with(b"MAPPED_LIBRARIES:") || line.starts_with(b"--- Memory map:");
        self.has_map
    }

    /// Whether the stacks so far hold less than the header says.
    pub fn falls_short(&self) -> bool {
        self.found.iter().zip(&self.stated).any(|(found, stated)| found < stated)
    }

    /// Reads `@ 0x1f 0x2e`.
    pub fn parse_stack(&mut self, text: &[u8]) -> Option<Row> {
        self.bytes_read += text.len();
        self.addresses.clear();
        for word in text::words(text.strip_prefix(b"@")?) {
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
        let of_thread = |thread| SiteRecord { stack, thread: Some(thread), weights: Default::default() };
        self.records.extend(threads.iter().map(|&(thread, _)| of_thread(thread)));
        for (column, left) in weights.iter_mut().enumerate().filter(|_| !threads.is_empty()) {
            let mut shares: Vec<Weight> = threads.iter().map(|(_, counts)| counts[column].into()).collect();
            Weight::apportion(*left, &mut shares);
            for (record, share) in self.records[first..].iter_mut().zip(shares) {
                record.weights[column] = share;
                *left = *left - share;
            }
        }
        if weights != [Weight::ZERO; 4] {
            self.records.push(SiteRecord { stack, thread: None, weights });
        }
    }

    /// Reads the memory map from the rest of the file, and reports all stacks.
    pub fn finish(
        self,
        lines: Lines<Input>,
        mut tolerance: Tolerance,
        title: &'static str,
        options: &Options,
        sink: &mut dyn SampleSink,
    ) -> Result<()> {
        if !self.has_map && self.falls_short() {
            let cause = "the profile is cut off: it has no memory map, and less than its header's total";
            tolerance.damage_here(Error::new(cause))?;
        }
        tolerance.finish()?;
        let limit = ExpansionLimit::for_size(title, self.bytes_read);
        let mut map = AddressMap::read(lines, options, sink.needs(), limit)?;
        let mut columns = Columns::named(COLUMNS);
        columns.chosen = INUSE_SPACE;
        for column in [INUSE_SPACE, ALLOC_SPACE].into_iter().filter(|_| self.rate > 1) {
            columns.set_period(column, self.rate.into());
        }
        sink.begin(&columns)?;
        for SiteRecord { stack, thread, weights } in &self.records {
            let stack = map.stack(self.stacks.get(*stack), Leaf::Allocating, sink)?;
            sink.sample(&Sample { thread: *thread, ..Sample::new(stack, weights) })?;
        }
        map.finish(&tolerance);
        Ok(())
    }
}
