//! The heap profiles of jemalloc. Before version 4 it wrote gperftools' format.

use bstr::ByteSlice;

use super::address_map::profile_ends;
use super::gperftools_heap;
use super::sites::{
    ADDRESS_PROFILE, AllocationSites, Counts, GPERFTOOLS_OPENING, JEMALLOC_OPENING, parse_counts,
    read_profiles,
};
use super::symbol_table::SymbolTable;
use crate::error::{Error, Result};
use crate::import::Format;
use crate::io::{Input, Lines, Tolerance, lines};
use crate::model::{Facts, Row, SampleSink, Thread, ThreadId};
use crate::sys::hash::HashMap;
use crate::sys::text;

pub const FORMAT: Format = Format {
    name: "jemalloc",
    title: "a jemalloc heap profile",
    about: "jemalloc, and `jeprof --raw`",
    recorded_by: "`MALLOC_CONF=prof:true,prof_final:true LD_PRELOAD=libjemalloc.so PROGRAM`",
    provides: Facts::all_of(&[ADDRESS_PROFILE.provides, Facts::THREAD, Facts::TID]),
    claims: |head| SymbolTable::opens(head) || lines(head).next().and_then(parse_rate).is_some(),
    read: |input, options, sink| read_profiles(input, FORMAT.title, read_sites, options, sink),
    ..ADDRESS_PROFILE
};

fn parse_rate(line: &[u8]) -> Option<u64> {
    text::number(line.strip_prefix(JEMALLOC_OPENING.as_bytes())?, 10)
}

#[derive(Default)]
struct JemallocReader {
    sites: AllocationSites,
    /// By jemalloc's own number for each.
    threads: HashMap<u64, ThreadId>,
    /// The stack whose counts are being read; `None` in the opening summary.
    stack: Option<Row>,
    counts: Option<Counts>,
    thread_counts: Vec<(ThreadId, Counts)>,
}

fn read_sites(
    lines: &mut Lines<Input>,
    tolerance: &mut Tolerance,
    sink: &mut dyn SampleSink,
) -> Result<AllocationSites> {
    if profile_ends(lines, |head| head.starts_with(GPERFTOOLS_OPENING.as_bytes()))? {
        return gperftools_heap::read_sites(lines, tolerance);
    }
    let mut reader = JemallocReader::default();
    while let Some((number, line)) = reader.sites.next_line(lines, tolerance)? {
        let outcome = match line.trim_ascii_start() {
            [] => Ok(()),
            text if !std::mem::replace(&mut reader.sites.has_header, true) => {
                let rate = parse_rate(text)
                    .ok_or_else(|| Error::new("a jemalloc profile opens with `heap_v2/RATE`"));
                rate.map(|rate| reader.sites.rate = rate)
            }
            text @ [b'@', ..] => reader.start_stack(text),
            [b't', text @ ..] => {
                reader.add_counts(text, sink).ok_or_else(|| Error::new("these counts are damaged or cut off"))
            }
            _ => tolerance.stray(number, line, "this is no line of a jemalloc profile"),
        };
        outcome.map_err(|error| error.at_line(number).excerpt(line))?;
    }
    reader.end_stack();
    Ok(reader.sites)
}

impl JemallocReader {
    fn start_stack(&mut self, text: &[u8]) -> Result<()> {
        if self.stack.is_some() && self.counts.is_none() {
            return Err(Error::new("the stack before this one has no counts"));
        }
        self.end_stack();
        self.stack = Some(
            self.sites.parse_stack(text).ok_or_else(|| Error::new("this stack is no list of addresses"))?,
        );
        Ok(())
    }

    fn end_stack(&mut self) {
        match (self.stack, self.counts.take()) {
            (Some(stack), Some(counts)) => self.sites.add(stack, counts, &self.thread_counts),
            (None, Some(totals)) => self.sites.stated = totals,
            (_, None) => {}
        }
        self.thread_counts.clear();
    }

    /// Reads what follows the `t` of `t*: 1: 2 [3: 4]`, for all threads, or of `t7: 1: 2 [3: 4] name`, for one.
    fn add_counts(&mut self, text: &[u8], sink: &mut dyn SampleSink) -> Option<()> {
        let (thread, rest) = text.split_at(text.find_byte(b':')?);
        let (counts, name) = parse_counts(&rest[1..])?;
        if thread == b"*" {
            return self.counts.replace(counts).is_none().then_some(());
        }
        let number = text::number(thread, 10)?;
        if sink.needs().has(Facts::THREAD | Facts::TID) {
            let name = (!name.is_empty()).then_some(name);
            let declare = || sink.thread(Thread { name, pid: None, tid: Some(number.cast_signed()) });
            let id = *self.threads.entry(number).or_insert_with(declare);
            self.thread_counts.push((id, counts));
        }
        Some(())
    }
}
