//! The call tree, walked without being built.
//!
//! A node is the set of rows that share a prefix. Splitting a node's rows by their next frame gives
//! its children, so a walk costs nothing below the nodes that it declines to enter.

mod walker;

use self::walker::{Pending, Walker};
use super::{FrameId, Profile, Row};
use crate::error::Result;
use crate::io::{Pace, workers};
use crate::model::Weight;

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

/// Visits the tree depth first, parents before children. `visit` says whether to enter the branch.
pub fn walk(profile: &Profile, order: Order, mut visit: impl FnMut(&Branch) -> Result<bool>) -> Result<()> {
    let mut walker = Walker::at_root(profile, order);
    while let Some(next) = walker.pop() {
        if visit(&walker.branch(&next))? {
            walker.enter(next);
        }
    }
    Ok(())
}

/// A stretch of the walk: what the trunk gave, and then whole subtrees that are left to some thread.
struct Leg<T> {
    found: Vec<T>,
    subtrees: Vec<Pending>,
}

/// Walks on all cores. `visit` adds what it finds to a list, and `take` gets it all in the order of [`walk`].
pub fn gather<T: Clone + Send + Sync>(
    profile: &Profile,
    order: Order,
    pace: Pace,
    visit: impl Fn(&Branch, &mut Vec<T>) -> bool + Sync,
    mut take: impl FnMut(T) + Send,
) -> Result<()> {
    let (rows, least) = (profile.stacks.len(), pace.block_size / 128);
    // Several legs for each thread even out their work.
    let leg_rows = if rows <= least { rows } else { least.max(rows / (8 * pace.threads())) };
    let new_leg = || Leg { found: Vec::new(), subtrees: Vec::new() };
    let (mut trunk, mut legs, mut leg, mut load) =
        (Walker::at_root(profile, order), Vec::new(), new_leg(), 0);
    while let Some(next) = trunk.pop() {
        if load > 0 && load + next.len() > leg_rows {
            legs.push(std::mem::replace(&mut leg, new_leg()));
            load = 0;
        }
        if next.len() <= leg_rows {
            load += next.len();
            leg.subtrees.push(next);
        } else if visit(&trunk.branch(&next), &mut leg.found) {
            trunk.enter(next);
        }
    }
    legs.push(leg);
    let (trunk, visit) = (&trunk, &visit);
    let new_worker = || {
        let mut walker = Walker::new(profile, order);
        move |legs: &[Leg<T>], found: &mut Vec<T>| {
            for leg in legs {
                found.extend_from_slice(&leg.found);
                walker.take_over(trunk, &leg.subtrees);
                while let Some(next) = walker.pop() {
                    if visit(&walker.branch(&next), found) {
                        walker.enter(next);
                    }
                }
            }
        }
    };
    workers::map(&legs, 1, pace, new_worker, |found| {
        found.drain(..).for_each(&mut take);
        Ok(())
    })
}
