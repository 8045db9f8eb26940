//! What each frame costs: by itself, and with all that it calls.

use std::cmp::Reverse;

use super::counts::Counter;
use super::grouping::GroupId;
use super::statistics::wilson;
use crate::model::{Id, Interner, Profile, Weight, ids};

/// A weight, and the samples behind it.
#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub weight: Weight,
    pub samples: f64,
}

impl Amount {
    #[inline]
    pub fn add(&mut self, other: Self) {
        self.weight += other.weight;
        self.samples += other.samples;
    }
}

#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// Of the stacks that end in the group.
    pub own: Amount,
    /// Of the stacks that hold it, each taken once.
    pub total: Amount,
}

/// The cost of each group, over any number of profiles.
#[derive(Default)]
pub struct Tally {
    costs: Vec<Cost>,
    /// For each group, the number of the last stack that held it; 0 if none did.
    last_stack: Vec<u64>,
    stacks: u64,
    pub whole: Amount,
    /// What shares are of: the sum of the weights without their signs.
    pub magnitude: Weight,
    /// Whether some profile had no sample counts, which leaves all `samples` without meaning.
    pub lacks_counts: bool,
}

impl Tally {
    /// Adds a column of one file's profile. `groups` is what `Groups::of` made of it.
    pub fn add(&mut self, profile: &Profile, column: usize, groups: &[GroupId]) {
        let needed = groups.iter().map(|&group| group.index() + 1).fold(self.costs.len(), usize::max);
        self.costs.resize(needed, Cost::default());
        self.last_stack.resize(needed, 0);
        let counter = Counter::of(profile, column);
        let stated = stated_totals(profile, column, groups);
        let earlier = Vec::from_iter(stated.iter().map(|(group, _)| self.costs[group.index()]));
        self.lacks_counts |= counter.is_none();
        for (frames, weights) in profile.stacks.iter() {
            let samples = counter.map_or(0.0, |counter| counter.samples(weights));
            let amount = Amount { weight: weights[column], samples };
            self.whole.add(amount);
            self.magnitude += amount.weight.magnitude();
            self.stacks += 1;
            for &frame in frames {
                let group = groups[frame.index()].index();
                if std::mem::replace(&mut self.last_stack[group], self.stacks) != self.stacks {
                    self.costs[group].total.add(amount);
                }
            }
            if let Some(&leaf) = frames.last() {
                self.costs[groups[leaf.index()].index()].own.add(amount);
            }
        }
        let whole = if stated.is_empty() { Weight::ZERO } else { profile.total(column) };
        for ((group, total), earlier) in stated.into_iter().zip(earlier) {
            let cost = &mut self.costs[group.index()];
            let own = cost.own.weight - earlier.own.weight;
            cost.total.weight = earlier.total.weight + total.min(whole).max(own);
        }
    }

    pub fn cost(&self, group: GroupId) -> Cost {
        self.costs.get(group.index()).copied().unwrap_or_default()
    }

    pub fn share(&self, amount: Amount) -> f64 {
        amount.weight.share_of(self.magnitude)
    }

    /// The 95% interval of a share. Where periods vary so much that the share of weight lies outside the
    /// interval of its samples, that is widened to take in the interval of the weight too.
    pub fn interval(&self, amount: Amount) -> (f64, f64) {
        let share = self.share(amount);
        let samples = self.whole.samples;
        let (low, high) = wilson(amount.samples, samples);
        if (low..=high).contains(&share) {
            return (low, high);
        }
        let weighted = wilson(share * samples, samples);
        (low.min(weighted.0), high.max(weighted.1))
    }

    /// The groups that some stack holds.
    pub fn groups(&self) -> impl Iterator<Item = GroupId> {
        ids(self.costs.len()).filter(|group: &GroupId| self.last_stack[group.index()] > 0)
    }

    /// Keeps the `limit` costliest of `groups`, in order; ties go by name.
    pub fn rank(&self, groups: &mut Vec<GroupId>, names: &Interner<u8, GroupId>, by_own: bool, limit: usize) {
        let key = |&group: &GroupId| {
            let cost = &self.costs[group.index()];
            (Reverse(if by_own { cost.own.weight } else { cost.total.weight }.magnitude()), names.get(group))
        };
        if limit < groups.len() {
            groups.select_nth_unstable_by_key(limit, key);
            groups.truncate(limit);
        }
        groups.sort_unstable_by_key(key);
    }
}

/// The totals that the input states, for the groups that are one function each.
fn stated_totals(profile: &Profile, column: usize, groups: &[GroupId]) -> Vec<(GroupId, Weight)> {
    let stated = profile.stated_totals.iter().filter(|_| column == profile.columns().chosen);
    let mut stated = Vec::from_iter(stated.map(|&(frame, total)| (groups[frame.index()], total)));
    stated.sort_unstable();
    stated
        .chunk_by(|a, b| a.0 == b.0)
        .filter(|same_group| same_group.len() == 1)
        .map(|alone| alone[0])
        .collect()
}
