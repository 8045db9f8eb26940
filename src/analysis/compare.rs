//! Which functions changed between two sets of runs, and whether by more than noise.

use ahash::AHashMap;

use super::grouping::{GroupId, Groups};
use super::statistics::{Moments, holm, two_proportions, welch};
use super::top::Tally;
use crate::model::{Id, Profile, Weight, ids};

/// With this many runs on each side, their spread is known well enough to test against.
const MANY_RUNS: usize = 3;
const WELCH_ALPHA: f64 = 0.05;
/// With many runs, a change must also be this part of the share before.
const MIN_RELATIVE_CHANGE: f64 = 0.1;
/// Lets a change of exactly the minimum count, though neither is exact as a float.
const SLACK: f64 = 1e-12;

/// The runs before, or those after.
#[derive(Default)]
pub struct Side {
    pub tally: Tally,
    pub runs: usize,
    /// For each group, its self share in each run.
    shares: Vec<Moments>,
    /// The self weight of a group under each direct caller.
    calls: AHashMap<(GroupId, Option<GroupId>), Weight>,
}

impl Side {
    /// Adds a column of one file as a run. False if it has no weight, and so no shares.
    pub fn add_run(&mut self, profile: &Profile, column: usize, groups: &mut Groups) -> bool {
        let whole = profile.total(column);
        if whole == Weight::ZERO {
            return false;
        }
        let (group_of, mut own) = (groups.of(profile), AHashMap::<GroupId, Weight>::new());
        self.tally.add(profile, column, &group_of);
        self.runs += 1;
        for (frames, weights) in profile.stacks.iter() {
            let mut upwards = frames.iter().rev().map(|&frame| group_of[frame.index()]);
            let Some(leaf) = upwards.next() else { continue };
            *own.entry(leaf).or_default() += weights[column];
            *self.calls.entry((leaf, upwards.find(|&caller| caller != leaf))).or_default() += weights[column];
        }
        self.shares.resize(groups.names.len(), Moments::default());
        for (group, weight) in own {
            self.shares[group.index()].add(weight.share_of(whole));
        }
        true
    }

    /// The total weight of an average run.
    pub fn mean_total(&self) -> f64 {
        self.tally.whole.weight.to_f64() / self.runs.max(1) as f64
    }

    pub fn own_share(&self, group: GroupId) -> f64 {
        self.tally.share(self.tally.cost(group).own)
    }

    pub fn total_share(&self, group: GroupId) -> f64 {
        self.tally.share(self.tally.cost(group).total)
    }

    fn holds(&self, group: GroupId) -> bool {
        self.tally.cost(group).total.weight > Weight::ZERO
    }

    fn hits(&self, group: GroupId) -> (f64, f64) {
        (self.tally.cost(group).own.samples, self.tally.whole.samples)
    }

    fn spread(&self, group: GroupId) -> (Moments, usize) {
        (self.shares.get(group.index()).copied().unwrap_or_default(), self.runs)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Up,
    Down,
    New,
    Gone,
    Same,
}

impl Verdict {
    pub fn is_rise(self) -> bool {
        matches!(self, Self::Up | Self::New)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Up => "up",
            Self::Down => "down",
            Self::New => "new",
            Self::Gone => "gone",
            Self::Same => "same",
        }
    }
}

pub struct Change {
    pub group: GroupId,
    /// Of the self share.
    pub change: f64,
    /// Of the z-test, after Holm's correction; 1 without counts.
    pub p_value: f64,
    pub verdict: Verdict,
}

/// A function's self share under one of its callers.
pub struct Route {
    /// `None` where the function is the root.
    pub caller: Option<GroupId>,
    pub before: f64,
    pub after: f64,
}

pub struct Comparison {
    pub groups: Groups,
    pub before: Side,
    pub after: Side,
}

impl Comparison {
    pub fn has_counts(&self) -> bool {
        !self.before.tally.lacks_counts && !self.after.tally.lacks_counts
    }

    pub fn has_many_runs(&self) -> bool {
        self.before.runs.min(self.after.runs) >= MANY_RUNS
    }

    /// How much an average run grew, as a fraction; `None` if there is nothing before.
    pub fn growth(&self) -> Option<f64> {
        let (before, after) = (self.before.mean_total(), self.after.mean_total());
        (before > 0.0).then(|| (after - before) / before)
    }

    pub fn grew_beyond(&self, limit: f64) -> bool {
        self.growth().is_some_and(|growth| growth > limit + SLACK)
    }

    /// A verdict on every function: real changes first, and the largest first.
    pub fn judge(&self, alpha: f64, min_change: Option<f64>) -> Vec<Change> {
        let Self { groups, before, after } = self;
        let min_change = min_change.unwrap_or(if self.has_many_runs() { 0.005 } else { 0.01 });
        let judge = |(group, p_value): (GroupId, f64)| {
            let change = after.own_share(group) - before.own_share(group);
            let is_real = change.abs() > SLACK
                && change.abs() + SLACK >= min_change
                && (!self.has_counts() || p_value < alpha && self.counts_agree(group, change))
                && (!self.has_many_runs() || self.exceeds_spread(group, change));
            let verdict = match (before.holds(group), after.holds(group)) {
                _ if !is_real || before.runs == 0 || after.runs == 0 => Verdict::Same,
                (false, _) => Verdict::New,
                (_, false) => Verdict::Gone,
                _ if change > 0.0 => Verdict::Up,
                _ => Verdict::Down,
            };
            Change { group, change, p_value, verdict }
        };
        let mut changes: Vec<Change> = self.p_values().into_iter().map(judge).collect();
        changes.sort_unstable_by_key(|row| {
            (row.verdict == Verdict::Same, largest_first(row.change.abs()), groups.names.get(row.group))
        });
        changes
    }

    /// Only a function with samples of its own is tested, and so adds to the correction.
    fn p_values(&self) -> Vec<(GroupId, f64)> {
        let Self { groups, before, after } = self;
        let present =
            ids::<GroupId>(groups.names.len()).filter(|&group| before.holds(group) || after.holds(group));
        let (tested, others): (Vec<_>, Vec<_>) =
            present.partition(|&group| self.has_counts() && before.hits(group).0 + after.hits(group).0 > 0.0);
        let raw: Vec<f64> =
            tested.iter().map(|&group| two_proportions(before.hits(group), after.hits(group))).collect();
        tested.into_iter().zip(holm(&raw)).chain(others.into_iter().map(|group| (group, 1.0))).collect()
    }

    /// Where periods vary, samples that fell are no evidence for a weight that rose.
    fn counts_agree(&self, group: GroupId, change: f64) -> bool {
        let ((before, of_before), (after, of_after)) = (self.before.hits(group), self.after.hits(group));
        (after * of_before > before * of_after) == (change > 0.0)
    }

    fn exceeds_spread(&self, group: GroupId, change: f64) -> bool {
        change.abs() + SLACK >= MIN_RELATIVE_CHANGE * self.before.own_share(group)
            && welch(self.before.spread(group), self.after.spread(group)) < WELCH_ALPHA
    }

    /// The direct callers under which a function's self share rose, the largest rise first.
    pub fn routes(&self, group: GroupId) -> Vec<Route> {
        let share = |side: &Side, call| {
            side.calls.get(call).map_or(0.0, |weight: &Weight| weight.share_of(side.tally.whole.weight))
        };
        let calls = self.after.calls.keys().filter(|call| call.0 == group);
        let routes = calls.map(|call| Route {
            caller: call.1,
            before: share(&self.before, call),
            after: share(&self.after, call),
        });
        let mut routes: Vec<Route> = routes.filter(|route| route.after > route.before).collect();
        routes.sort_unstable_by_key(|route| {
            (
                largest_first(route.after - route.before),
                route.caller.map(|caller| self.groups.names.get(caller)),
            )
        });
        routes
    }
}

/// A sort key on which changes that differ only by rounding tie.
fn largest_first(change: f64) -> i64 {
    -(change / SLACK).round() as i64
}
