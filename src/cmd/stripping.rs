//! `--strip`, which `stack-edit` and `stack-diff` share.

use std::ffi::OsStr;

use crate::analysis::edit::Strip;
use crate::cli::{Flag, Value};

pub const STRIP: Flag = Flag::new(
    "strip",
    Value::Choice(
        "PART",
        &[
            "lines",
            "addresses",
            "generics",
            "annotations",
            "thread-numbers",
            "build-details",
            "closure-numbers",
        ],
    ),
    "Take a part off each name: lines, addresses, generics, annotations, thread-numbers, build-details or \
     closure-numbers. May be repeated.",
);

/// The part that a value of [`STRIP`] names.
pub fn part(value: &OsStr) -> Strip {
    match value.as_encoded_bytes() {
        b"lines" => Strip::Lines,
        b"addresses" => Strip::Addresses,
        b"generics" => Strip::Generics,
        b"annotations" => Strip::Annotations,
        b"thread-numbers" => Strip::ThreadNumbers,
        b"build-details" => Strip::BuildDetails,
        _ => Strip::ClosureNumbers,
    }
}
