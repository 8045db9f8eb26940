//! What each frame costs: by itself, and with all that it calls.

use std::cmp::Reverse;

use super::counts::Counter;
use super::statistics::wilson;
use crate::model::frame::Located;
use crate::model::{FrameId, Interner, Profile, Weight};

/// Which frames count as one. A frame without a source line is always a group of its own.
#[derive(Clone, Copy, PartialEq)]
pub enum Grouping {
    Frame,
    Function,
    /// Named `file:line`.
    Line,
    File,
}

impl Grouping {
    /// Appends the name of a frame's group, and says whether it came from the frame's source line.
    pub fn push_name(self, frame: &[u8], out: &mut Vec<u8>) -> bool {
        let located = if self == Self::Frame { None } else { Located::parse(frame) };
        match (self, located) {
            (Self::Function, Some(at)) => out.extend([at.function, at.mark].into_iter().flatten()),
            (Self::File, Some(at)) => out.extend_from_slice(at.file),
            (Self::Line, Some(at)) => out.extend(at.file.iter().chain(format!(":{}", at.line).as_bytes())),
            _ => out.extend_from_slice(frame),
        }
        located.is_some()
    }
}

/// The groups of the frames of any number of profiles.
pub struct Groups {
    grouping: Grouping,
    pub names: Interner<u8>,
    /// For each group, whether its name came from a source line.
    pub located: Vec<bool>,
}

impl Groups {
    pub fn new(grouping: Grouping) -> Self {
        Self { grouping, names: Interner::default(), located: Vec::new() }
    }

    /// The group of each of the profile's frames.
    pub fn of(&mut self, profile: &Profile) -> Vec<FrameId> {
        let mut name = Vec::new();
        let group_of = |frame| {
            name.clear();
            let located = self.grouping.push_name(frame, &mut name);
            let group = self.names.intern(&name);
            self.located.resize(self.names.len(), false);
            self.located[group as usize] |= located;
            group
        };
        profile.names.iter().map(group_of).collect()
    }
}

/// A weight, and the samples behind it.
#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub weight: Weight,
    pub samples: f64,
}

impl Amount {
    #[inline]
    fn add(&mut self, other: Self) {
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
    /// Whether some profile had no sample counts, which leaves all `samples` without meaning.
    pub lacks_counts: bool,
}

impl Tally {
    /// Adds a column of one file's profile. `groups` is what [`Groups::of`] made of it.
    pub fn add(&mut self, profile: &Profile, column: usize, groups: &[FrameId]) {
        let needed = groups.iter().map(|&group| group as usize + 1).fold(self.costs.len(), usize::max);
        self.costs.resize(needed, Cost::default());
        self.last_stack.resize(needed, 0);
        let counter = Counter::of(profile, column);
        self.lacks_counts |= counter.is_none();
        for (frames, weights) in profile.stacks.iter() {
            let samples = counter.map_or(0.0, |counter| counter.samples(weights));
            let amount = Amount { weight: weights[column], samples };
            self.whole.add(amount);
            self.stacks += 1;
            for &frame in frames {
                let group = groups[frame as usize] as usize;
                if std::mem::replace(&mut self.last_stack[group], self.stacks) != self.stacks {
                    self.costs[group].total.add(amount);
                }
            }
            if let Some(&leaf) = frames.last() {
                self.costs[groups[leaf as usize] as usize].own.add(amount);
            }
        }
    }

    pub fn cost(&self, group: FrameId) -> Cost {
        self.costs.get(group as usize).copied().unwrap_or_default()
    }

    pub fn share(&self, amount: Amount) -> f64 {
        amount.weight.share_of(self.whole.weight)
    }

    /// The 95% interval of a share. Where periods vary so much that the share of weight lies outside the
    /// interval of its samples, that is widened to take in the interval of the weight too.
    pub fn interval(&self, amount: Amount) -> (f64, f64) {
        let (share, samples) = (self.share(amount), self.whole.samples);
        let (low, high) = wilson(amount.samples, samples);
        if (low..=high).contains(&share) {
            return (low, high);
        }
        let weighted = wilson(share * samples, samples);
        (low.min(weighted.0), high.max(weighted.1))
    }

    /// The groups that some stack holds.
    pub fn groups(&self) -> impl Iterator<Item = FrameId> {
        (0..self.costs.len() as FrameId).filter(|&group| self.last_stack[group as usize] > 0)
    }

    /// Keeps the `limit` costliest of `groups`, in order; ties go by name.
    pub fn rank(&self, groups: &mut Vec<FrameId>, names: &Interner<u8>, by_own: bool, limit: usize) {
        let key = |&group: &FrameId| {
            let cost = &self.costs[group as usize];
            (Reverse(if by_own { cost.own.weight } else { cost.total.weight }), names.get(group))
        };
        if limit < groups.len() {
            groups.select_nth_unstable_by_key(limit, key);
            groups.truncate(limit);
        }
        groups.sort_unstable_by_key(key);
    }
}
