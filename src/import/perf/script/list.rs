//! Lists the headers and samples of perf's text one by one.

use std::ops::ControlFlow;

use bstr::ByteSlice;

use super::dialect::Dialect;
use super::frame::Frame;
use super::header::Header;
use super::scan::{Visitor, scan};
use crate::error::{Error, Result};
use crate::folded::UNKNOWN;
use crate::import::perf::listing::{Fact, Sample, SampleSink};
use crate::import::{Options, no_samples};
use crate::io::workers::{self, Parser};
use crate::io::{Cut, Input, Skipped};
use crate::sys::text;

type Parse = fn(&[u8]) -> Option<Fact>;

const NUMBER: Parse = |value| text::number(value, 10).map(Fact::Number);
const TEXT: Parse = |value| Some(Fact::Text(value));

/// The labels of `perf script --header`. Its time of capture is left out, since it names no zone.
const HEADERS: [(&str, &str, Parse); 13] = [
    ("header version", "header-version", NUMBER),
    ("data offset", "data-offset", NUMBER),
    ("data size", "data-size", NUMBER),
    ("feat offset", "feat-offset", NUMBER),
    ("hostname", "hostname", TEXT),
    ("os release", "os-release", TEXT),
    ("arch", "arch", TEXT),
    ("cpudesc", "cpu-desc", TEXT),
    ("cpuid", "cpuid", TEXT),
    ("nrcpus online", "nrcpus-online", NUMBER),
    ("nrcpus avail", "nrcpus-avail", NUMBER),
    ("perf version", "perf-version", TEXT),
    ("cmdline", "cmdline", |value| Some(Fact::Words(value.fields_with(|c| c == ' ').collect()))),
];

pub fn list(mut input: Input, options: &Options, sink: &mut impl SampleSink) -> Result<()> {
    let dialect = Dialect::of(&mut input)?;
    let (mut lister, mut skipped) =
        (Lister { sink, dialect, samples: 0, outcome: Ok(()) }, Skipped::default());
    let starts_record = |previous: &[u8], line: &[u8]| dialect.starts_record(previous, line);
    workers::run(
        &mut input,
        Cut::Between(&starts_record),
        || Copier,
        |block, from| {
            let mut in_block = Skipped::default();
            scan(block, &dialect, options.lenient, &mut lister, &mut in_block)
                .map_err(|error| error.after_lines(from.lines_before))?;
            block.clear();
            std::mem::replace(&mut lister.outcome, Ok(()))?;
            skipped.absorb(&mut in_block, from.lines_before, options.strict).map(ControlFlow::Continue)
        },
    )?;
    skipped.show(input.name(), input.report());
    if lister.samples == 0 { Err(no_samples(&super::FORMAT)) } else { Ok(()) }
}

/// The sink takes samples in order, so blocks are only cut ahead, and scanned when their turn comes.
struct Copier;

impl Parser for Copier {
    type Batch = Vec<u8>;

    fn parse(&mut self, block: &[u8], batch: &mut Vec<u8>) -> u64 {
        batch.extend_from_slice(block);
        memchr::memchr_iter(b'\n', block).count() as u64
    }
}

struct Lister<'a, S> {
    sink: &'a mut S,
    dialect: Dialect,
    samples: u64,
    outcome: Result<()>,
}

impl<S: SampleSink> Visitor for Lister<'_, S> {
    fn frame(&mut self, frame: Frame) {
        let site = frame.site(self.dialect.libraries);
        let known = |name| Some(name).filter(|&name| name != UNKNOWN).unwrap_or_default();
        self.sink.frame(site.address, known(site.symbol), known(site.library_name()));
    }

    fn sample(&mut self, header: &Header, _line: u64) {
        self.samples += 1;
        if self.outcome.is_ok() {
            let (event, task, cpu) = (header.event, header.task, header.cpu);
            let sample = |time| Sample { event, time, comm: task.comm, pid: task.pid, tid: task.tid, cpu };
            self.outcome = nanoseconds(header.time).and_then(|time| self.sink.sample(&sample(time)));
        }
    }

    fn comment(&mut self, line: &[u8]) {
        if let Some((label, value)) = line[1..].split_once_str(":")
            && let Some((_, key, parse)) =
                HEADERS.iter().find(|(known, ..)| known.as_bytes() == label.trim_ascii())
            && let Some(fact) = parse(value.trim_ascii())
        {
            self.sink.header(key, fact);
        }
    }
}

fn nanoseconds(time: &[u8]) -> Result<Option<u64>> {
    let Some((seconds, fraction)) = time.split_once_str(".") else { return Ok(None) };
    let fraction = &fraction[..fraction.len().min(9)];
    let part = |digits, zeros| text::number(digits, 10)?.checked_mul(10u64.pow(zeros));
    let sum =
        part(seconds, 9).zip(part(fraction, 9 - fraction.len() as u32)).and_then(|(a, b)| a.checked_add(b));
    sum.map(Some)
        .ok_or_else(|| Error::new("a sample's time is too large to count in nanoseconds").excerpt(time))
}
