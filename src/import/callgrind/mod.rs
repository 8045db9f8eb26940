//! callgrind and cachegrind.

use crate::error::Error;
use crate::import::{Format, Kind};

pub const FORMAT: Format = Format {
    name: "callgrind",
    title: "a callgrind profile",
    kind: Kind::Text,
    claims: |_| false,
    read: |_, _, _| Err(Error::new("not built yet")),
};
