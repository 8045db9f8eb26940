//! The call tree, walked without being built.
//!
//! A node is the set of rows that share a prefix. Splitting a node's rows by their next frame gives
//! its children, so a walk costs nothing below the nodes that it declines to enter.

use std::cmp::Reverse;
use std::ops::Range;

use super::{FrameId, Profile, Row};
use crate::error::Result;
use crate::folded::Weight;

/// The order of siblings. A node's own weight is one more sibling among its children.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    /// By first appearance.
    Time,
    /// Heaviest first, then by first appearance.
    Heavy,
    /// Heaviest first, then by name.
    HeavyByName,
    /// By name, bytewise; own weight first.
    Alnum,
    /// As the rows stand, joining only neighbours: a flame chart.
    Input,
}

/// A node of the tree, or its parent's own weight.
pub struct Branch<'a> {
    profile: &'a Profile,
    /// `None` for the rows that end at the parent.
    pub frame: Option<FrameId>,
    /// How many frames lie above; 0 for a root frame.
    pub depth: usize,
    /// The rows that pass through, in input order.
    pub rows: &'a [Row],
    /// Their weight in the chosen column.
    pub total: Weight,
}

impl Branch<'_> {
    pub fn total_in(&self, column: usize) -> Weight {
        self.rows.iter().map(|&row| self.profile.stacks.weights(row)[column]).sum()
    }

    /// The weight of the rows that end here.
    pub fn own_in(&self, column: usize) -> Weight {
        let stacks = &self.profile.stacks;
        let ending = self.rows.iter().filter(|&&row| stacks.frames(row).len() <= self.depth + 1);
        ending.map(|&row| stacks.weights(row)[column]).sum()
    }
}

/// A branch that is yet to be visited.
struct Pending {
    /// The frame's id plus one; 0 for own weight.
    key: u32,
    depth: usize,
    rows: Range<usize>,
    total: Weight,
    /// How many frames from the root the rows are known to have in common.
    shared: usize,
}

/// Visits the tree depth first, parents before children. `visit` says whether to enter the branch.
pub fn walk(profile: &Profile, order: Order, mut visit: impl FnMut(&Branch) -> Result<bool>) -> Result<()> {
    let mut walker = Walker {
        profile,
        order,
        rows: profile.rows().collect(),
        stacks: profile.stacks.iter().map(|(frames, _)| frames).collect(),
        keys: Vec::new(),
        pending: Vec::new(),
        sibling_of_key: vec![usize::MAX; profile.names.len() + 1],
        placed: Vec::new(),
    };
    walker.split(0..walker.rows.len(), 0, profile.total(profile.columns().chosen), 0);
    while let Some(Pending { key, depth, rows, total, shared }) = walker.pending.pop() {
        let branch =
            Branch { profile, frame: key.checked_sub(1), depth, rows: &walker.rows[rows.clone()], total };
        if visit(&branch)? && key > 0 {
            walker.split(rows, depth + 1, total, shared);
        }
    }
    Ok(())
}

/// How many of the next few frames from `depth` on all the stacks have in common.
fn common_frames(leader: &[FrameId], others: &[&[FrameId]], depth: usize) -> usize {
    // The last stack may have nothing in common, so the work spent on the others must be bounded.
    const MOST: usize = 16;
    let mut common = &leader[depth..leader.len().min(depth + MOST)];
    for frames in others {
        common = &common[..common.iter().zip(&frames[depth..]).take_while(|(a, b)| a == b).count()];
        if common.is_empty() {
            break;
        }
    }
    common.len()
}

struct Walker<'a> {
    profile: &'a Profile,
    order: Order,
    rows: Vec<Row>,
    /// The frames of each of `rows`, which saves a cache miss for every row at every depth.
    stacks: Vec<&'a [FrameId]>,
    keys: Vec<u32>,
    pending: Vec<Pending>,
    /// Where in `pending` a key was last put; stale unless that sibling has the key.
    sibling_of_key: Vec<usize>,
    /// The rows being split, while they move to their siblings.
    placed: Vec<(Row, &'a [FrameId])>,
}

impl Walker<'_> {
    /// Groups `rows` by their frame at `depth`, and queues the groups with the first on top.
    fn split(&mut self, rows: Range<usize>, depth: usize, total: Weight, mut shared: usize) {
        let Some((&leader, others)) = self.stacks[rows.clone()].split_first() else { return };
        if shared <= depth {
            // One pass finds a whole run of levels without a choice, each of which would read every row.
            shared = depth + common_frames(leader, others, depth);
        }
        if depth < shared {
            return self.pending.push(Pending { key: leader[depth] + 1, depth, rows, total, shared });
        }
        // A loop of nothing but loads lets the processor wait for many of them at once.
        self.keys.clear();
        self.keys.extend(
            self.stacks[rows.clone()].iter().map(|frames| frames.get(depth).map_or(0, |frame| frame + 1)),
        );
        let first = self.pending.len();
        self.count_siblings(depth);
        self.place_rows(rows, first);
        self.weigh_siblings(first, total);
        self.sort_siblings(first);
    }

    /// Queues a sibling for each key, with its number of rows, and turns each key into its sibling.
    fn count_siblings(&mut self, depth: usize) {
        let first = self.pending.len();
        for key in &mut self.keys {
            let known = &mut self.sibling_of_key[*key as usize];
            let oldest = if self.order == Order::Input { self.pending.len().saturating_sub(1) } else { 0 };
            if *known < first.max(oldest)
                || self.pending.get(*known).is_none_or(|sibling| sibling.key != *key)
            {
                *known = self.pending.len();
                self.pending.push(Pending { key: *key, depth, rows: 0..0, total: Weight::ZERO, shared: 0 });
            }
            self.pending[*known].rows.end += 1;
            *key = (*known - first) as u32;
        }
    }

    /// Gives each sibling its stretch of `rows`.
    fn place_rows(&mut self, rows: Range<usize>, first: usize) {
        let (siblings, mut start) = (&mut self.pending[first..], rows.start);
        for sibling in siblings.iter_mut() {
            let len = std::mem::replace(&mut sibling.rows, start..start).len();
            start += len;
        }
        self.placed.clear();
        self.placed.extend(rows.map(|at| (self.rows[at], self.stacks[at])));
        for (&(row, frames), &sibling) in self.placed.iter().zip(&self.keys) {
            let end = &mut siblings[sibling as usize].rows.end;
            (self.rows[*end], self.stacks[*end]) = (row, frames);
            *end += 1;
        }
    }

    /// The sibling with the most rows, often nearly all, gets what the others leave of `total`.
    fn weigh_siblings(&mut self, first: usize, mut total: Weight) {
        let siblings = &mut self.pending[first..];
        let largest = (0..siblings.len()).max_by_key(|&at| siblings[at].rows.len()).unwrap_or(0);
        for (_, sibling) in siblings.iter_mut().enumerate().filter(|&(at, _)| at != largest) {
            sibling.total = self.rows[sibling.rows.clone()].iter().map(|&row| self.profile.weight(row)).sum();
            total = total - sibling.total;
        }
        siblings[largest].total = total;
    }

    fn sort_siblings(&mut self, first: usize) {
        let profile = self.profile;
        let siblings = &mut self.pending[first..];
        let name = |sibling: &Pending| sibling.key.checked_sub(1).map(|frame| profile.names.get(frame));
        match self.order {
            Order::Time | Order::Input => {}
            Order::Heavy => {
                siblings.sort_unstable_by_key(|sibling| (Reverse(sibling.total), sibling.rows.start))
            }
            Order::HeavyByName => {
                siblings.sort_unstable_by(|a, b| b.total.cmp(&a.total).then_with(|| name(a).cmp(&name(b))))
            }
            Order::Alnum => siblings.sort_unstable_by_key(name),
        }
        siblings.reverse();
    }
}
