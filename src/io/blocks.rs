//! What it means to cut an input into numbered blocks of whole records, for any number of threads.

use std::ops::Range;

use super::buffer::Buffer;
use super::lines::{has_hole, too_long};
use crate::error::{Error, Result};

/// Whether a record starts at the second of two adjacent lines. Both come without trailing blanks.
pub type StartsRecord<'a> = &'a (dyn Fn(&[u8], &[u8]) -> bool + Sync);

/// Where a block may end.
#[derive(Clone, Copy)]
pub enum Cut<'a> {
    /// After any line.
    AnyLine,
    /// Only between records of several lines.
    Between(StartsRecord<'a>),
}

impl Cut<'_> {
    /// The error for text that runs past the limit without a place to cut.
    pub(super) fn too_long(self) -> Error {
        too_long(match self {
            Self::AnyLine => "line",
            Self::Between(_) => "line or sample",
        })
    }
}

/// Whether a block of records may end between two adjacent lines.
pub(super) fn may_cut_between(starts_record: StartsRecord, previous: &[u8], line: &[u8]) -> bool {
    // A parser gets a line with a hole as an empty one, so what is left of it says nothing.
    starts_record(previous.trim_ascii_end(), line.trim_ascii_end()) && !has_hole(previous) && !has_hole(line)
}

/// One unit of work.
pub struct Block {
    /// Where it lies in the thread's buffer.
    pub range: Range<usize>,
    pub is_last: bool,
}

/// A supply of blocks that threads share.
pub trait Blocks: Sync {
    /// Reads the next block into `buffer` and gives its number, from 0. Past the end, blocks are empty and
    /// last. The line of an error counts from the start of the block.
    fn next(&self, buffer: &mut Buffer) -> (u64, Result<Block>);
}
