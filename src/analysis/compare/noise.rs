//! How far two amounts may differ by chance.
//!
//! The variance of an amount has three parts: sampling error, which is that of a Poisson count; noise between
//! runs, which is a fraction of the amount; and the error of the yardstick. A function whose own runs spread more
//! than that is held to its own spread.

use super::fixed_costs;
use super::functions::FunctionId;
use super::pooled::Pooled;
use super::sides::{BySide, Reach, Side};
use super::yardstick::{LogRatio, Ratios, Yardstick};
use crate::analysis::statistics::poisson_deviation;
use crate::model::Id;

/// How much a function's cost is taken to vary between runs, as a fraction of itself, until the runs show more.
pub const USUAL_RUN_NOISE: f64 = 0.07;
/// The least noise that is assumed. An estimate that started at 0 could never rise.
const LEAST_RUN_NOISE: f64 = 0.002;
/// The assumed noise counts as this many observations in an estimate of the noise.
const ASSUMED_FREEDOM: f64 = 3.0;
/// So that one wild function does not set the noise of all, its variance counts as at most this many times the usual.
const WILDEST: f64 = 4.0;
/// Each round of estimating the noise can raise it [`WILDEST`] times.
const ROUNDS: usize = 4;
/// From this many functions on, most of them unchanged, their scatter between the sides shows the noise too.
const ENOUGH_FOR_SCATTER: usize = 7;
/// The scatter is too wide if the median function is off by more standard deviations than this. Chance gives 0.67.
const WIDEST_SCATTER: f64 = 0.8;
/// A cost with this much relative variance from sampling alone tells nothing of the noise between runs.
const MOST_SAMPLING_VARIANCE: f64 = 0.1;

pub struct Noise {
    pub yardstick: Yardstick,
    /// What the amounts before the change were multiplied by.
    pub scale: f64,
    /// Between runs, as a fraction of a cost.
    pub run_noise: f64,
    /// The relative variance of `scale`.
    scale_variance: f64,
    /// For each side, the amount that one sample adds to the average run; 0 if that is unknown or exact.
    grains: BySide<f64>,
    /// The length of each run, relative to the average one of its side.
    lengths: BySide<Vec<f64>>,
    whole: BySide<f64>,
}

/// What sets one cost's noise apart from the usual.
#[derive(Clone, Copy)]
pub struct Spread {
    /// See [`Pooled::lumpiness`].
    lumpiness: f64,
    /// The factor, at least 1, by which the variance between its runs exceeds the usual.
    excess: f64,
    /// The degrees of freedom of its variance.
    pub freedom: f64,
}

/// How one cost varies between the runs of one side.
#[derive(Clone, Copy)]
struct RunVariance {
    /// The degrees of freedom: one less than the runs.
    freedom: f64,
    /// Relative to the square of the cost's mean.
    variance: f64,
    /// The part of `variance` that sampling accounts for.
    sampling: f64,
}

impl Spread {
    pub const USUAL: Self = Self { lumpiness: 1.0, excess: 1.0, freedom: f64::INFINITY };
}

impl Noise {
    /// Measures the noise and the yardstick, and scales `pooled` by it. With `unscaled_variance`, the relative
    /// variance of the ratio of the totals, the sides are compared as they are.
    pub fn measure(pooled: &mut Pooled, assumed: f64, unscaled_variance: Option<f64>) -> Self {
        let size = pooled.size();
        let samples = pooled.whole.samples;
        let grains =
            BySide::from_fn(|side| if samples[side] > 0.0 { size[side] / samples[side] } else { 0.0 });
        let is_noisy = assumed > 0.0;
        let assumed = assumed.max(LEAST_RUN_NOISE);
        let mut noise = Self {
            yardstick: Yardstick::Shares,
            scale: 1.0,
            run_noise: assumed,
            scale_variance: 0.0,
            grains,
            lengths: BySide::from_fn(|side| run_lengths(pooled, side, grains[side], assumed)),
            whole: size,
        };
        noise.learn_from_runs(pooled, assumed);
        let (ratios, steady) = Ratios::between_sides(pooled, grains);
        if let Some(typical) = ratios.typical(noise.run_variance()).filter(|_| is_noisy) {
            noise.learn_from_scatter(&ratios, typical.log_ratio);
        }
        match (unscaled_variance, ratios.typical(noise.run_variance())) {
            (Some(variance), _) => {
                noise.yardstick = Yardstick::Absolute;
                noise.scale_variance = variance;
            }
            (None, Some(typical)) => {
                noise.yardstick = Yardstick::Typical;
                noise.scale = libm::exp(typical.log_ratio);
                noise.scale_variance = typical.variance;
            }
            (None, None) if steady.least() > 0.0 => noise.scale = steady.after / steady.before,
            (None, None) => {}
        }
        match noise.yardstick {
            Yardstick::Typical => pooled.scale_before(&fixed_costs::scales(pooled, noise.scale)),
            Yardstick::Shares => pooled.scale_before(&vec![noise.scale; pooled.weights.len()]),
            Yardstick::Absolute => {}
        }
        noise.grains.before *= noise.scale;
        noise.whole = pooled.size();
        noise
    }

    /// What noise between runs adds to the relative variance of a difference between the sides.
    fn run_variance(&self) -> f64 {
        self.run_noise.powi(2) * self.over_runs()
    }

    fn over_runs(&self) -> f64 {
        BySide::from_fn(|side| 1.0 / self.lengths[side].len().max(1) as f64).sum()
    }

    /// Calls `take` for each side that has several runs of a cost.
    fn each_variance(
        &self,
        pooled: &Pooled,
        function: FunctionId,
        reach: Reach,
        mut take: impl FnMut(RunVariance),
    ) {
        let cost = &pooled.cost(function)[reach];
        for side in Side::BOTH {
            let runs = pooled.runs[side].iter().map(|run| run.functions[function.index()][reach]);
            let count = runs.len() as f64;
            let mean = runs.clone().sum::<f64>() / count;
            if count < 2.0 || mean <= 0.0 {
                continue;
            }
            let square = |(amount, length): (f64, &f64)| (amount / mean - length).powi(2) / length;
            let squares: f64 = runs.zip(&self.lengths[side]).map(square).sum();
            let grain = self.grains[side] / if side == Side::Before { self.scale } else { 1.0 };
            let sampling = pooled.lumpiness(cost) * grain * count / mean;
            take(RunVariance { freedom: count - 1.0, variance: squares / (count - 1.0), sampling });
        }
    }

    /// Estimates the noise that all functions share, from how each one's self cost varies within a side.
    fn learn_from_runs(&mut self, pooled: &Pooled, assumed: f64) {
        let mut observations = Vec::new();
        for function in
            pooled.functions.ids().filter(|&function| pooled.cost(function).own.amount.most() > 0.0)
        {
            self.each_variance(pooled, function, Reach::Own, |observed| {
                observations.extend((observed.sampling < MOST_SAMPLING_VARIANCE).then_some(observed));
            });
        }
        let mut estimate = assumed.powi(2);
        for _ in 0..ROUNDS {
            let mut precision = ASSUMED_FREEDOM;
            let mut sum = ASSUMED_FREEDOM * assumed.powi(2);
            for &RunVariance { freedom, variance, sampling } in &observations {
                let usual = (sampling + estimate).max(f64::EPSILON);
                let say = freedom * (estimate / usual).powi(2);
                precision += say;
                sum += say * (variance.min(WILDEST * usual) - sampling);
            }
            estimate = (sum / precision).max(assumed.powi(2) / 16.0);
        }
        self.run_noise = estimate.sqrt();
    }

    /// Raises the noise, to twice at most, until most functions count as unchanged. This also takes in what differs
    /// between two builds but not between their runs, such as the layout of their code.
    fn learn_from_scatter(&mut self, ratios: &Ratios, typical: f64) {
        if ratios.0.len() < ENOUGH_FOR_SCATTER {
            return;
        }
        let usual = self.run_variance();
        let needed = |ratio: &LogRatio| ((ratio.value - typical) / WIDEST_SCATTER).powi(2) - ratio.variance;
        let variance = ratios.median(needed).unwrap_or(0.0).max(usual).min(WILDEST * usual);
        self.run_noise = (variance / self.over_runs()).sqrt();
    }

    pub fn spread(&self, pooled: &Pooled, function: FunctionId, reach: Reach) -> Spread {
        let mut freedom = ASSUMED_FREEDOM;
        let mut sum = ASSUMED_FREEDOM;
        self.each_variance(pooled, function, reach, |observed| {
            let RunVariance { freedom: own_freedom, variance, sampling } = observed;
            freedom += own_freedom;
            sum += own_freedom * variance / (sampling + self.run_noise.powi(2)).max(f64::EPSILON);
        });
        let excess = (sum / freedom).max(1.0);
        Spread {
            lumpiness: pooled.lumpiness(&pooled.cost(function)[reach]),
            excess,
            // Satterthwaite's rule, where only the excess is an estimate.
            freedom: freedom * (excess / (excess - 1.0)).powi(2),
        }
    }

    /// By how many standard deviations an amount rose; negative if it fell.
    pub fn deviation(&self, amount: BySide<f64>, spread: Spread) -> f64 {
        if amount.rise() == 0.0 {
            return 0.0;
        }
        let grains = BySide::from_fn(|side| self.grains[side] * spread.lumpiness);
        let is_counted = grains.least() > 0.0 && amount.least() >= 0.0;
        let level = if is_counted {
            (amount.before * grains.after + amount.after * grains.before) / grains.sum()
        } else {
            (amount.before.abs() + amount.after.abs()) / 2.0
        };
        let variance = self.variance(level, spread);
        if !is_counted {
            return amount.rise() / variance.sqrt();
        }
        let counts = BySide::from_fn(|side| amount[side] / grains[side]);
        let by_sampling = poisson_deviation(counts.before, counts.after, grains.before / grains.sum());
        by_sampling * (level * grains.sum() / variance).sqrt()
    }

    /// Whether an amount rose or fell by at least so many standard deviations of the usual noise.
    pub fn changed_by(&self, amount: BySide<f64>, deviations: f64) -> bool {
        // Most amounts are ruled out by a bound that takes no logarithm.
        let least_variance =
            self.variance(amount.least().max(0.0), Spread::USUAL).max(self.grains.least().powi(2));
        amount.rise().powi(2) >= deviations.powi(2) * least_variance
            && self.deviation(amount, Spread::USUAL).abs() >= deviations
    }

    /// The variance of the difference between the sides, for an amount that is `level` on both.
    pub fn variance(&self, level: f64, spread: Spread) -> f64 {
        let own = level * self.grains.sum() * spread.lumpiness + level * level * self.run_variance();
        // A share cannot vary freely, as it is part of its own yardstick.
        let is_share = self.yardstick == Yardstick::Shares;
        let free_part = if is_share { (1.0 - level / self.whole.most()).max(0.25) } else { 1.0 };
        own * spread.excess * free_part + level * level * self.scale_variance
    }
}

/// The length of each run of a side by the typical function, or else by its total. Their mean is 1.
fn run_lengths(pooled: &Pooled, side: Side, grain: f64, run_noise: f64) -> Vec<f64> {
    let runs = &pooled.runs[side];
    if runs.len() < 2 || pooled.is_signed() || runs.iter().any(|run| run.whole <= 0.0) {
        return vec![1.0; runs.len()];
    }
    let mut lengths = Vec::new();
    for run in runs {
        let means = pooled.functions.ids().map(|function| pooled.cost(function).own.amount[side]);
        let amounts = means.zip(&run.functions).map(|(mean, own)| BySide { before: mean, after: own.own });
        let whole = BySide { before: pooled.whole.amount[side], after: run.whole };
        let ratios = Ratios::new(amounts, whole, BySide { before: grain, after: grain * runs.len() as f64 });
        let typical = ratios.typical(run_noise.powi(2));
        lengths.push(typical.map_or(whole.after / whole.before, |typical| libm::exp(typical.log_ratio)));
    }
    let mean = lengths.iter().sum::<f64>() / lengths.len() as f64;
    lengths.iter().map(|length| length / mean).collect()
}
