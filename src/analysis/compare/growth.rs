//! How much a figure of a whole run grew, such as its total or its wall time: a two-sample t-test of the ratio of
//! the means. Where the runs are too few to measure their spread, a z-test with an assumed one stands in.

use super::sides::{BySide, Side};
use crate::analysis::statistics::critical_value;

/// Lets a change of exactly a limit count as that, though neither is exact as a float.
pub const SLACK: f64 = 1e-9;
/// A change that is so many standard deviations beyond the threshold is seen four times in five.
pub const POWER_DEVIATIONS: f64 = 0.84;
/// The coefficient of variation that is assumed of a whole run.
const USUAL_NOISE: f64 = 0.05;
/// The spread of the runs speaks for itself from so many degrees of freedom on: three runs on each side.
const ENOUGH_FREEDOM: usize = 4;
/// Keeps the bounds finite.
const WIDEST_MARGIN: f64 = 20.0;

/// As fractions of the mean before.
#[derive(Clone, Copy, Debug)]
pub struct Growth {
    pub estimate: f64,
    /// The bounds of the interval at the level `1 - alpha`.
    pub low: f64,
    pub high: f64,
    /// The standard error of the logarithm of the ratio, widened so that a normal quantile gives the interval.
    pub(super) error: f64,
}

impl Growth {
    /// `values` has the figure of each run, and `sampling` is the relative variance that sampling gives the ratio.
    /// `noise` overrides the assumed spread. `None` if there is nothing before.
    pub(super) fn of(
        values: &BySide<Vec<f64>>,
        sampling: f64,
        noise: Option<f64>,
        alpha: f64,
    ) -> Option<Self> {
        let means = BySide::from_fn(|side| mean(&values[side]));
        let over_runs = BySide::from_fn(|side| 1.0 / values[side].len().max(1) as f64).sum();
        let observed = relative_variance(values) * over_runs;
        let normal = critical_value(alpha, f64::INFINITY);
        let margin = match freedom(values) {
            freedom @ ENOUGH_FREEDOM.. => {
                (critical_value(alpha, freedom as f64) * observed.sqrt()).max(normal * sampling.sqrt())
            }
            _ => normal * observed.max(sampling + noise.unwrap_or(USUAL_NOISE).powi(2) * over_runs).sqrt(),
        };
        Self::within(means, margin, alpha)
    }

    /// The paired t-test, for runs that were made two by two. `None` also if the pairs are too few to show their
    /// spread, which has the sampling error in it.
    pub(super) fn of_pairs(values: &BySide<Vec<f64>>, alpha: f64) -> Option<Self> {
        let pairs = values.before.len();
        let freedom = pairs.checked_sub(1).filter(|&freedom| freedom >= ENOUGH_FREEDOM)? as f64;
        let means = BySide::from_fn(|side| mean(&values[side]));
        let difference = |(before, after): (&f64, &f64)| after / means.after - before / means.before;
        let squares: f64 = values.before.iter().zip(&values.after).map(|it| difference(it).powi(2)).sum();
        Self::within(means, critical_value(alpha, freedom) * (squares / freedom / pairs as f64).sqrt(), alpha)
    }

    /// `margin` is half the width of the interval of the ratio's logarithm.
    fn within(means: BySide<f64>, margin: f64, alpha: f64) -> Option<Self> {
        let margin = margin.min(WIDEST_MARGIN);
        let ratio = means.after / means.before;
        (means.before > 0.0).then(|| Self {
            estimate: means.rise() / means.before,
            low: ratio * libm::exp(-margin) - 1.0,
            high: ratio * libm::exp(margin) - 1.0,
            error: margin / critical_value(alpha, f64::INFINITY),
        })
    }

    /// The estimate, if the interval leaves out 0 and the change is at least `least`.
    pub fn real_change(self, least: f64) -> Option<f64> {
        ((self.low > SLACK || self.high < -SLACK) && self.estimate.abs() + SLACK >= least)
            .then_some(self.estimate)
    }

    pub fn is_beyond(self, limit: f64) -> bool {
        self.estimate > limit + SLACK
    }

    /// The least growth that would be seen four times in five.
    pub(super) fn least_seen(self, alpha: f64) -> f64 {
        libm::expm1(self.error * (critical_value(alpha, f64::INFINITY) + POWER_DEVIATIONS))
    }
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

fn freedom(values: &BySide<Vec<f64>>) -> usize {
    values.before.len().saturating_sub(1) + values.after.len().saturating_sub(1)
}

/// The pooled variance of the values, each divided by the mean of its side.
pub fn relative_variance(values: &BySide<Vec<f64>>) -> f64 {
    let squares = |side: Side| match mean(&values[side]) {
        ..=0.0 => 0.0,
        mean => values[side].iter().map(|value| (value / mean - 1.0).powi(2)).sum(),
    };
    BySide::from_fn(squares).sum() / freedom(values).max(1) as f64
}
