//! One thread's way through the tree: a stack of branches, each a part of one list of rows.

use std::cmp::Reverse;
use std::ops::Range;

use super::branch::{Branch, Order};
use crate::model::{FrameId, Id, Profile, Row, Weight};

/// A branch that is yet to be visited. A node may have millions of children, so its numbers have 32 bits.
#[derive(Clone, Copy)]
pub struct Pending {
    /// What [`key_of`] makes of its frame.
    key: u32,
    depth: u32,
    /// Where its rows start and end in the walker's list.
    start: u32,
    end: u32,
    total: Weight,
    /// How many frames from the root the rows are known to have in common.
    shared: u32,
}

impl Pending {
    /// The number of its rows.
    pub fn len(&self) -> usize {
        self.rows().len()
    }

    #[inline]
    fn rows(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A frame as a key of siblings, in which 0 stands for a node's own weight.
#[inline]
fn key_of(frame: FrameId) -> u32 {
    frame.index() as u32 + 1
}

#[inline]
fn frame_of(key: u32) -> Option<FrameId> {
    (key as usize).checked_sub(1).map(FrameId::from_index)
}

/// How many of the next few frames from `depth` on all the stacks have in common.
fn common_frames(leader: &[FrameId], others: &[&[FrameId]], depth: usize) -> usize {
    // The last stack may have nothing in common, so the work spent on the others must be bounded.
    const MAX_LOOKAHEAD: usize = 16;
    let mut common = &leader[depth..leader.len().min(depth + MAX_LOOKAHEAD)];
    for frames in others {
        common = &common[..common.iter().zip(&frames[depth..]).take_while(|(a, b)| a == b).count()];
        if common.is_empty() {
            break;
        }
    }
    common.len()
}

pub struct Walker<'a> {
    profile: &'a Profile,
    order: Order,
    rows: Vec<Row>,
    /// The frames of each of `rows`, which saves a cache miss for every row at every depth.
    stacks: Vec<&'a [FrameId]>,
    keys: Vec<u32>,
    pending: Vec<Pending>,
    /// By key, the index in `pending` of the last sibling with that key. Entries are never cleared, so a reader
    /// must check that the sibling there still has the key.
    sibling_of_key: Vec<u32>,
    /// The rows being split, while they move to their siblings.
    placed: Vec<Row>,
}

impl<'a> Walker<'a> {
    /// A walker with nothing to visit.
    pub fn new(profile: &'a Profile, order: Order) -> Self {
        Self {
            profile,
            order,
            rows: Vec::new(),
            stacks: Vec::new(),
            keys: Vec::new(),
            pending: Vec::new(),
            sibling_of_key: vec![0; profile.catalog.frame_count() + 1],
            placed: Vec::new(),
        }
    }

    /// A walker that is about to visit the root frames.
    pub fn at_root(profile: &'a Profile, order: Order) -> Self {
        let stacks = profile.stacks.iter().map(|(frames, _)| frames).collect();
        let mut walker = Self { rows: profile.rows().collect(), stacks, ..Self::new(profile, order) };
        walker.split(0..walker.rows.len(), 0, profile.total(profile.columns().chosen), 0);
        walker
    }

    /// Copies and queues `branches`, which were popped from `other` and not entered. Nothing may be pending.
    pub fn take_over(&mut self, other: &Self, branches: &[Pending]) {
        self.rows.clear();
        self.stacks.clear();
        for branch in branches.iter().rev() {
            let start = self.rows.len() as u32;
            self.rows.extend_from_slice(&other.rows[branch.rows()]);
            self.stacks.extend_from_slice(&other.stacks[branch.rows()]);
            self.pending.push(Pending { start, end: self.rows.len() as u32, ..*branch });
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Pending> {
        self.pending.pop()
    }

    #[inline]
    pub fn branch(&self, pending: &Pending) -> Branch<'_> {
        Branch {
            profile: self.profile,
            frame: frame_of(pending.key),
            depth: pending.depth as usize,
            rows: &self.rows[pending.rows()],
            total: pending.total,
        }
    }

    /// Gives back the memory of the branches that have been taken.
    pub fn shrink(&mut self) {
        self.pending.shrink_to_fit();
    }

    /// Makes the branch's children the next to be visited.
    #[inline]
    pub fn enter(&mut self, pending: Pending) {
        if pending.key > 0 {
            self.split(pending.rows(), pending.depth as usize + 1, pending.total, pending.shared as usize);
        }
    }

    /// Groups `rows` by their frame at `depth`, and queues the groups with the first on top.
    fn split(&mut self, rows: Range<usize>, depth: usize, total: Weight, mut shared: usize) {
        let Some((&leader, others)) = self.stacks[rows.clone()].split_first() else { return };
        if shared <= depth {
            // One pass finds a whole run of levels without a choice, each of which would read every row.
            shared = depth + common_frames(leader, others, depth);
        }
        if depth < shared {
            return self.pending.push(Pending {
                key: key_of(leader[depth]),
                depth: depth as u32,
                start: rows.start as u32,
                end: rows.end as u32,
                total,
                shared: shared as u32,
            });
        }
        // A loop of nothing but loads lets the processor wait for many of them at once.
        self.keys.clear();
        self.keys.extend(
            self.stacks[rows.clone()]
                .iter()
                .map(|frames| frames.get(depth).map_or(0, |&frame| key_of(frame))),
        );
        let first = self.pending.len();
        self.count_siblings(depth as u32);
        self.place_rows(rows, first);
        self.weigh_siblings(first, total);
        self.sort_siblings(first);
    }

    /// Queues a sibling for each distinct entry of `keys`, with its number of rows in `end`. Each entry of `keys`
    /// becomes the index of its sibling, counted from the first one queued here.
    fn count_siblings(&mut self, depth: u32) {
        let first = self.pending.len();
        for key in &mut self.keys {
            let mut known = self.sibling_of_key[*key as usize] as usize;
            let oldest = if self.order == Order::Input { self.pending.len().saturating_sub(1) } else { 0 };
            if known < first.max(oldest) || self.pending.get(known).is_none_or(|sibling| sibling.key != *key)
            {
                known = self.pending.len();
                self.sibling_of_key[*key as usize] = known as u32;
                self.pending.push(Pending {
                    key: *key,
                    depth,
                    start: 0,
                    end: 0,
                    total: Weight::ZERO,
                    shared: 0,
                });
            }
            self.pending[known].end += 1;
            *key = (known - first) as u32;
        }
    }

    /// Gives each sibling its part of `rows`.
    fn place_rows(&mut self, rows: Range<usize>, first: usize) {
        let siblings = &mut self.pending[first..];
        let mut start = rows.start as u32;
        for sibling in siblings.iter_mut() {
            let count = sibling.end;
            sibling.start = start;
            sibling.end = start;
            start += count;
        }
        self.rows[rows].clone_into(&mut self.placed);
        for (&row, &sibling) in self.placed.iter().zip(&self.keys) {
            let end = &mut siblings[sibling as usize].end;
            self.rows[*end as usize] = row;
            self.stacks[*end as usize] = self.profile.stacks.frames(row);
            *end += 1;
        }
    }

    /// The sibling with the most rows, often nearly all, gets what the others leave of `total`.
    fn weigh_siblings(&mut self, first: usize, mut total: Weight) {
        let siblings = &mut self.pending[first..];
        let largest = (0..siblings.len()).max_by_key(|&at| siblings[at].len()).unwrap_or(0);
        for (_, sibling) in siblings.iter_mut().enumerate().filter(|&(at, _)| at != largest) {
            sibling.total = self.rows[sibling.rows()].iter().map(|&row| self.profile.weight(row)).sum();
            total = total.minus(sibling.total);
        }
        siblings[largest].total = total;
    }

    fn sort_siblings(&mut self, first: usize) {
        let profile = self.profile;
        let siblings = &mut self.pending[first..];
        let name = |sibling: &Pending| frame_of(sibling.key).map(|frame| profile.catalog.name(frame));
        match self.order {
            Order::Time | Order::Input => {}
            Order::Heavy => siblings.sort_unstable_by_key(|sibling| (Reverse(sibling.total), sibling.start)),
            Order::HeavyByName => {
                siblings.sort_unstable_by(|a, b| b.total.cmp(&a.total).then_with(|| name(a).cmp(&name(b))))
            }
            Order::Alnum => siblings.sort_unstable_by_key(name),
        }
        siblings.reverse();
    }
}
