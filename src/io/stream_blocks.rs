//! Blocks of a pipe or a decoder, which threads take turns to read.

use std::io::Read;
use std::sync::{Mutex, PoisonError};

use memchr::{memchr, memrchr};

use super::blocks::{Block, Blocks, Cut, may_cut_between};
use super::buffer::{Buffer, PAGE};
use super::input::Input;
use super::lines::MAX_LINE;
use crate::error::Result;

impl Blocks for Mutex<StreamBlocks<'_>> {
    fn next(&self, buffer: &mut Buffer) -> (u64, Result<Block>) {
        let mut stream = self.lock().unwrap_or_else(PoisonError::into_inner);
        let number = stream.next_number;
        stream.next_number += 1;
        (number, stream.read(buffer).inspect_err(|_| stream.ended = true))
    }
}

pub struct StreamBlocks<'a> {
    input: &'a mut Input,
    cut: Cut<'a>,
    /// The start of a record that the previous block could not finish.
    unfinished: Vec<u8>,
    next_number: u64,
    ended: bool,
}

impl<'a> StreamBlocks<'a> {
    pub fn new(input: &'a mut Input, cut: Cut<'a>) -> Mutex<Self> {
        Mutex::new(Self { input, cut, unfinished: Vec::new(), next_number: 0, ended: false })
    }

    fn read(&mut self, buffer: &mut Buffer) -> Result<Block> {
        if self.ended {
            return Ok(Block { range: 0..0, is_last: true });
        }
        let pace = self.input.pace();
        // The unfinished record goes just before a page boundary, where reading then starts.
        let mut end = self.unfinished.len().next_multiple_of(PAGE);
        let start = end - self.unfinished.len();
        let mut goal = end + pace.block_size;
        buffer.make_room(goal, 0);
        buffer[start..end].copy_from_slice(&self.unfinished);
        // How much of the text is known to hold no start of a record.
        let mut searched = 0;
        loop {
            let got = self.input.read(&mut buffer[end..goal])?;
            end += got;
            if got == 0 {
                self.ended = true;
                return Ok(Block { range: start..end, is_last: true });
            }
            let may_cut = end == goal || pace.live && memchr(b'\n', &buffer[end - got..end]).is_some();
            if may_cut {
                if let Some(len) = last_record_start(&buffer[start..end], searched, self.cut) {
                    buffer[start + len..end].clone_into(&mut self.unfinished);
                    return Ok(Block { range: start..start + len, is_last: false });
                }
                searched = end - start;
            }
            if end - start >= MAX_LINE {
                return Err(self.cut.too_long().at_line(1));
            }
            if end == goal {
                goal = start + (2 * (goal - start)).min(MAX_LINE);
                buffer.make_room(goal, end);
            }
        }
    }
}

/// The start of the last record in `text`, if one starts after its beginning. Lines that end within the first
/// `searched` bytes are not looked at again, which would take quadratic time on a long record.
fn last_record_start(text: &[u8], searched: usize, cut: Cut) -> Option<usize> {
    let line_start_before = |end: usize| memrchr(b'\n', &text[..end]).map(|at| at + 1);
    let mut end = line_start_before(text.len())?;
    let Cut::Between(starts_record) = cut else { return Some(end) };
    let mut start = line_start_before(end - 1)?;
    while end > searched {
        let previous_start = line_start_before(start - 1);
        let previous = &text[previous_start.unwrap_or(0)..start];
        if may_cut_between(starts_record, previous, &text[start..end]) {
            return Some(start);
        }
        end = start;
        start = previous_start?;
    }
    None
}
