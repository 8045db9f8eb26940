//! Intervals and tests for shares of samples. Every p-value is two-sided.

use std::f64::consts::SQRT_2;

use libm::{erfc, exp, lgamma, log};

/// The normal quantile of a 95% interval.
const Z: f64 = 1.959_963_984_540_054;

/// The 95% Wilson interval of a share seen on `hits` of `samples`.
pub fn wilson(hits: f64, samples: f64) -> (f64, f64) {
    if samples == 0.0 {
        return (0.0, 1.0);
    }
    let lower = |hits: f64| {
        let spread = Z * (hits * (samples - hits).max(0.0) / samples + Z * Z / 4.0).sqrt();
        if hits <= 0.0 { 0.0 } else { (hits + Z * Z / 2.0 - spread) / (samples + Z * Z) }
    };
    (lower(hits), 1.0 - lower(samples - hits))
}

/// The p-value of the pooled z-test that two shares, each `(hits, samples)`, are equal.
pub fn two_proportions((a, of_a): (f64, f64), (b, of_b): (f64, f64)) -> f64 {
    let pooled = (a + b) / (of_a + of_b);
    if of_a == 0.0 || of_b == 0.0 || pooled <= 0.0 || pooled >= 1.0 {
        return 1.0;
    }
    let error = (pooled * (1.0 - pooled) * (1.0 / of_a + 1.0 / of_b)).sqrt();
    erfc((a / of_a - b / of_b).abs() / error / SQRT_2)
}

/// Holm's correction: raises each p-value to allow for how many tests were made.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_unstable_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let (mut adjusted, mut highest) = (vec![1.0; order.len()], 0.0f64);
    for (rank, &test) in order.iter().enumerate() {
        highest = highest.max(p_values[test] * (order.len() - rank) as f64);
        adjusted[test] = highest.min(1.0);
    }
    adjusted
}

/// What Welch's test needs of a value in each run. Runs where it is 0 need not be added.
#[derive(Clone, Copy, Default)]
pub struct Moments {
    sum: f64,
    squares: f64,
}

impl Moments {
    pub fn add(&mut self, value: f64) {
        self.sum += value;
        self.squares += value * value;
    }

    /// The mean, and its variance.
    fn mean(self, runs: f64) -> (f64, f64) {
        let mean = self.sum / runs;
        (mean, (self.squares - self.sum * mean).max(0.0) / (runs - 1.0) / runs)
    }
}

/// The p-value of Welch's test that two means are equal, each over two runs or more.
pub fn welch((a, runs_a): (Moments, usize), (b, runs_b): (Moments, usize)) -> f64 {
    let (runs_a, runs_b) = (runs_a as f64, runs_b as f64);
    let ((mean_a, variance_a), (mean_b, variance_b)) = (a.mean(runs_a), b.mean(runs_b));
    let (gap, variance) = (mean_a - mean_b, variance_a + variance_b);
    // Without spread, rounding alone would make equal means differ.
    let equal = gap.abs() < 1e-12;
    if equal || variance == 0.0 {
        return f64::from(equal);
    }
    let part = variance_a / variance;
    let freedom = 1.0 / (part.powi(2) / (runs_a - 1.0) + (1.0 - part).powi(2) / (runs_b - 1.0));
    incomplete_beta(freedom / 2.0, 0.5, freedom / (freedom + gap * gap / variance))
}

/// `1 / (1 + term(1) / (1 + term(2) / ...))`, evaluated from far enough down for the fraction here.
fn continued_fraction(term: impl Fn(u32) -> f64) -> f64 {
    1.0 / (1..=120).rev().fold(1.0, |below, index| 1.0 + term(index) / below)
}

/// The regularised incomplete beta function.
fn incomplete_beta(a: f64, b: f64, x: f64) -> f64 {
    let tail = |a: f64, b: f64, x: f64| {
        let front = a * log(x) + b * log(1.0 - x) + lgamma(a + b) - lgamma(a) - lgamma(b);
        let term = |index: u32| {
            let (m, n) = (f64::from(index / 2), f64::from(index));
            let factor = if index.is_multiple_of(2) { m * (b - m) } else { -(a + m) * (a + b + m) };
            factor * x / ((a + n - 1.0) * (a + n))
        };
        exp(front) / a * continued_fraction(term)
    };
    // The fraction converges quickly only on the near side of the mean.
    if x < (a + 1.0) / (a + b + 2.0) { tail(a, b, x) } else { 1.0 - tail(b, a, 1.0 - x) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_close(ours: f64, expected: f64) {
        assert!((ours - expected).abs() <= 1e-8 * expected, "{ours} is not {expected}");
    }

    /// `scipy.stats.binomtest(hits, samples).proportion_ci(method="wilson")`
    #[test]
    fn wilson_agrees_with_scipy() {
        for (hits, samples, low, high) in [
            (3.0, 20.0, 0.05236874589621662, 0.3604188647407569),
            (0.0, 20.0, 0.0, 0.16112515805281935),
            (20.0, 20.0, 0.8388748419471808, 1.0),
            (1.0, 1.0, 0.20654931437723745, 1.0),
            (464.0, 3365.0, 0.12665288507596087, 0.14995302535678987),
            (1.0, 1e6, 1.765245767453709e-7, 5.664911804311442e-6),
        ] {
            assert_close(wilson(hits, samples).0, low);
            assert_close(wilson(hits, samples).1, high);
        }
    }

    /// `scipy.stats.chi2_contingency(table, correction=False)`, whose statistic is the square of z.
    #[test]
    fn the_z_test_agrees_with_scipy() {
        for (a, b, p) in [
            ((217.0, 3104.0), (464.0, 3365.0), 5.556993779510667e-19),
            ((10.0, 100.0), (20.0, 100.0), 0.04767038065616147),
            ((0.0, 3000.0), (12.0, 3100.0), 0.0006469474519730039),
            ((50.0, 1000.0), (51.0, 1000.0), 0.9186649681722273),
            ((3.0, 20.0), (9.0, 20.0), 0.03843393023678176),
            ((100.0, 1000.0), (140.0, 1000.0), 0.005915851074238032),
        ] {
            assert_close(two_proportions(a, b), p);
        }
    }

    fn runs(values: &[f64]) -> (Moments, usize) {
        let mut moments = Moments::default();
        values.iter().for_each(|&value| moments.add(value));
        (moments, values.len())
    }

    /// `scipy.stats.ttest_ind(a, b, equal_var=False)`
    #[test]
    fn welch_agrees_with_scipy() {
        let cases: [(&[f64], &[f64], f64); 5] = [
            (&[0.07, 0.068, 0.072], &[0.138, 0.14, 0.131], 0.00038669937218485813),
            (&[0.1, 0.2, 0.3], &[0.15, 0.22, 0.4, 0.31, 0.28], 0.3692460969212027),
            (&[0.0, 0.0, 0.0], &[0.02, 0.021, 0.019], 0.0008322931113192301),
            (&[0.5, 0.51, 0.49, 0.5], &[0.5, 0.51, 0.49, 0.501], 0.9668974501683023),
            (&[0.1, 0.12, 0.11, 0.13, 0.09], &[0.13, 0.14, 0.12, 0.16, 0.15], 0.01707168123378265),
        ];
        for (a, b, p) in cases {
            assert_close(welch(runs(a), runs(b)), p);
        }
    }

    #[test]
    fn runs_without_spread_are_equal_or_certainly_not() {
        assert_close(welch(runs(&[0.1; 3]), runs(&[0.1; 7])), 1.0);
        assert!(welch(runs(&[0.1; 3]), runs(&[0.3; 3])) < 1e-9);
    }

    #[test]
    fn holm_steps_down_and_keeps_the_order() {
        for (ours, expected) in holm(&[0.04, 0.01, 0.03, 0.6]).into_iter().zip([0.09, 0.04, 0.09, 0.6]) {
            assert_close(ours, expected);
        }
    }
}
