//! Whether a change is real: beyond noise, allowing for the number of tests, and large enough to matter.
//!
//! The statistic is the signed root of the likelihood ratio of two Poisson counts, divided by the root of their
//! overdispersion, which includes the error of the scale. P-values have Bonferroni's correction for the costs that
//! are large enough to change (Tarone's rule).

use super::comparison::{Finding, Verdict};
use super::functions::FunctionId;
use super::growth::{POWER_DEVIATIONS, SLACK};
use super::noise::{Noise, Spread};
use super::pooled::Pooled;
use super::scale::{self, Ratios, Scale};
use super::sides::{ByReach, BySide, Reach, Side};
use crate::analysis::statistics::{bisect, critical_value, poisson_deviation, two_sided_p};
use crate::model::{Id, Weight};
use crate::sys::hash::HashSet;

/// A change must be this part of the cost before. Rebuilding a program shifts its code, and with it each
/// function's cost by some percent, in every run alike.
pub const MIN_RELATIVE_CHANGE: f64 = 0.1;
/// A cost with fewer samples than this can hardly change, so it does not count among the tests.
pub const LEAST_SAMPLES: f64 = 8.0;

/// The test of every function at one scale.
pub struct Test<'a> {
    pub pooled: &'a Pooled,
    noise: &'a Noise,
    pub scale: Scale,
    /// Scaled amounts: by row, by function, and of a whole run.
    pub rows: Vec<BySide<f64>>,
    pub amounts: Vec<ByReach<BySide<f64>>>,
    pub size: BySide<f64>,
    alpha: f64,
    /// As a fraction of the total.
    min_change: f64,
    /// What p-values are multiplied by.
    tests: ByReach<f64>,
}

impl<'a> Test<'a> {
    pub fn new(pooled: &'a Pooled, noise: &'a Noise, scale: Scale, alpha: f64, min_change: f64) -> Self {
        let rows = scale::scaled_rows(pooled, scale.ratio);
        let amounts = pooled.tally(rows.iter().copied());
        let size = BySide::from_fn(|side| rows.iter().map(|row| row[side].abs()).sum::<f64>());
        let least =
            (min_change * size.least()).max(LEAST_SAMPLES * pooled.grains.scaled(scale.ratio).least());
        let can_change = |amount: &BySide<f64>| amount.before.abs() + amount.after.abs() >= least;
        let own = amounts.iter().map(|amount| amount.own).filter(can_change).count();
        // Callers with the very same stacks count once.
        let totals = amounts.iter().map(|amount| amount.total).filter(can_change);
        let total = HashSet::from_iter(totals.map(|it| [it.before, it.after].map(f64::to_bits))).len();
        let tests = ByReach { own: own.max(1) as f64, total: total.max(1) as f64 };
        Self { pooled, noise, scale, rows, amounts, size, alpha, min_change, tests }
    }

    pub fn finding(&self, function: FunctionId, reach: Reach) -> Finding {
        let costs = &self.pooled.costs[function.index()];
        let amount = self.amounts[function.index()][reach];
        let p_value = self.p_value(function, reach, amount);
        let verdict = match costs.total.weight {
            _ if p_value >= self.alpha || !self.is_large(amount) => Verdict::Same,
            BySide { before: Weight::ZERO, .. } if amount.rise() > 0.0 => Verdict::New,
            BySide { after: Weight::ZERO, .. } if amount.rise() < 0.0 => Verdict::Gone,
            _ if amount.rise() > 0.0 => Verdict::Up,
            _ => Verdict::Down,
        };
        let rise = amount.rise();
        Finding { verdict, rise, share: self.share(rise), p_value, weight: costs[reach].weight }
    }

    /// The sum of the rows that are not ignored.
    pub fn judged(&self) -> BySide<f64> {
        let rows = self.rows.iter().zip(&self.pooled.is_ignored).filter(|(_, is_ignored)| !**is_ignored);
        BySide::from_fn(|side| rows.clone().map(|(row, _)| row[side]).sum())
    }

    /// A rise as a fraction of the total before.
    pub fn share(&self, rise: f64) -> f64 {
        if self.size.before > 0.0 { rise / self.size.before } else { 0.0 }
    }

    /// Whether a function would be `up` or `new` if these were its amounts.
    pub fn is_rise(&self, function: FunctionId, reach: Reach, amount: BySide<f64>) -> bool {
        amount.rise() > 0.0 && self.is_large(amount) && self.p_value(function, reach, amount) < self.alpha
    }

    /// Whether this test rules out that a function's cost changed by the factor that another test found.
    pub fn refutes(&self, other: &Self, function: FunctionId, reach: Reach) -> bool {
        let [own, claimed] = [self, other].map(|test| test.amounts[function.index()][reach]);
        let direction = claimed.rise().signum();
        let if_so = own.scaled(claimed.after / claimed.before);
        let spread = self.noise.spread(self.pooled, function, reach);
        direction * own.rise() < MIN_RELATIVE_CHANGE * own.before
            && -direction * self.deviation(if_so, spread) >= critical_value(2.0 * self.alpha, spread.freedom)
    }

    fn p_value(&self, function: FunctionId, reach: Reach, amount: BySide<f64>) -> f64 {
        if self.size.least() == 0.0 || !self.pooled.is_judged(function) {
            return 1.0;
        }
        let spread = self.noise.spread(self.pooled, function, reach);
        (two_sided_p(self.deviation(amount, spread), spread.freedom) * self.tests[reach]).min(1.0)
    }

    fn is_large(&self, amount: BySide<f64>) -> bool {
        let whole = if amount.rise() > 0.0 { self.size.after } else { self.size.before };
        let least = (self.min_change * whole).max(MIN_RELATIVE_CHANGE * amount.before.abs());
        amount.rise().abs() * (1.0 + SLACK) >= least.max(SLACK * whole)
    }

    /// The scaled amount that one sample adds on each side.
    pub fn grains(&self) -> BySide<f64> {
        self.pooled.grains.scaled(self.scale.ratio)
    }

    /// By how many standard deviations an amount rose; negative if it fell.
    pub fn deviation(&self, amount: BySide<f64>, spread: Spread) -> f64 {
        if amount.rise() == 0.0 {
            return 0.0;
        }
        let grains = BySide::from_fn(|side| self.grains()[side] * spread.design_effect);
        let is_counted = grains.least() > 0.0 && amount.least() >= 0.0;
        // The estimate of the amount if it did not change.
        let level = if is_counted {
            (amount.before * grains.after + amount.after * grains.before) / grains.sum()
        } else {
            (amount.before.abs() + amount.after.abs()) / 2.0
        };
        let sampling = level * grains.sum();
        let variance = (sampling + level * level * self.noise.run_variance()) * spread.excess
            + level * level * self.scale.variance;
        if !is_counted {
            return amount.rise() / variance.sqrt();
        }
        let counts = BySide::from_fn(|side| amount[side] / grains[side]);
        poisson_deviation(counts.before, counts.after, grains.before / grains.sum())
            * (sampling / variance).sqrt()
    }

    /// The deviation from which a rise is seen four times in five.
    fn surely_seen(&self, spread: Spread) -> f64 {
        critical_value(self.alpha / self.tests.own, spread.freedom) + POWER_DEVIATIONS
    }

    /// The least rise that is seen four times in five in a function with this share, as a fraction of the total.
    pub fn least_seen(&self, share: f64) -> Option<f64> {
        const LARGEST_RISE: f64 = 10.0;
        let threshold = self.surely_seen(Spread::USUAL);
        let is_seen = |rise: f64| {
            let amount =
                BySide { before: share * self.size.before, after: (share + rise) * self.size.before };
            self.is_large(amount) && self.deviation(amount, Spread::USUAL) >= threshold
        };
        (self.size.least() > 0.0 && is_seen(LARGEST_RISE)).then(|| bisect(LARGEST_RISE, is_seen))
    }

    /// Whether one function that doubled the total would be seen four times in five. The costliest is the hardest
    /// case, since a scale that `is_estimated` must then come from the others.
    pub fn sees_doubling(&self, is_estimated: bool) -> bool {
        // A scale above 1 may be that very doubling, so it is not counted on for more samples.
        let length = self.scale.ratio.min(1.0);
        let mut costs = Vec::from_iter(self.pooled.costs.iter().map(|cost| cost.own.amount.before.abs()));
        let costliest = (0..costs.len()).max_by(|&a, &b| costs[a].total_cmp(&costs[b]));
        let Some(costliest) = costliest.filter(|_| self.size.least() > 0.0) else { return false };
        costs.push((self.pooled.size.before - costs.iter().sum::<f64>()).max(0.0));
        let mut amounts =
            Vec::from_iter(costs.iter().map(|&before| BySide { before, after: length * before }));
        amounts[costliest].after += length * self.pooled.size.before;
        let estimate = || Ratios::new(&amounts, self.pooled.grains).scale(self.noise.run_variance());
        let scale = is_estimated.then(estimate).flatten().unwrap_or(self.scale);
        let spread = self.noise.spread(self.pooled, FunctionId::from_index(costliest), Reach::Own);
        let scale = Scale { variance: scale.variance.max(self.scale.variance), ..scale };
        let doubled = Test { scale, rows: Vec::new(), amounts: Vec::new(), ..*self };
        doubled.deviation(amounts[costliest].scaled(scale.ratio), spread) >= self.surely_seen(spread)
    }

    /// Whether the shares rule out that one function doubled the total, which takes a share `p` to `(1 + p) / 2`.
    /// This is a one-sided test of equivalence, which needs no correction for the number of functions.
    pub fn rules_out_doubling(&self) -> bool {
        const DEVIATIONS: f64 = 2.0;
        let Pooled { costs, size, grains, .. } = self.pooled;
        costs.iter().enumerate().all(|(function, cost)| {
            let spread = self.noise.spread(self.pooled, FunctionId::from_index(function), Reach::Own);
            let share = BySide::from_fn(|side| cost.own.amount[side].abs() / size[side]);
            let doubled = (1.0 + share.before) / 2.0;
            let binomial = |share: f64, side| share * (1.0 - share) * grains[side] / size[side];
            let sampling = binomial(doubled, Side::After) + binomial(share.before, Side::Before) / 4.0;
            let between_runs = 2.0 * (doubled * (1.0 - doubled)).powi(2) * self.noise.run_variance();
            let variance = (sampling * spread.design_effect + between_runs) * spread.excess;
            doubled - share.after > DEVIATIONS * variance.sqrt()
        })
    }

    /// By what fraction the total really fell, if it did. Its variance is the sum of those of the self costs.
    pub fn gain(&self) -> Option<f64> {
        let squares: f64 =
            self.amounts.iter().map(|amount| (amount.own.sum() / self.size.sum()).powi(2)).sum();
        let variance =
            self.pooled.sampling_variance() + squares * self.noise.run_variance() + self.scale.variance;
        let gain = -self.share(self.size.rise());
        (gain >= self.min_change.max(critical_value(self.alpha, f64::INFINITY) * variance.sqrt()))
            .then_some(gain)
    }
}
