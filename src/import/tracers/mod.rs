//! Aggregations of tracers.

use crate::error::Error;
use crate::import::{Format, Kind};

pub const BPFTRACE: Format = Format {
    name: "bpftrace",
    title: "bpftrace output",
    kind: Kind::Text,
    claims: |_| false,
    read: |_, _, _| Err(Error::new("not built yet")),
};
pub const DTRACE: Format = Format {
    name: "dtrace",
    title: "DTrace output",
    kind: Kind::Text,
    claims: |_| false,
    read: |_, _, _| Err(Error::new("not built yet")),
};
