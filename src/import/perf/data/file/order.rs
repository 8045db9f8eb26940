//! Puts records back in time order, holding two rounds of them at most.
//!
//! perf empties one processor's buffer after another, and marks each pass over them as a round.
//! Nothing that comes after a round is older than the newest record of the round before it.

use super::record::Record;
use crate::error::Result;

/// Where a round is declared over although perf never said so, to keep memory bounded.
const MAX_ROUND: usize = 256 << 20;

#[derive(Clone, Copy)]
struct Waiting {
    time: u64,
    offset: u64,
    /// Where its body starts in `bodies[round]`.
    start: u32,
    kind: u32,
    len: u16,
    misc: u16,
    round: u8,
}

#[derive(Default)]
pub struct Order {
    waiting: Vec<Waiting>,
    /// The bodies of this round's records and of the last's.
    bodies: [Vec<u8>; 2],
    /// Which of `bodies` is this round's.
    round: u8,
    newest: u64,
    newest_of_last_round: u64,
}

impl Order {
    pub fn push(&mut self, time: u64, record: &Record) {
        let bodies = &mut self.bodies[usize::from(self.round)];
        let start = bodies.len() as u32;
        let len = record.body.len() as u16;
        let Record { kind, misc, offset, .. } = *record;
        self.waiting.push(Waiting { time, offset, start, kind, len, misc, round: self.round });
        bodies.extend_from_slice(record.body);
        self.newest = self.newest.max(time);
    }

    pub fn is_full(&self) -> bool {
        self.bodies[usize::from(self.round)].len() + self.waiting.len() * size_of::<Waiting>() > MAX_ROUND
    }

    /// Hands on every record that nothing still to come can precede.
    pub fn end_round(&mut self, mut deliver: impl FnMut(&Record) -> Result<()>) -> Result<()> {
        // A stable sort merges the processors' runs, and leaves equal times in file order.
        self.waiting.sort_by_key(|waiting| waiting.time);
        let due = self.waiting.partition_point(|waiting| waiting.time <= self.newest_of_last_round);
        for Waiting { offset, start, kind, len, misc, round, .. } in self.waiting.drain(..due) {
            let body = &self.bodies[usize::from(round)][start as usize..][..len.into()];
            deliver(&Record { kind, misc, body, offset })?;
        }
        self.newest_of_last_round = self.newest;
        self.round ^= 1;
        self.bodies[usize::from(self.round)].clear();
        Ok(())
    }

    pub fn finish(&mut self, deliver: impl FnMut(&Record) -> Result<()>) -> Result<()> {
        self.newest_of_last_round = u64::MAX;
        self.end_round(deliver)
    }
}
