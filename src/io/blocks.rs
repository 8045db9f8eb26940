//! Cutting an input into numbered blocks of whole records, for any number of threads.

use std::io::Read;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use memchr::{memchr, memrchr};

use super::Input;
use super::buffer::{Buffer, PAGE};
use super::lines::{MAX_LINE, too_long};
use crate::error::{Error, Result};

/// Whether a record starts at the second of two adjacent lines. Both come without trailing blanks.
pub type StartsRecord<'a> = &'a (dyn Fn(&[u8], &[u8]) -> bool + Sync);

/// Where a block may end.
#[derive(Clone, Copy)]
pub enum Cut<'a> {
    AnyLine,
    Between(StartsRecord<'a>),
}

impl Cut<'_> {
    /// The start of the last record in `text`, if one starts after its beginning.
    fn last_in(self, text: &[u8]) -> Option<usize> {
        let line_start = |end: usize| memrchr(b'\n', &text[..end]).map(|at| at + 1);
        let mut end = line_start(text.len())?;
        let Self::Between(starts_record) = self else { return Some(end) };
        let mut start = line_start(end - 1)?;
        loop {
            let before = line_start(start - 1);
            let previous = &text[before.unwrap_or(0)..start];
            if starts_record(previous.trim_ascii_end(), text[start..end].trim_ascii_end()) {
                return Some(start);
            }
            (start, end) = (before?, start);
        }
    }

    pub(super) fn overrun(self) -> Error {
        too_long(if matches!(self, Self::AnyLine) { "line" } else { "line or sample" })
    }
}

/// A piece of a thread's buffer.
pub struct Block {
    pub range: Range<usize>,
    pub last: bool,
}

pub trait Blocks: Sync {
    /// Reads the next block into `buffer` and gives its number. Past the end, blocks are empty and last.
    /// The line of an error counts from the start of the block.
    fn next(&self, buffer: &mut Buffer) -> (u64, Result<Block>);
}

/// Blocks of a pipe or a decoder, which threads take turns to read.
pub struct Stream<'a> {
    input: &'a mut Input,
    cut: Cut<'a>,
    /// The start of a record that the previous block could not finish.
    rest: Vec<u8>,
    next: u64,
    ended: bool,
}

impl Blocks for Mutex<Stream<'_>> {
    fn next(&self, buffer: &mut Buffer) -> (u64, Result<Block>) {
        let mut stream = self.lock().unwrap_or_else(PoisonError::into_inner);
        stream.next += 1;
        (stream.next - 1, stream.read(buffer).inspect_err(|_| stream.ended = true))
    }
}

impl<'a> Stream<'a> {
    pub fn new(input: &'a mut Input, cut: Cut<'a>) -> Self {
        Self { input, cut, rest: Vec::new(), next: 0, ended: false }
    }

    fn read(&mut self, buffer: &mut Buffer) -> Result<Block> {
        if self.ended {
            return Ok(Block { range: 0..0, last: true });
        }
        let pace = self.input.pace();
        // The rest goes just before a page boundary, where reading then starts.
        let mut end = self.rest.len().next_multiple_of(PAGE);
        let (start, mut goal) = (end - self.rest.len(), end + pace.block_size);
        buffer.make_room(goal, 0);
        buffer[start..end].copy_from_slice(&self.rest);
        loop {
            let got = self.input.read(&mut buffer[end..goal])?;
            end += got;
            if got == 0 {
                self.ended = true;
                return Ok(Block { range: start..end, last: true });
            }
            let worth_a_look = end == goal || pace.live && memchr(b'\n', &buffer[end - got..end]).is_some();
            if worth_a_look && let Some(len) = self.cut.last_in(&buffer[start..end]) {
                buffer[start + len..end].clone_into(&mut self.rest);
                return Ok(Block { range: start..start + len, last: false });
            }
            if end - start >= MAX_LINE {
                return Err(self.cut.overrun().at_line(1));
            }
            if end == goal {
                goal = start + (2 * (goal - start)).min(MAX_LINE);
                buffer.make_room(goal, end);
            }
        }
    }
}
