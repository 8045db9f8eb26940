//! The frames that nearly every stack passes through on its way to the work, such as `_start` and `main`.

use super::grouping::GroupId;
use super::top::{Cost, Tally};
use crate::model::{Id, Profile};
use crate::sys::hash::HashSet;

/// A frame of the trunk has at least this total share. It is not 1, since a few samples are taken before `main` or
/// lose their root.
const LEAST_TOTAL: f64 = 0.98;
/// A frame with this self share is worth a row of its own.
const NOTABLE_SELF: f64 = 0.01;
const SHORTEST: usize = 3;

#[derive(Default)]
pub struct Trunk {
    /// Root first.
    groups: Vec<GroupId>,
}

impl Trunk {
    /// Follows a tally to which `profile` has just been added. Only a stack tells the order of the frames.
    pub fn update(&mut self, tally: &Tally, profile: &Profile, groups: &[GroupId]) {
        let members: HashSet<GroupId> =
            groups.iter().copied().filter(|&group| is_member(tally, group)).collect();
        self.groups.retain(|&group| is_member(tally, group));
        for (frames, _) in profile.stacks.iter() {
            if self.groups.len() >= members.len() {
                break;
            }
            let mut seen = HashSet::default();
            let in_stack = frames.iter().map(|frame| groups[frame.index()]);
            let in_stack =
                Vec::from_iter(in_stack.filter(|group| members.contains(group) && seen.insert(*group)));
            if in_stack.len() > self.groups.len() {
                self.groups = in_stack;
            }
        }
    }

    /// Root first; empty if there are too few to be worth summing.
    pub fn groups(&self) -> &[GroupId] {
        if self.groups.len() < SHORTEST { &[] } else { &self.groups }
    }

    /// The sum of the frames' own costs, and the least of their totals.
    pub fn cost(&self, tally: &Tally) -> Option<Cost> {
        self.groups().iter().map(|&group| tally.cost(group)).reduce(|mut sum, cost| {
            sum.own.add(cost.own);
            if cost.total.weight < sum.total.weight {
                sum.total = cost.total;
            }
            sum
        })
    }
}

fn is_member(tally: &Tally, group: GroupId) -> bool {
    let Cost { own, total } = tally.cost(group);
    tally.share(total) >= LEAST_TOTAL && tally.share(own).abs() < NOTABLE_SELF
}
