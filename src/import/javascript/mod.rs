//! The profilers of browsers and of Node, whose formats many other programs write too.

pub mod cpuprofile;
pub mod firefox;
pub mod heapprofile;
pub mod safari;
pub mod trace_events;
mod v8;

use bstr::ByteSlice;

use super::support::parse_source_and_column;
use crate::folded::ANONYMOUS;
use crate::model::Source;

/// Splits `function (url:line:column)`, as JavaScript engines write it. The blank and the column may be missing.
pub fn split_script_location(location: &[u8]) -> Option<(&[u8], Source<'_>)> {
    let inside = location.strip_suffix(b")")?;
    let (function, place) = inside.split_once_str(" (").or_else(|| inside.split_once_str("("))?;
    Some((if function.is_empty() { ANONYMOUS } else { function }, parse_source_and_column(place)?))
}
