//! How much longer one run is than another, measured so that no single change can move the answer.
//!
//! Totals will not do: after a fix, everything else has a greater share. The yardstick is the ratio of the
//! typical function instead, as in the normalisation of gene counts.

use super::functions::FunctionId;
use super::pooled::Pooled;
use super::sides::{BySide, Side};
use crate::analysis::statistics::weighted_median;
use crate::model::Id;

/// With fewer functions than this, there is no telling which of them changed.
const ENOUGH_FUNCTIONS: usize = 3;
/// A function has enough samples if its ratio has at most this relative variance: 20 samples on each side.
const MOST_VARIANCE: f64 = 0.1;
/// It must also have this share, which matters where weights are exact.
const LEAST_SHARE: f64 = 0.001;
/// Ratios within so many standard deviations of the median are averaged, for a steadier result than the median.
const INLIER_DEVIATIONS: f64 = 2.0;
/// A function with this share on one side and none on the other was added or removed, not missed by chance.
const NOTABLE_SHARE: f64 = 0.01;
/// Stacks that make up less of a side than this cannot stand for it.
const LEAST_STEADY_SHARE: f64 = 0.25;

/// What makes the two sides comparable.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Yardstick {
    /// The ratio of the typical function.
    Typical,
    /// The ratio of the totals, because too few functions have enough samples.
    Shares,
    /// None: the weights are compared as they are.
    Absolute,
}

impl Yardstick {
    pub fn name(self) -> &'static str {
        match self {
            Self::Typical => "typical",
            Self::Shares => "shares",
            Self::Absolute => "absolute",
        }
    }
}

/// The natural logarithm of one function's ratio, after to before.
pub struct LogRatio {
    pub value: f64,
    /// From sampling alone.
    pub variance: f64,
    /// The lesser of the function's two shares.
    share: f64,
}

/// The ratios of the functions that have enough samples.
pub struct Ratios(pub Vec<LogRatio>);

/// The typical one among [`Ratios`].
pub struct Typical {
    pub log_ratio: f64,
    pub variance: f64,
}

impl Ratios {
    /// `grains` has, for each side, the amount that one sample adds; 0 if amounts are exact.
    pub fn new(amounts: impl Iterator<Item = BySide<f64>>, whole: BySide<f64>, grains: BySide<f64>) -> Self {
        let ratio = |amount: BySide<f64>| {
            let shares = BySide::from_fn(|side| amount[side] / whole[side]);
            let mean_share = shares.sum() / 2.0;
            let variance = BySide::from_fn(|side| grains[side] / (mean_share * whole[side])).sum();
            let has_enough = amount.least() > 0.0 && variance <= MOST_VARIANCE && mean_share >= LEAST_SHARE;
            let value = || libm::log(amount.after / amount.before);
            has_enough.then(|| LogRatio { value: value(), variance, share: shares.least() })
        };
        Self(amounts.filter(|_| whole.least() > 0.0).filter_map(ratio).collect())
    }

    /// The ratios between the sides, and the amounts of the stacks that they are taken from. A new caller of many old
    /// functions would move them all, so stacks that hold a new or vanished function are left out, unless too little
    /// remains.
    pub fn between_sides(pooled: &Pooled, grains: BySide<f64>) -> (Self, BySide<f64>) {
        let whole = pooled.whole.amount;
        let is_notable = |function: FunctionId| {
            let cost = &pooled.cost(function).total;
            let has_share = |side| cost.amount[side] >= NOTABLE_SHARE * whole[side];
            cost.is_one_sided()
                && pooled.functions.get(function).is_judged
                && Side::BOTH.into_iter().any(has_share)
        };
        let notable: Vec<bool> = pooled.functions.ids().map(is_notable).collect();
        let mut steady = vec![BySide::<f64>::default(); pooled.functions.len()];
        let mut steady_whole = BySide::<f64>::default();
        for ((stack, amount), &is_ignored) in pooled.rows().zip(&pooled.is_ignored) {
            if !is_ignored && !stack.iter().any(|function| notable[function.index()]) {
                steady_whole += amount;
                stack.last().into_iter().for_each(|leaf| steady[leaf.index()] += amount);
            }
        }
        let steady_shares = BySide::from_fn(|side| steady_whole[side] / whole[side]);
        let is_enough = steady_shares.least() > 0.0 && steady_shares.most() >= LEAST_STEADY_SHARE;
        if is_enough {
            return (Self::new(steady.into_iter(), steady_whole, grains), steady_whole);
        }
        let own_amounts = pooled.functions.ids().map(|function| pooled.cost(function).own.amount);
        (Self::new(own_amounts, whole, grains), whole)
    }

    /// The median of some value of the ratios; `None` if there are too few. A costly function has more say, but
    /// never more than the third costliest, and so no majority.
    pub fn median(&self, value: impl Fn(&LogRatio) -> f64) -> Option<f64> {
        let mut shares: Vec<f64> = self.0.iter().map(|ratio| ratio.share).collect();
        shares.sort_by(|a, b| b.total_cmp(a));
        let most_say = *shares.get(ENOUGH_FUNCTIONS - 1)?;
        weighted_median(self.0.iter().map(|ratio| (value(ratio), ratio.share.min(most_say))))
    }

    /// `run_variance` is what noise between runs adds to the variance of each ratio. `None` if there are too few.
    pub fn typical(&self, run_variance: f64) -> Option<Typical> {
        let median = self.median(|ratio| ratio.value)?;
        let mut precision = 0.0;
        let mut sum = 0.0;
        for ratio in &self.0 {
            let variance = (ratio.variance + run_variance).max(f64::EPSILON);
            let offset = ratio.value - median;
            if offset.abs() <= INLIER_DEVIATIONS * variance.sqrt() {
                precision += 1.0 / variance;
                sum += offset / variance;
            }
        }
        Some(Typical { log_ratio: median + sum / precision, variance: 1.0 / precision })
    }
}
