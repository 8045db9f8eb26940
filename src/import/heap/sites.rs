//! What the heap profiles of gperftools and jemalloc share: counts for stacks of addresses, then a memory map.

use super::address_map::{AddressMap, Leaf, Opens, profile_ends};
use super::symbol_table::SymbolTable;
use crate::error::{Error, Result};
use crate::import::support::{ExpansionLimit, starts_with_any, unsample};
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

/// How the first lines of the two kinds of profile start.
pub const JEMALLOC_OPENING: &str = "heap_v2/";
pub const GPERFTOOLS_OPENING: &str = "heap profile:";

const OPENS: Opens =
    |head| starts_with_any(head, &[JEMALLOC_OPENING, GPERFTOOLS_OPENING]) || SymbolTable::opens(head);

/// Reads the header and the stacks of one profile.
pub type ReadSites = fn(&mut Lines<Input>, &mut Tolerance, &mut dyn SampleSink) -> Result<AllocationSites>;

/// Reads a profile, and any that were joined to it. Each has a memory map of its own, and perhaps a table of names.
pub fn read_profiles(
    input: Input,
    title: &'static str,
    read_sites: ReadSites,
    options: &Options,
    sink: &mut dyn SampleSink,
) -> Result<()> {
    let mut tolerance = options.tolerance(&input);
    let mut lines = Lines::new(input);
    loop {
        let has_table = profile_ends(&mut lines, SymbolTable::opens)?;
        let table = has_table.then(|| SymbolTable::read(&mut lines, &mut tolerance)).transpose()?;
        let sites = read_sites(&mut lines, &mut tolerance, sink)?;
        if !sites.has_map && sites.falls_short() {
            let cause = "the profile is cut off: it has no memory map, and less than its header's total";
            tolerance.damage_here(Error::new(cause))?;
        }
        let mut map =
            AddressMap::new(options, sink.needs(), ExpansionLimit::for_size(title, sites.bytes_read))?;
        map.table = table.unwrap_or_default();
        map.read(&mut lines, OPENS, &mut tolerance)?;
        sites.report(&mut map, sink)?;
        map.finish(&tolerance);
        if lines.rest().peek(1)?.is_empty() {
            return Ok(());
        }
        sink.end_recording()?;
    }
}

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
    pub has_header: bool,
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
    /// The next line and its number, unless the stacks have ended.
    pub fn next_line<'a>(
        &mut self,
        lines: &'a mut Lines<Input>,
        tolerance: &mut Tolerance,
    ) -> Result<Option<(u64, &'a [u8])>> {
        if self.has_header && profile_ends(lines, OPENS)? {
            return Ok(None);
        }
        let next = tolerance.next_line(lines)?;
        self.has_map =
            next.is_some_and(|(_, line)| starts_with_any(line, &["MAPPED_LIBRARIES:", "--- Memory map:"]));
        Ok(next.filter(|_| !self.has_map))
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

    fn report(&self, map: &mut AddressMap, sink: &mut dyn SampleSink) -> Result<()> {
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
        Ok(())
    }
}
