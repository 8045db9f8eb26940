//! Puts records back in time order, holding two rounds of them at most.
//!
//! perf empties one processor's buffer after another, and marks each pass over them as a round.
//! Nothing that comes after a round is older than the newest record of the round before it.

use std::rc::Rc;

use super::record::{PREFIX_LEN, Record};
use super::window::{BUFFER_LEN, Buffer, Window};
use crate::error::Result;

/// Where a round is declared over although perf never said so, to keep memory bounded.
const MAX_ROUND: usize = 256 << 20;

#[derive(Clone, Copy)]
struct Waiting {
    time: u64,
    offset: u64,
    /// Its body starts at `start` in `buffers[round][buffer]`.
    start: u32,
    buffer: u16,
    round: u8,
    kind: u8,
    len: u16,
    misc: u16,
}

#[derive(Default)]
pub struct Order {
    waiting: Vec<Waiting>,
    /// The buffers in which the waiting records lie: one list for this round, and one for the last.
    buffers: [Vec<Buffer>; 2],
    /// Which of `buffers` is this round's.
    round: u8,
    newest: u64,
    newest_of_last_round: u64,
}

impl Order {
    /// Holds one of the kernel's records, which is the first unread one of `window`.
    #[inline]
    pub fn push(&mut self, time: u64, record: &Record, window: &Window) {
        let buffers = &mut self.buffers[usize::from(self.round)];
        // Packed and plain records take turns, so the buffer may be the last but one.
        let from_end = buffers.iter().rev().take(2).position(|buffer| Rc::ptr_eq(buffer, &window.buffer));
        if from_end.is_none() {
            buffers.push(window.buffer.clone());
        }
        self.waiting.push(Waiting {
            time,
            offset: record.offset,
            start: (window.unread.start + PREFIX_LEN) as u32,
            buffer: (buffers.len() - 1 - from_end.unwrap_or(0)) as u16,
            round: self.round,
            kind: record.kind as u8,
            len: record.body.len() as u16,
            misc: record.misc,
        });
        self.newest = self.newest.max(time);
    }

    pub fn is_full(&self) -> bool {
        let held = self.buffers[usize::from(self.round)].len() * BUFFER_LEN;
        held + self.waiting.len() * size_of::<Waiting>() > MAX_ROUND
    }

    /// Hands on every record that nothing still to come can precede.
    pub fn end_round(&mut self, mut deliver: impl FnMut(&Record) -> Result<()>) -> Result<()> {
        // A stable sort merges the processors' runs, and leaves equal times in file order.
        self.waiting.sort_by_key(|waiting| waiting.time);
        let due = self.waiting.partition_point(|waiting| waiting.time <= self.newest_of_last_round);
        for Waiting { offset, start, buffer, round, kind, len, misc, .. } in self.waiting.drain(..due) {
            let buffer = self.buffers[usize::from(round)][usize::from(buffer)].borrow();
            deliver(&Record {
                kind: kind.into(),
                misc,
                body: &buffer[start as usize..][..len.into()],
                offset,
            })?;
        }
        self.newest_of_last_round = self.newest;
        self.round ^= 1;
        self.buffers[usize::from(self.round)].clear();
        Ok(())
    }

    pub fn finish(&mut self, deliver: impl FnMut(&Record) -> Result<()>) -> Result<()> {
        self.newest_of_last_round = u64::MAX;
        self.end_round(deliver)
    }
}
