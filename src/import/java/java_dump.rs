//! What the forms of Java's thread dumps share: the states of threads, and the text of a frame.

use crate::folded::split_closing_group;
use crate::import::support::{base_name, parse_source, split_last};
use crate::model::{Facts, Frame, FrameKind};

/// All that a dump may record.
pub const FACTS: Facts = Facts::all_of(&[Facts::THREAD_AND_IDS, Facts::STATE, Facts::SOURCE, Facts::MODULE]);

pub const STATES: &[&str] = &["NEW", "RUNNABLE", "BLOCKED", "WAITING", "TIMED_WAITING", "TERMINATED"];

/// The one of [`STATES`] that `word` is.
pub fn state(word: &[u8]) -> Option<&'static str> {
    STATES.iter().copied().find(|state| state.as_bytes() == word)
}

/// Reads `Class.method(File.java:12)`. `loader/module@version/` may stand before the class or before the file.
pub fn frame(call: &[u8]) -> Option<Frame<'_>> {
    let (method, place) = split_closing_group(call)?;
    let (origin, function) = split_origin(method);
    let (origin, place) = split_last(place, b'/').unwrap_or((origin, place));
    let module = base_name(origin);
    Some(Frame {
        function,
        source: parse_source(place),
        module: split_last(module, b'@').map_or(module, |(name, _version)| name),
        kind: if place == b"Native Method" { FrameKind::Native } else { FrameKind::Unknown },
        ..Frame::default()
    })
}

/// Splits `loader/module@version` from the method. The slash in a lambda's class comes before a number.
fn split_origin(method: &[u8]) -> (&[u8], &[u8]) {
    let ends_origin = |&at: &usize| method.get(at + 1).is_some_and(|next| !next.is_ascii_digit());
    let slash = memchr::memrchr_iter(b'/', method).find(ends_origin);
    slash.map_or((b"", method), |at| (&method[..at], &method[at + 1..]))
}
