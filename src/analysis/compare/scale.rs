//! How much longer one run is than another, measured so that no single change can move the answer.
//!
//! Totals will not do: after a fix, everything else has a greater share. Like the size factor of gene counts, the
//! scale is instead a robust ratio of the functions' self costs. It is an M-estimate with Tukey's biweight, which
//! gives an outlier no weight at all, started from the weighted median.

use super::functions::FunctionId;
use super::pooled::Pooled;
use super::sides::BySide;
use crate::analysis::statistics::weighted_quantile;
use crate::model::Id;

/// Functions with fewer samples than this, on both sides together, have no ratio of their own and are pooled.
const FEW_SAMPLES: f64 = 40.0;
/// The share of the total at which such a pool is full.
const POOL_SHARE: f64 = 0.1;
/// Even exact weights count as no more samples than this, so that trifles are pooled too.
pub const MOST_SAMPLES: f64 = 40_000.0;
/// Where the biweight reaches 0, in standard deviations. It is less than any significant change.
const OUTLIER: f64 = 3.0;
/// A little under the median. Of two groups that weigh the same, the one that rose more is the one that changed.
const START_QUANTILE: f64 = 0.45;
/// Runs of the same work differ in length by about a tenth.
const USUAL_LENGTH_VARIANCE: f64 = 0.01;
/// A function with this share on one side, and this part of that on the other, was added or removed.
const NOTABLE_SHARE: f64 = 0.01;
/// The part of the difference in length that a function of the trunk carries.
const TRUNK_PART: f64 = 0.85;

/// What the amounts before the change are multiplied by.
#[derive(Clone, Copy)]
pub struct Scale {
    pub ratio: f64,
    /// Of the ratio's logarithm. Infinite if the sides have no function in common.
    pub variance: f64,
}

/// The self costs from which a scale is estimated.
pub struct Ratios {
    amounts: Vec<BySide<f64>>,
    /// The amount that one sample adds on each side.
    grains: BySide<f64>,
}

impl Ratios {
    pub fn new(amounts: &[BySide<f64>], grains: BySide<f64>) -> Self {
        let whole = BySide::from_fn(|side| amounts.iter().map(|amount| amount[side]).sum::<f64>());
        let grains = BySide::from_fn(|side| grains[side].max(whole[side] / MOST_SAMPLES));
        let mut kept = Vec::new();
        let mut pool = BySide::<f64>::default();
        for &amount in amounts {
            if BySide::from_fn(|side| amount[side] / grains[side]).sum() >= FEW_SAMPLES {
                kept.push(amount);
                continue;
            }
            pool += amount;
            if pool.before >= (POOL_SHARE * whole.before).max(FEW_SAMPLES * grains.before) {
                kept.push(std::mem::take(&mut pool));
            }
        }
        kept.push(pool);
        kept.retain(|amount| amount.least() > 0.0);
        Self { amounts: kept, grains }
    }

    /// Their number, where one with few samples on a side counts in part.
    pub fn count(&self) -> f64 {
        let samples = |amount: &BySide<f64>| BySide::from_fn(|side| amount[side] / self.grains[side]).least();
        self.amounts.iter().map(|amount| (2.0 * samples(amount) / FEW_SAMPLES).min(1.0)).sum()
    }

    /// The variance of a ratio's logarithm, if its true value is `ratio`. `run_variance` is the part that noise
    /// between runs adds.
    pub fn variance(&self, amount: BySide<f64>, ratio: f64, run_variance: f64) -> f64 {
        let samples = BySide::from_fn(|side| amount[side] / self.grains[side]).sum();
        let odds = ratio * self.grains.before / self.grains.after;
        (1.0 + odds).powi(2) / odds / samples + run_variance
    }

    /// The amounts with their weights in a median: their costs, capped at the third greatest so that none has a
    /// majority. The cap leaves a function of ten samples its whole weight.
    pub fn votes(&self) -> impl Iterator<Item = (BySide<f64>, f64)> {
        let mut costs: Vec<f64> = self.amounts.iter().map(|amount| amount.least()).collect();
        costs.sort_by(|a, b| b.total_cmp(a));
        let cap = costs.get(2).unwrap_or(&0.0).max(10.0 * self.grains.most());
        self.amounts.iter().map(move |&amount| (amount, amount.least().min(cap)))
    }

    pub fn scale(&self, run_variance: f64) -> Option<Scale> {
        const ROUNDS: usize = 3;
        let biweight = |amount: BySide<f64>, ratio: f64, ratio_variance: f64| {
            let variance = self.variance(amount, ratio, run_variance) + ratio_variance;
            let offset = libm::log(amount.after / amount.before / ratio);
            ((1.0 - offset * offset / variance / OUTLIER.powi(2)).max(0.0).powi(2), offset, variance)
        };
        // A function that is level unscaled gets half a vote more, since most runs are about as long as each other.
        let vote = |(amount, vote): (BySide<f64>, f64)| {
            let (levelness, ..) = biweight(amount, 1.0, USUAL_LENGTH_VARIANCE);
            (amount.after / amount.before, vote * (1.0 + levelness.sqrt() / 2.0))
        };
        let ratio = weighted_quantile(self.votes().map(vote), START_QUANTILE)?;
        let mut scale = Scale { ratio, variance: 0.0 };
        for _ in 0..ROUNDS {
            let (mut precision, mut sum) = (0.0, 0.0);
            for &amount in &self.amounts {
                let (weight, offset, variance) = biweight(amount, scale.ratio, 0.0);
                precision += weight / variance;
                sum += weight / variance * offset;
            }
            let step = if precision > 0.0 { sum / precision } else { 0.0 };
            scale = Scale { ratio: scale.ratio * libm::exp(step), variance: 1.0 / precision };
        }
        Some(scale)
    }
}

/// The self cost of each function, and last that of the empty stack, to compare the sides by.
///
/// A new caller of many old functions would move them all, unless its stacks are left out; a new wrapper would, if
/// they are. So a function counts without the stacks of new, vanished and ignored functions, unless with them it is
/// much nearer to the functions that have no such stacks.
pub fn steady_costs(pooled: &Pooled) -> Vec<BySide<f64>> {
    let is_notable = |&function: &FunctionId| {
        let shares = BySide::from_fn(|side| pooled.amount(function).total[side] / pooled.size[side]);
        let is_one_sided = shares.least() <= NOTABLE_SHARE * shares.most();
        is_one_sided && shares.most() >= NOTABLE_SHARE && pooled.is_judged(function)
    };
    let mut costs = vec![[BySide::<f64>::default(); 2]; pooled.costs.len() + 1];
    for ((stack, row), &is_ignored) in pooled.stacks.iter().zip(&pooled.rows).zip(&pooled.is_ignored) {
        let [with, without] = &mut costs[stack.last().map_or(pooled.costs.len(), |leaf| leaf.index())];
        *with += row.amount;
        if !is_ignored && !stack.iter().any(is_notable) {
            *without += row.amount;
        }
    }
    let untouched = costs.iter().filter(|[with, without]| with.sum() == without.sum()).map(|costs| costs[0]);
    let ratio = Ratios::new(&Vec::from_iter(untouched), pooled.grains).scale(0.0).map_or(1.0, |it| it.ratio);
    let offset = |cost: BySide<f64>| libm::log(cost.after / cost.before / ratio).abs();
    let chosen = |[with, without]: [_; 2]| if offset(without) < 2.0 * offset(with) { without } else { with };
    costs.into_iter().map(chosen).collect()
}

/// The amounts of each row, with those before the change scaled by `ratio`, except for fixed costs.
///
/// Start-up and a JIT compiler's threads cost the same in a short run as in a long one. They lie off the *trunk*:
/// the functions from the root down to the program's main loop, which carry nearly all of the difference in length.
/// A branch off the trunk may be fixed, grow with the run, or be a mix, so any ratio from 1 to `ratio` is no change.
pub fn scaled_rows(pooled: &Pooled, ratio: f64) -> Vec<BySide<f64>> {
    let total = |function| pooled.amount(function).total;
    let difference = pooled.whole.amount.rise();
    let is_trunk = |id| difference * (ratio - 1.0) > 0.0 && total(id).rise() / difference >= TRUNK_PART;
    let trunk = pooled.tracked.iter().copied().filter(|&id| is_trunk(id) && total(id).least() > 0.0);
    let main_loop = trunk.min_by(|&a, &b| total(a).before.total_cmp(&total(b).before));
    let branch_of = |stack: &[FunctionId]| {
        let is_branch = |&function: &FunctionId| !is_trunk(function) && pooled.is_judged(function);
        if stack.contains(&main_loop?) { None } else { stack.iter().copied().find(is_branch) }
    };
    let rows =
        Vec::from_iter(pooled.stacks.iter().map(branch_of).zip(pooled.rows.iter().map(|it| it.amount)));
    let mut branches = vec![BySide::<f64>::default(); pooled.costs.len()];
    for &(branch, amount) in &rows {
        branch.into_iter().for_each(|branch| branches[branch.index()] += amount);
    }
    let scaled = |(branch, amount): (Option<FunctionId>, BySide<f64>)| {
        let branch = branch.map(|branch| branches[branch.index()]).filter(|branch| branch.least() > 0.0);
        let own_ratio = branch.map_or(ratio, |branch| branch.after / branch.before);
        amount.scaled(own_ratio.clamp(ratio.min(1.0), ratio.max(1.0)))
    };
    rows.into_iter().map(scaled).collect()
}
