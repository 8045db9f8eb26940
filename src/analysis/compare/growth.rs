//! How much the total of an average run grew, and how surely.

use super::pooled::{Pooled, RunAmounts};
use super::sides::{BySide, Side};
use crate::analysis::statistics::critical_value;

/// How much a run's total is taken to vary, as a fraction of itself, where the runs are too few to tell.
const USUAL_NOISE: f64 = 0.05;
/// The spread of the runs speaks for itself from so many degrees of freedom on: three runs on each side.
const ENOUGH_FREEDOM: usize = 4;
/// Keeps the bounds finite.
const WIDEST_MARGIN: f64 = 20.0;

/// As fractions of the total before.
#[derive(Clone, Copy, Debug)]
pub struct Growth {
    pub estimate: f64,
    /// The bounds of the interval at the level `1 - alpha`.
    pub low: f64,
    pub high: f64,
    /// Half the interval's width, on the scale of logarithms.
    pub(super) margin: f64,
}

impl Growth {
    /// The growth of what `total` takes from each run; `None` if there is nothing before. `noise` overrides the
    /// usual noise of a total.
    pub(super) fn of(
        pooled: &Pooled,
        total: impl Fn(&RunAmounts) -> f64,
        noise: Option<f64>,
        alpha: f64,
    ) -> Option<Self> {
        let counts = BySide::from_fn(|side| pooled.runs[side].len().max(1) as f64);
        let means = BySide::from_fn(|side| pooled.runs[side].iter().map(&total).sum::<f64>() / counts[side]);
        if means.before <= 0.0 {
            return None;
        }
        let mut squares = 0.0;
        let mut freedom = 0;
        let mut sampling = 0.0;
        for side in Side::BOTH.into_iter().filter(|&side| means[side] > 0.0) {
            squares +=
                pooled.runs[side].iter().map(|run| (total(run) / means[side] - 1.0).powi(2)).sum::<f64>();
            freedom += pooled.runs[side].len() - 1;
            if pooled.whole.samples[side] > 0.0 {
                sampling += pooled.lumpiness(&pooled.whole) / pooled.whole.samples[side];
            }
        }
        let over_runs = 1.0 / counts.before + 1.0 / counts.after;
        let observed = squares / freedom.max(1) as f64 * over_runs;
        let margin = if freedom >= ENOUGH_FREEDOM {
            let by_spread = critical_value(alpha, freedom as f64) * observed.sqrt();
            by_spread.max(critical_value(alpha, f64::INFINITY) * sampling.sqrt())
        } else {
            let assumed = sampling + noise.unwrap_or(USUAL_NOISE).powi(2) * over_runs;
            critical_value(alpha, f64::INFINITY) * observed.max(assumed).sqrt()
        };
        let margin = margin.min(WIDEST_MARGIN);
        let ratio = means.after / means.before;
        Some(Self {
            estimate: means.rise() / means.before,
            low: ratio * libm::exp(-margin) - 1.0,
            high: ratio * libm::exp(margin) - 1.0,
            margin,
        })
    }
}
