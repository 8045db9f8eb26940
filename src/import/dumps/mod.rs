//! Stack dumps of debuggers.

use crate::error::Error;
use crate::import::{Format, Kind};

pub const GDB: Format = Format {
    name: "gdb",
    title: "gdb backtraces",
    kind: Kind::Text,
    claims: |_| false,
    read: |_, _, _| Err(Error::new("not built yet")),
};
pub const EU_STACK: Format = Format {
    name: "eu-stack",
    title: "eu-stack output",
    kind: Kind::Text,
    claims: |_| false,
    read: |_, _, _| Err(Error::new("not built yet")),
};
pub const JSTACK: Format = Format {
    name: "jstack",
    title: "a Java thread dump",
    kind: Kind::Text,
    claims: |_| false,
    read: |_, _, _| Err(Error::new("not built yet")),
};
