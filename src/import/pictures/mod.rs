//! Flame graphs that other programs drew. Each reader finds the boxes; `boxes` turns them back into stacks.

#[cfg(feature = "readers")]
mod async_profiler;
#[cfg(feature = "readers")]
mod boxes;
#[cfg(feature = "readers")]
mod direction;
#[cfg(feature = "readers")]
mod svg;

use bstr::ByteSlice;

use super::{Format, Memory};
use crate::model::Facts;

pub const SVG: Format = Format {
    name: "flamegraph-svg",
    title: "a flame graph",
    about: "flamegraph.pl, inferno, py-spy, rbspy and cargo flamegraph",
    recorded_by: "`py-spy record -o FILE -- PROGRAM`",
    measures: "the counts in its tooltips",
    provides: Facts::all_of(&[Facts::THREAD_AND_IDS, Facts::SOURCE]),
    memory: Memory::Whole,
    claims: claims_svg,
    #[cfg(feature = "readers")]
    read: |input, options, sink| svg::read(input, SVG.title, options, sink),
    ..Format::TEXT
};

pub const ASYNC_PROFILER: Format = Format {
    name: "async-profiler-html",
    title: "a flame graph of async-profiler's",
    about: "async-profiler from 2.0 on, and its converter",
    recorded_by: "`asprof -d 30 -f FILE.html PID`",
    measures: "samples, or their total under `--total`",
    provides: Facts::all_of(&[Facts::SOURCE, Facts::KIND]),
    memory: Memory::Whole,
    claims: |head| is_markup(head) && head.contains_str("<canvas") && head.contains_str("levels = Array("),
    #[cfg(feature = "readers")]
    read: |input, options, sink| async_profiler::read(input, ASYNC_PROFILER.title, options, sink),
    ..Format::TEXT
};

fn is_markup(head: &[u8]) -> bool {
    head.trim_ascii_start().starts_with(b"<")
}

/// Looks for a tooltip that ends in a percentage, with a box after it.
fn claims_svg(head: &[u8]) -> bool {
    const TOOLTIP_END: &str = "%)</title>";
    let is_before_box = |at: usize| {
        let rest = head[at + TOOLTIP_END.len()..].trim_ascii_start();
        rest.starts_with(b"<rect") || rest.starts_with(b"<a ")
    };
    is_markup(head) && head.contains_str("<svg") && head.find_iter(TOOLTIP_END).any(is_before_box)
}
