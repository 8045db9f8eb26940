//! How much amounts vary by chance: a negative binomial model, as for gene counts.
//!
//! In one run, an amount with the mean `m` has the variance `grain * m + (run_noise * m)^2`. The first term is the
//! sampling error of a Poisson count. The second is the dispersion that all functions share, which is estimated by
//! the method of moments and shrunk towards an assumed value. A function whose own runs spread more than that gets
//! a quasi-likelihood factor of its own, moderated by empirical Bayes.

use std::f64::consts::SQRT_2;

use super::functions::FunctionId;
use super::growth::mean;
use super::pooled::{Pooled, RunAmounts};
use super::scale::Ratios;
use super::sides::{BySide, Reach, Side};
use crate::analysis::statistics::weighted_quantile;
use crate::model::Id;

/// The coefficient of variation that is assumed of a function's cost, until the runs show another.
pub const USUAL_RUN_NOISE: f64 = 0.07;
/// The least that is assumed. An estimate that started at 0 could never rise.
pub const LEAST_RUN_NOISE: f64 = 0.002;
/// The degrees of freedom of the priors.
const PRIOR_FREEDOM: f64 = 3.0;
/// Variances are winsorised at this multiple of the usual, so that one wild function does not set the noise of all.
const WILDEST: f64 = 4.0;
/// A cost with this much relative variance from sampling alone tells nothing of the dispersion.
const MOST_SAMPLING_VARIANCE: f64 = 0.1;
/// With more ratios than this, most are of unchanged functions, so that their scatter starts to show the noise too.
const ENOUGH_FOR_SCATTER: f64 = 5.0;
/// The scatter is too wide if the median ratio is off by more standard deviations than this. Chance gives 0.67.
const WIDEST_SCATTER: f64 = 0.8;

pub struct Noise {
    /// The coefficient of variation of a cost between runs, beyond sampling error.
    pub run_noise: f64,
    /// The size factor of each run: its scale relative to the average run of its side.
    pub lengths: BySide<Vec<f64>>,
    /// The sum of the reciprocals of the sides' numbers of runs.
    over_runs: f64,
    /// The part of a cost's variance that goes into `lengths`, which are fitted to the same few functions.
    leverage: f64,
}

/// What sets one cost's noise apart from the usual.
#[derive(Clone, Copy)]
pub struct Spread {
    /// See [`Pooled::design_effect`].
    pub design_effect: f64,
    /// The quasi-likelihood factor, which is at least 1.
    pub excess: f64,
    /// The degrees of freedom of its variance.
    pub freedom: f64,
}

/// How one cost varies between the runs of one side, relative to the square of its mean.
#[derive(Clone, Copy)]
pub struct RunVariance {
    pub freedom: f64,
    pub variance: f64,
    /// The part of `variance` that sampling accounts for.
    pub sampling: f64,
}

impl Spread {
    pub const USUAL: Self = Self { design_effect: 1.0, excess: 1.0, freedom: f64::INFINITY };

    pub fn of(variances: impl IntoIterator<Item = RunVariance>, dispersion: f64) -> Self {
        let (mut freedom, mut sum) = (PRIOR_FREEDOM, PRIOR_FREEDOM);
        for observed in variances {
            freedom += observed.freedom;
            sum += observed.freedom * observed.variance / (observed.sampling + dispersion);
        }
        let excess = (sum / freedom).max(1.0);
        // Satterthwaite's rule, where only the excess is an estimate.
        Self { excess, freedom: freedom * (excess / (excess - 1.0)).powi(2), ..Self::USUAL }
    }
}

impl Noise {
    /// `ratios` are those between the sides. `assumed` overrides the usual noise.
    pub fn measure(pooled: &Pooled, ratios: &Ratios, assumed: Option<f64>) -> Self {
        let prior = assumed.unwrap_or(USUAL_RUN_NOISE).max(LEAST_RUN_NOISE).powi(2);
        let mut noise = Self {
            run_noise: 0.0,
            leverage: 1.0 / ratios.count().max(2.0),
            lengths: BySide::from_fn(|side| run_lengths(pooled, side, prior)),
            over_runs: BySide::from_fn(|side| 1.0 / pooled.runs[side].len().max(1) as f64).sum(),
        };
        let variances = pooled.tracked.iter().flat_map(|&id| noise.variances(pooled, id, Reach::Own));
        noise.run_noise = dispersion(variances, prior).sqrt();
        let trust = if assumed == Some(0.0) {
            0.0
        } else {
            (ratios.count() / ENOUGH_FOR_SCATTER - 1.0).clamp(0.0, 0.5)
        };
        noise.run_noise *= libm::pow(noise.inflation(ratios).unwrap_or(1.0).clamp(1.0, WILDEST), trust);
        noise
    }

    /// What the dispersion adds to the relative variance of a difference between the sides.
    pub fn run_variance(&self) -> f64 {
        self.run_noise.powi(2) * self.over_runs
    }

    /// One for each side that has several runs of the cost. Paired runs give one for both, from the differences
    /// within the pairs, since what the two runs of a pair share does not set the sides apart.
    fn variances(&self, pooled: &Pooled, id: FunctionId, reach: Reach) -> impl Iterator<Item = RunVariance> {
        let index = pooled.tracked.binary_search(&id).ok();
        let design_effect = pooled.design_effect(&pooled.costs[id.index()][reach]);
        // The mean amount, and each run's residual from it over the root of its length, as Pearson's is.
        let residuals = |side: Side| {
            let index = index?;
            let amounts = Vec::from_iter(pooled.runs[side].iter().map(|run| run.tracked[index][reach]));
            let mean = mean(&amounts);
            let residual = |(amount, length): (&f64, &f64)| (amount - mean * length) / length.sqrt();
            let residuals = Vec::from_iter(amounts.iter().zip(&self.lengths[side]).map(residual));
            (amounts.len() > 1 && mean > 0.0).then_some((mean, pooled.grains[side], residuals))
        };
        let series = match Side::BOTH.map(residuals) {
            [Some((mean, grain, before)), Some((later_mean, _, after))] if pooled.are_paired => {
                let differences = before.iter().zip(&after).map(|(before, after)| (after - before) / SQRT_2);
                [Some(((mean + later_mean) / 2.0, grain, differences.collect())), None]
            }
            sides => sides,
        };
        series.into_iter().flatten().map(move |(mean, grain, residuals)| {
            let count = residuals.len() as f64;
            let squares: f64 = residuals.iter().map(|residual| (residual / mean).powi(2)).sum();
            RunVariance {
                freedom: count - 1.0,
                variance: squares / (count - 1.0) / (1.0 - self.leverage),
                sampling: design_effect * grain * count / mean,
            }
        })
    }

    /// Genomic control: the factor on the dispersion at which the median function counts as unchanged. It takes in
    /// what differs between two builds but not between their runs, such as the layout of their code.
    fn inflation(&self, ratios: &Ratios) -> Option<f64> {
        let ratio = ratios.scale(self.run_variance())?.ratio;
        let needed = |(amount, vote): (BySide<f64>, f64)| {
            let offset = libm::log(amount.after / amount.before / ratio);
            ((offset / WIDEST_SCATTER).powi(2) - ratios.variance(amount, ratio, 0.0), vote)
        };
        Some(weighted_quantile(ratios.votes().map(needed), 0.5)? / self.run_variance())
    }

    pub fn spread(&self, pooled: &Pooled, function: FunctionId, reach: Reach) -> Spread {
        let design_effect = pooled.design_effect(&pooled.costs[function.index()][reach]);
        Spread {
            design_effect,
            ..Spread::of(self.variances(pooled, function, reach), self.run_noise.powi(2))
        }
    }
}

/// The mean of what the self costs' variances exceed their sampling error by, each weighted by its precision.
pub fn dispersion(all: impl Iterator<Item = RunVariance>, prior: f64) -> f64 {
    const ROUNDS: usize = 4;
    let observations = Vec::from_iter(all.filter(|observed| observed.sampling < MOST_SAMPLING_VARIANCE));
    (0..ROUNDS).fold(prior, |estimate, _| {
        let (mut weights, mut sum) = (PRIOR_FREEDOM, PRIOR_FREEDOM * prior);
        for &RunVariance { freedom, variance, sampling } in &observations {
            let usual = sampling + estimate;
            let weight = freedom * (estimate / usual).powi(2);
            weights += weight;
            sum += weight * (variance.min(WILDEST * usual) - sampling);
        }
        (sum / weights).max(prior / WILDEST.powi(2))
    })
}

/// The size factors of a side's runs. Their mean is 1.
fn run_lengths(pooled: &Pooled, side: Side, dispersion: f64) -> Vec<f64> {
    let runs = &pooled.runs[side];
    let whole = pooled.whole.amount[side];
    if whole < pooled.size[side] / 2.0 || runs.iter().any(|run| run.whole <= 0.0) {
        return vec![1.0; runs.len()];
    }
    let length = |run: &RunAmounts| {
        let means = pooled.tracked.iter().map(|&function| pooled.amount(function).own[side]);
        let mut amounts =
            Vec::from_iter(means.zip(&run.tracked).map(|(before, own)| BySide { before, after: own.own }));
        let wholes = BySide { before: whole, after: run.whole };
        let untracked = |side| wholes[side] - amounts.iter().map(|amount| amount[side]).sum::<f64>();
        amounts.push(BySide::from_fn(untracked));
        let grains = BySide { before: pooled.grains[side], after: pooled.grains[side] * runs.len() as f64 };
        Ratios::new(&amounts, grains).scale(dispersion).map_or(run.whole / whole, |scale| scale.ratio)
    };
    let lengths: Vec<f64> = runs.iter().map(length).collect();
    let mean = mean(&lengths);
    lengths.iter().map(|length| length / mean).collect()
}
