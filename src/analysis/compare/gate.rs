//! From the tests to one of three answers.
//!
//! Functions are tested at the scale of the typical one, which takes out the speed of the machine and the length of
//! the runs. Where the work is fixed, an unscaled test is added, and a test of the total and of the wall time. The
//! unscaled test drops a scaled finding only by refuting it. A pass needs the power to see a doubling, or figures
//! that rule one out.

use super::causes::{AS_GOOD, Explanation};
use super::comparison::{Comparison, Detectable, Outcome, Settings, Verdict};
use super::growth::Growth;
use super::noise::Noise;
use super::pooled::Pooled;
use super::runs::Runs;
use super::scale::{self, Ratios, Scale};
use super::sides::{BySide, Reach};
use super::significance::Test;
use crate::analysis::counts::Sampling;

/// The least change that counts by default, and half of it with three or more runs on each side.
pub const USUAL_MIN_CHANGE: f64 = 0.01;
/// The coefficient of variation that is assumed of wall time, where the runs are too few to show it.
const USUAL_WALL_NOISE: f64 = 0.1;

const TOO_NOISY: &str = "one function could double the total and not show in these runs; \
    record for longer or at a higher rate, and three or more runs on each side";
const NO_SCALE: &str = "too little else ran to tell a slower function from a longer run; \
    record a fixed amount of work, and give --absolute";
const UNSTEADY_WALL: &str =
    "the wall time may have doubled; record more runs on each side, or on a quieter machine";
const GUESSED_COUNT: &str = "the number of samples is a guess, and the verdict depends on it; \
    give the recordings themselves, or fold them with --header";

pub fn compare(runs: &Runs, settings: &Settings) -> Comparison {
    let mut pooled = Pooled::new(runs, settings);
    let mut comparison = judge(runs, &pooled, settings);
    if runs.all().any(|run| run.sampling.is_guess()) && !comparison.is_regression() {
        // A pass must hold with the fewest samples that fit, which were just tried, and with no sampling error.
        let has_no_least =
            runs.can_scale() && runs.all().any(|run| matches!(run.sampling, Sampling::Unknown));
        pooled.grains = BySide::default();
        if has_no_least || judge(runs, &pooled, settings).is_regression() {
            comparison.outcome = Outcome::CannotTell(GUESSED_COUNT);
        }
    }
    comparison
}

fn judge(runs: &Runs, pooled: &Pooled, settings: &Settings) -> Comparison {
    let alpha = settings.alpha;
    let assumed_noise = settings.run_noise.or(runs.are_repeatable().then_some(0.0));
    let has_many_runs = runs.runs.before.len().min(runs.runs.after.len()) >= 3;
    let min_change = settings.min_change.unwrap_or(USUAL_MIN_CHANGE / if has_many_runs { 2.0 } else { 1.0 });
    let is_absolute = settings.absolute || !runs.can_scale();

    let ratios = Ratios::new(&scale::steady_costs(pooled), pooled.grains);
    let noise = Noise::measure(pooled, &ratios, assumed_noise);
    let test_at = |ratio, variance| Test::new(pooled, &noise, Scale { ratio, variance }, alpha, min_change);
    let typical = ratios.scale(noise.run_variance()).unwrap_or(Scale { ratio: 1.0, variance: f64::INFINITY });
    let scaled = runs.can_scale().then(|| test_at(typical.ratio, typical.variance));
    let growth = |values: &BySide<Vec<f64>>, sampling, noise| {
        let paired = runs.are_paired.then(|| Growth::of_pairs(values, alpha)).flatten();
        paired.or_else(|| Growth::of(values, sampling, noise, alpha))
    };
    // Unscaled, the error of the scale is that of the machine's speed.
    let speed = growth(&noise.lengths, 0.0, assumed_noise).filter(|_| !runs.is_signed());
    let unscaled = is_absolute.then(|| test_at(1.0, speed.map_or(0.0, |speed| speed.error.powi(2))));

    let growth_of = |values| growth(&values, pooled.sampling_variance(), assumed_noise);
    let total = growth_of(BySide::from_fn(|side| pooled.runs[side].iter().map(|run| run.judged).collect()));
    // A net of gains and losses can be near 0, where any change is a huge growth.
    let total = total.filter(|_| is_absolute && !runs.is_signed());
    let wall_noise = settings.run_noise.or(Some(USUAL_WALL_NOISE));
    let wall_growth = growth(&runs.figures(|run| run.wall.unwrap_or(0.0)), 0.0, wall_noise);
    let wall_growth = wall_growth.filter(|_| runs.all().all(|run| run.wall.is_some()));
    // Wall time includes that of ignored functions, and says nothing of memory.
    let wall = wall_growth.filter(|_| is_absolute && runs.can_scale() && !pooled.is_ignored.contains(&true));
    let change = |growth: Option<Growth>| growth?.real_change(min_change);
    let [total_rise, wall_rise] = [total, wall].map(|growth| change(growth).filter(|&change| change > 0.0));
    let scaled_gain = || scaled.as_ref()?.gain().filter(|gain| total.is_none_or(|total| total.low <= -gain));

    let explain_unscaled = |test| Explanation::of(test, None, total_rise.is_some(), settings);
    let by_scaled = scaled.as_ref().map(|test| Explanation::of(test, unscaled.as_ref(), false, settings));
    let explanations = by_scaled.into_iter().chain(unscaled.as_ref().map(explain_unscaled));
    let explanation = explanations.reduce(combined).expect("one test is always made");

    let least_seen =
        |share| scaled.iter().chain(&unscaled).filter_map(|test| test.least_seen(share)).reduce(f64::min);
    let in_total = total.map(|total| total.least_seen(alpha).max(min_change));
    let in_new = least_seen(0.0);
    let is_shown_by_shares =
        |test: &Test| in_new.is_some_and(|rise| rise <= 1.0) && test.rules_out_doubling();
    let can_see = scaled.as_ref().is_some_and(|test| test.sees_doubling(true) || is_shown_by_shares(test))
        || unscaled.as_ref().is_some_and(|test| test.sees_doubling(false))
        || in_total.is_some_and(|rise| rise <= 1.0);
    let outcome = match () {
        () if !explanation.causes.is_empty() || total_rise.or(wall_rise).is_some() => Outcome::Regression,
        () if wall.is_some_and(|wall| wall.high >= 1.0) => Outcome::CannotTell(UNSTEADY_WALL),
        () if can_see => Outcome::Pass,
        () if !is_absolute && test_at(1.0, 0.0).sees_doubling(false) => Outcome::CannotTell(NO_SCALE),
        () => Outcome::CannotTell(TOO_NOISY),
    };
    Comparison {
        outcome,
        is_absolute,
        run_noise: noise.run_noise,
        growth: growth_of(runs.figures(|run| run.weight.to_f64())),
        wall_growth,
        total_rise,
        wall_rise,
        gain: change(total).filter(|&change| change < 0.0).map(f64::abs).or_else(scaled_gain),
        detectable: Detectable { in_tenth: least_seen(0.1), in_new, in_total },
        ..super::rows::of_functions(runs, &explanation, settings)
    }
}

/// The changes that either test finds, with the causes of one.
fn combined<'a>(scaled: Explanation<'a>, unscaled: Explanation<'a>) -> Explanation<'a> {
    // On a slower machine everything rises, so unscaled causes are named only if they stand out from the rest.
    let (causes, whole) = (&unscaled.causes, unscaled.test.judged());
    let named = BySide::from_fn(|side| causes.iter().map(|cause| cause.amount[side]).sum::<f64>());
    let is_one_leaf = matches!(&causes[..], [cause] if cause.candidate.reach == Reach::Own);
    let stands_out =
        named.rise() >= AS_GOOD * whole.rise() && (is_one_leaf || named.before < AS_GOOD * whole.before);
    let tells_more = stands_out && causes.len() >= scaled.causes.len().max(1);
    let (mut chosen, other) = if tells_more { (unscaled, scaled) } else { (scaled, unscaled) };
    for (findings, others) in chosen.findings.iter_mut().zip(other.findings) {
        for (finding, other) in [(&mut findings.own, others.own), (&mut findings.total, others.total)] {
            if finding.verdict == Verdict::Same && other.verdict != Verdict::Same {
                *finding = other;
            }
        }
    }
    chosen
}
