//! The heap profiles of gperftools: those of `HEAPPROFILE`, and tcmalloc's own samples and growth stacks.

use super::sites::{
    ADDRESS_PROFILE, AllocationSites, Counts, GPERFTOOLS_OPENING, parse_counts, read_profiles,
};
use crate::error::{Error, Result};
use crate::import::Format;
use crate::io::{Input, Lines, Tolerance, lines};
use crate::sys::text;

pub const FORMAT: Format = Format {
    name: "gperftools-heap",
    title: "a gperftools heap profile",
    about: "gperftools' heap profiler, tcmalloc",
    recorded_by: "`HEAPPROFILE=PREFIX LD_PRELOAD=libtcmalloc.so PROGRAM`",
    claims: |head| lines(head).find(|line| !is_comment(line)).and_then(parse_header).is_some(),
    read: |input, options, sink| {
        read_profiles(input, FORMAT.title, |lines, tolerance, _| read_sites(lines, tolerance), options, sink)
    },
    ..ADDRESS_PROFILE
};

/// tcmalloc puts its warnings, such as that sampling is off, before the header.
fn is_comment(line: &[u8]) -> bool {
    line.is_empty() || line.starts_with(b"%")
}

/// The totals and sampling rate in `heap profile: 1: 2 [3: 4] @ KIND`. Go's profiles have the kind `heap/RATE`.
fn parse_header(line: &[u8]) -> Option<(Counts, u64)> {
    let (totals, rest) = parse_counts(line.strip_prefix(GPERFTOOLS_OPENING.as_bytes())?)?;
    let rate = match rest.strip_prefix(b"@")?.trim_ascii() {
        b"heapprofile" | b"growth" | b"growthz" | b"fragmentation" | b"fragmentationz" => 0,
        kind => text::number(kind.strip_prefix(b"heap_v2/").or(kind.strip_prefix(b"heapz_v2/"))?, 10)?,
    };
    Some((totals, rate))
}

pub(super) fn read_sites(lines: &mut Lines<Input>, tolerance: &mut Tolerance) -> Result<AllocationSites> {
    let mut sites = AllocationSites::default();
    while let Some((number, line)) = sites.next_line(lines, tolerance)? {
        let understood = match line {
            _ if is_comment(line) => Some(()),
            _ if std::mem::replace(&mut sites.has_header, true) => add_record(line, &mut sites),
            _ => parse_header(line).map(|header| (sites.stated, sites.rate) = header),
        };
        understood
            .ok_or_else(|| Error::new("this is no line of a heap profile").at_line(number).excerpt(line))?;
    }
    if sites.has_map && sites.falls_short() {
        tolerance.note("the stacks hold less than the header's total, since gperftools drops those that overflow its buffer");
    }
    Ok(sites)
}

/// Reads `1: 2 [3: 4] @ 0x1f 0x2e`.
fn add_record(line: &[u8], sites: &mut AllocationSites) -> Option<()> {
    let (counts, addresses) = parse_counts(line)?;
    let stack = sites.parse_stack(addresses)?;
    sites.add(stack, counts, &[]);
    Some(())
}
