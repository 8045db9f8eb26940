//! Holes: stretches of zero bytes, which a crash leaves in place of text that never reached the disk.
//!
//! A hole swallows line ends, so the text around it reads as one line, often a valid one.

use bstr::ByteSlice;

use super::lines::lines;
use super::report::Report;
use crate::error::{Error, Result};

/// No profiler prints so many in a row.
const ZEROS: [u8; 16] = [0; 16];

/// Stands for a line that has a hole. It holds only a form feed, so it is empty once its blanks are trimmed, yet a
/// parser that cares can tell it from a line that was empty.
pub const LOST_LINE: &[u8] = b"\x0c\n";

/// What a reader does about a line that has a hole.
#[derive(Clone, Copy, PartialEq)]
pub enum OnHole {
    Fail,
    /// Warn, and read the line as an empty one.
    Skip,
    /// Warn, and read the line as it is. This is for folded text, where a name may hold any byte.
    Keep,
}

impl OnHole {
    /// The choice for a profiler's text.
    pub fn unless_lenient(lenient: bool) -> Self {
        if lenient { Self::Skip } else { Self::Fail }
    }

    /// Fails on a hole in this line of `file`, or warns of it.
    pub fn tell(self, file: &str, line: u64, report: &Report) -> Result<()> {
        let error =
            Error::new("the text is damaged: part of it is overwritten with zero bytes").at_line(line);
        if self == Self::Fail {
            return Err(error.hint("--lenient takes what is there"));
        }
        report.note(error.in_file(file).brief());
        Ok(())
    }
}

#[inline]
pub fn has_hole(text: &[u8]) -> bool {
    // The search for one byte is much quicker to start, and nearly always settles it.
    text.len() >= ZEROS.len() && text.find_byte(0).is_some() && text.contains_str(ZEROS)
}

/// The number of the first line that has a hole, from 1.
pub(super) fn first_line_with_hole(text: &[u8]) -> Option<u64> {
    lines(text).position(has_hole).map(|index| index as u64 + 1)
}

/// A copy of `text` in which each line that has a hole is [`LOST_LINE`].
pub(super) fn without_holes(text: &[u8]) -> Vec<u8> {
    bstr::concat(text.lines_with_terminator().map(|line| if has_hole(line) { LOST_LINE } else { line }))
}
