//! Intervals, tests and distributions. Every p-value is two-sided.

use std::f64::consts::SQRT_2;

use libm::{erfc, exp, lgamma, log};

/// From so many degrees of freedom on, Student's distribution is taken for the normal one.
const NEARLY_NORMAL: f64 = 1000.0;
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

/// By how many standard deviations the second of two Poisson counts is too high, if it should make up
/// `second_part` of their sum; negative if it is too low.
///
/// This is the root of the likelihood ratio test, with half a count taken off the difference. Unlike a z-test,
/// it holds for small counts and for runs of very different lengths.
pub fn poisson_deviation(first: f64, second: f64, second_part: f64) -> f64 {
    let sum = first + second;
    let expected = sum * second_part;
    let excess = ((second - expected).abs() - 0.5).max(0.0).copysign(second - expected);
    let term = |expected: f64, excess: f64| (expected + excess) * libm::log1p(excess / expected);
    let deviance = 2.0 * (term(expected, excess) + term(sum - expected, -excess));
    deviance.max(0.0).sqrt().copysign(excess)
}

/// The chance of so many standard deviations or more, either way, in Student's distribution. With infinite
/// `freedom` that is the normal distribution.
pub fn two_sided_p(deviations: f64, freedom: f64) -> f64 {
    if freedom >= NEARLY_NORMAL {
        return erfc(deviations.abs() / SQRT_2);
    }
    incomplete_beta(freedom / 2.0, 0.5, freedom / (freedom + deviations * deviations))
}

/// The number of standard deviations whose [`two_sided_p`] is `p`.
pub fn critical_value(p: f64, freedom: f64) -> f64 {
    bisect(1e4, |deviations| two_sided_p(deviations, freedom) <= p)
}

/// The least number from 0 to `most` that `is_enough`, which must also hold of all greater ones.
pub fn bisect(most: f64, is_enough: impl Fn(f64) -> bool) -> f64 {
    const HALVINGS: usize = 48;
    let mut low = 0.0;
    let mut high = most;
    for _ in 0..HALVINGS {
        let middle = (low + high) / 2.0;
        if is_enough(middle) { high = middle } else { low = middle }
    }
    high
}

/// Of pairs of a value and its weight, the least value at or below which this part of the weight lies.
pub fn weighted_quantile(values: impl Iterator<Item = (f64, f64)>, part: f64) -> Option<f64> {
    let mut values: Vec<(f64, f64)> = values.collect();
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut missing = part * values.iter().map(|(_, weight)| weight).sum::<f64>();
    values.into_iter().find_map(|(value, weight)| {
        missing -= weight;
        (missing <= 0.0).then_some(value)
    })
}

/// `1 / (1 + term(1) / (1 + term(2) / ...))`.
fn continued_fraction(term: impl Fn(u32) -> f64) -> f64 {
    /// Enough for the fraction of [`incomplete_beta`] to converge.
    const TERMS: u32 = 120;
    1.0 / (1..=TERMS).rev().fold(1.0, |below, index| 1.0 + term(index) / below)
}

/// The regularised incomplete beta function.
fn incomplete_beta(a: f64, b: f64, x: f64) -> f64 {
    let tail = |a: f64, b: f64, x: f64| {
        let front = a * log(x) + b * log(1.0 - x) + lgamma(a + b) - lgamma(a) - lgamma(b);
        let term = |index: u32| {
            let m = f64::from(index / 2);
            let n = f64::from(index);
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

    /// `2 * scipy.stats.t.sf(deviations, freedom)`
    #[test]
    fn tails_and_critical_values_agree_with_scipy() {
        for (deviations, freedom, p) in [
            (0.3, 4.0, 0.7791214282774598),
            (2.5, 4.0, 0.06676654481198814),
            (4.2, 8.0, 0.002996513701081226),
            (3.0, 13.5, 0.009879887302668509),
            (6.0, 200.0, 9.115120348810346e-09),
            (3.5, f64::INFINITY, 0.00046525815807105003),
        ] {
            assert_close(two_sided_p(deviations, freedom), p);
            assert_close(critical_value(p, freedom), deviations);
        }
    }

    /// Twice the lesser tail of `scipy.stats.binom(first + second, part)` at `second`.
    #[test]
    fn the_test_of_counts_is_close_to_the_exact_one() {
        for (first, second, part, exact) in [
            (0.0, 9.0, 0.5, 3.906e-03),
            (200.0, 451.0, 0.5, 3.265e-23),
            (100.0, 140.0, 0.5, 1.166e-02),
            (5.0, 6.0, 0.1667, 9.227e-03),
            (60.0, 12.0, 0.3333, 2.511e-03),
        ] {
            let p = two_sided_p(poisson_deviation(first, second, part), f64::INFINITY);
            assert!((0.8..1.25).contains(&(p / exact)), "{p} is far from {exact}");
        }
    }
}
