//! Holds samples until their user frames arrive.
//!
//! Under `--call-graph fp,defer`, the kernel walks a thread's user stack once, as the thread returns to user
//! space. That one chain completes all the samples that were taken since it entered the kernel.

use std::collections::{BTreeMap, BTreeSet};

use crate::import::perf::data::batch::{Batch, PlaceId, SampleFacts};
use crate::sys::hash::HashMap;

/// The most complete samples that wait behind an incomplete one, whose thread may sleep in the kernel for
/// hours. Beyond this, the oldest go on out of turn.
const MAX_HELD_BACK: usize = 1 << 16;

struct Held {
    /// Counts the samples in the order of their arrival.
    turn: u64,
    facts: SampleFacts,
    stack: Vec<PlaceId>,
}

struct Incomplete {
    cookie: u64,
    sample: Held,
}

#[derive(Default)]
pub struct Deferred {
    next_turn: u64,
    /// By thread id.
    incomplete: HashMap<i32, Vec<Incomplete>>,
    incomplete_turns: BTreeSet<u64>,
    /// By turn: complete samples that are younger than an incomplete one.
    held_back: BTreeMap<u64, Held>,
}

impl Deferred {
    /// Takes a complete sample, which goes to `batch` as soon as all older ones have.
    #[inline]
    pub fn pass(&mut self, facts: SampleFacts, stack: &[PlaceId], batch: &mut Batch) {
        if self.incomplete_turns.is_empty() {
            return batch.push(facts, stack);
        }
        let sample = self.hold(facts, stack);
        self.held_back.insert(sample.turn, sample);
        self.release(batch);
    }

    /// Takes a sample that has only its kernel frames.
    pub fn wait(&mut self, tid: i32, cookie: u64, facts: SampleFacts, stack: &[PlaceId]) {
        let sample = self.hold(facts, stack);
        self.incomplete_turns.insert(sample.turn);
        self.incomplete.entry(tid).or_default().push(Incomplete { cookie, sample });
    }

    /// Adds the user frames to a thread's samples with this cookie. The thread's samples with another cookie
    /// will never get their user frames, and end in `unknown`.
    pub fn complete(&mut self, tid: i32, cookie: u64, user: &[PlaceId], unknown: PlaceId, batch: &mut Batch) {
        for mut waiting in self.incomplete.remove(&tid).unwrap_or_default() {
            let rest = if waiting.cookie == cookie { user } else { std::slice::from_ref(&unknown) };
            waiting.sample.stack.extend_from_slice(rest);
            self.incomplete_turns.remove(&waiting.sample.turn);
            self.held_back.insert(waiting.sample.turn, waiting.sample);
        }
        self.release(batch);
    }

    /// Passes on all that is held. Incomplete samples end in `unknown`.
    pub fn give_up(&mut self, unknown: PlaceId, batch: &mut Batch) {
        for Incomplete { mut sample, .. } in self.incomplete.drain().flat_map(|(_, samples)| samples) {
            sample.stack.push(unknown);
            self.held_back.insert(sample.turn, sample);
        }
        self.incomplete_turns.clear();
        self.release(batch);
    }

    fn hold(&mut self, facts: SampleFacts, stack: &[PlaceId]) -> Held {
        self.next_turn += 1;
        Held { turn: self.next_turn, facts, stack: stack.to_vec() }
    }

    fn release(&mut self, batch: &mut Batch) {
        let first_incomplete = self.incomplete_turns.first().copied().unwrap_or(u64::MAX);
        while let Some((&turn, sample)) = self.held_back.first_key_value()
            && (turn < first_incomplete || self.held_back.len() > MAX_HELD_BACK)
        {
            batch.push(sample.facts, &sample.stack);
            self.held_back.pop_first();
        }
    }
}
