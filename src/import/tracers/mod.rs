//! Aggregations of tracers: tables whose keys hold stacks, and whose values are their weights.

mod bpftrace;
mod dtrace;
mod table;

use bstr::ByteSlice;

use super::{Format, Kind};

pub const BPFTRACE: Format = Format {
    name: "bpftrace",
    title: "bpftrace output",
    kind: Kind::Text,
    claims: bpftrace::claims,
    read: |input, options, sink| crate::import::legacy::read(input, options, sink, bpftrace::read),
    legacy: true,
    memory: crate::import::Memory::Streamed,
    ..Format::TEXT
};
pub const DTRACE: Format = Format {
    name: "dtrace",
    title: "DTrace output",
    kind: Kind::Text,
    claims: dtrace::claims,
    read: |input, options, sink| crate::import::legacy::read(input, options, sink, dtrace::read),
    legacy: true,
    memory: crate::import::Memory::Streamed,
    ..Format::TEXT
};

/// `leaf+12` and `leaf+0xc` are `leaf`.
fn without_offset(symbol: &[u8]) -> &[u8] {
    crate::folded::split_offset(symbol).0
}

/// Whether a line is the terminal's echo of Ctrl-C, or a script's request for it.
fn is_about_interrupt(line: &[u8]) -> bool {
    line == b"^C" || line.contains_str("Ctrl-C")
}
