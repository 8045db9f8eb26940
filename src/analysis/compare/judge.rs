//! Whether a change is real: beyond noise, allowing for the number of tests, and large enough to matter.

use super::comparison::{Detectable, Finding, Verdict};
use super::functions::FunctionId;
use super::noise::{Noise, Spread};
use super::pooled::{Cost, Pooled};
use super::sides::{ByReach, BySide, Reach};
use crate::analysis::statistics::{bisect, critical_value, two_sided_p};
use crate::model::{Id, Weight};
use crate::sys::hash::HashSet;

/// A change must be this part of the cost before. Rebuilding a program shifts its code, and with it each
/// function's cost by some percent, in every run alike.
const MIN_RELATIVE_CHANGE: f64 = 0.1;
/// Lets a change of exactly the minimum count, though neither is exact as a float.
pub const SLACK: f64 = 1e-9;
/// A function with fewer samples than this is not tested.
const LEAST_SAMPLES: f64 = 8.0;
/// A change that is so many standard deviations beyond the threshold is seen four times in five.
pub const POWER_DEVIATIONS: f64 = 0.84;
/// The search for the least detectable rise ends at this multiple of the total.
const LARGEST_RISE: f64 = 10.0;

pub struct Judge<'a> {
    pub pooled: &'a Pooled,
    pub noise: &'a Noise,
    alpha: f64,
    /// As a fraction of the total.
    min_change: f64,
    /// What p-values are multiplied by: Bonferroni's correction.
    tests: ByReach<f64>,
}

impl<'a> Judge<'a> {
    pub fn new(pooled: &'a Pooled, noise: &'a Noise, alpha: f64, min_change: f64) -> Self {
        let tests = ByReach::from_fn(|reach| count_tests(pooled, reach, min_change) as f64);
        Self { pooled, noise, alpha, min_change, tests }
    }

    pub fn finding(&self, function: FunctionId, reach: Reach) -> Finding {
        let costs = self.pooled.cost(function);
        let amount = costs[reach].amount;
        let p_value = self.p_value(function, reach, amount);
        let verdict = match costs.total.weight {
            _ if p_value >= self.alpha || !self.is_large(amount) => Verdict::Same,
            BySide { before: Weight::ZERO, .. } if amount.rise() > 0.0 => Verdict::New,
            BySide { after: Weight::ZERO, .. } if amount.rise() < 0.0 => Verdict::Gone,
            _ if amount.rise() > 0.0 => Verdict::Up,
            _ => Verdict::Down,
        };
        Finding { verdict, rise: amount.rise(), p_value, weight: costs[reach].weight }
    }

    /// Whether a function would be `up` or `new` if these were its amounts.
    pub fn is_rise(&self, function: FunctionId, reach: Reach, amount: BySide<f64>) -> bool {
        amount.rise() > 0.0 && self.is_large(amount) && self.p_value(function, reach, amount) < self.alpha
    }

    fn p_value(&self, function: FunctionId, reach: Reach, amount: BySide<f64>) -> f64 {
        let has_both_sides = !self.pooled.runs.before.is_empty() && !self.pooled.runs.after.is_empty();
        let can_change = has_enough_samples(self.pooled, &self.pooled.cost(function)[reach]);
        if !has_both_sides || !can_change || !self.pooled.functions.get(function).is_judged {
            return 1.0;
        }
        let spread = self.noise.spread(self.pooled, function, reach);
        (two_sided_p(self.noise.deviation(amount, spread), spread.freedom) * self.tests[reach]).min(1.0)
    }

    fn is_large(&self, amount: BySide<f64>) -> bool {
        let size = self.pooled.size();
        let whole = if amount.rise() > 0.0 { size.after } else { size.before };
        let least = (self.min_change * whole).max(MIN_RELATIVE_CHANGE * amount.before.abs());
        amount.rise().abs() * (1.0 + SLACK) >= least.max(SLACK * whole)
    }

    /// The rises that would be seen four times in five.
    pub fn detectable(&self) -> Detectable {
        Detectable { in_tenth: self.least_seen(0.1), in_new: self.least_seen(0.0), in_total: None }
    }

    /// The least rise that is seen four times in five in a function with this share, as a fraction of the total.
    fn least_seen(&self, share: f64) -> Option<f64> {
        let whole = self.pooled.size().before;
        let before = share * whole;
        let threshold = critical_value(self.alpha / self.tests.own, f64::INFINITY) + POWER_DEVIATIONS;
        let is_seen = |fraction: f64| {
            let amount = BySide { before, after: before + fraction * whole };
            self.is_large(amount) && self.noise.deviation(amount, Spread::USUAL) >= threshold
        };
        (self.pooled.size().least() > 0.0 && is_seen(LARGEST_RISE)).then(|| bisect(LARGEST_RISE, is_seen))
    }
}

/// True also where the number of samples is unknown.
fn has_enough_samples(pooled: &Pooled, cost: &Cost) -> bool {
    pooled.whole.samples.least() == 0.0 || cost.samples.sum() >= LEAST_SAMPLES
}

/// How many costs are large enough that they might have changed. Leaving out the others is fair, as their size
/// says nothing of which side has more. Callers with the very same stacks count once.
fn count_tests(pooled: &Pooled, reach: Reach, min_change: f64) -> usize {
    let least = min_change * pooled.size().least();
    let mut distinct = HashSet::default();
    for function in pooled.functions.ids() {
        let cost = &pooled.cost(function)[reach];
        if cost.amount.before.abs() + cost.amount.after.abs() > least && has_enough_samples(pooled, cost) {
            let leaf = (reach == Reach::Own).then_some(function.index());
            distinct.insert((cost.weight.before, cost.weight.after, leaf));
        }
    }
    distinct.len().max(1)
}
