//! The error rates of trends on simulated series. `cargo test --lib trend::simulation` prints the table of
//! `docs/statistics.md`.

use std::io::Write;

use super::{Reread, Series, ShiftKind, trend};
use crate::analysis::compare::Settings;
use crate::analysis::grouping::Grouping;
use crate::analysis::synthetic::{self, Random};

const FUNCTIONS: usize = 12;
const SAMPLES: f64 = 2500.0;
/// Between profiles: of each function's cost, and of the speed of the machine.
const FUNCTION_NOISE: f64 = 0.06;
const MACHINE_NOISE: f64 = 0.1;
/// The function that changes. It has 8% of the total.
const RANK: usize = 4;

/// What happens two thirds of the way through.
#[derive(Clone, Copy, PartialEq)]
enum TrendScenario {
    None,
    /// Nothing, but each function's noise carries half of itself over to the next profile.
    Wandering,
    SlowerMachine,
    Rename,
    /// By this factor.
    Changed(ShiftKind, f64),
}

/// Whether the findings are the truth: none, or one of the right function and kind. A step or a spike must also
/// be placed within two profiles.
fn is_right(random: &mut Random, length: usize, event: TrendScenario) -> bool {
    let when = 2 * length / 3;
    let correlation: f64 = if event == TrendScenario::Wandering { 0.5 } else { 0.0 };
    let mut noises = [0.0; FUNCTIONS].map(|_| random.normal());
    let profile = |at: usize| {
        let slowness = if event == TrendScenario::SlowerMachine && at >= when { 1.5 } else { 1.0 };
        let samples = SAMPLES * slowness * random.factor(MACHINE_NOISE);
        synthetic::profile((1..).zip(&mut noises).map(|(rank, noise)| {
            *noise = correlation * *noise + (1.0 - correlation * correlation).sqrt() * random.normal();
            let (suffix, factor) = match if rank == RANK { event } else { TrendScenario::None } {
                TrendScenario::Rename if at >= when => ("_renamed", 1.0),
                TrendScenario::Changed(ShiftKind::Step, factor) if at >= when => ("", factor),
                TrendScenario::Changed(ShiftKind::Spike, factor) if at == when => ("", factor),
                TrendScenario::Changed(ShiftKind::Drift, factor) => {
                    ("", libm::pow(factor, at as f64 / length as f64))
                }
                _ => ("", 1.0),
            };
            let mean =
                samples * synthetic::share(rank, FUNCTIONS) * factor * libm::exp(FUNCTION_NOISE * *noise);
            (format!("main;caller{};f{rank}{suffix}", rank % 3), random.count(mean))
        }))
    };
    let profiles = Vec::from_iter((0..length).map(profile));
    let mut series = Series::new(Grouping::Function);
    profiles.iter().for_each(|profile| series.add(profile).unwrap());
    let reread: &Reread = &|points, take| {
        points.iter().for_each(|&point| take(&profiles[point]));
        Ok(())
    };
    match (event, &trend(&series, reread, &Settings::default(), false).unwrap().changes[..]) {
        (TrendScenario::Changed(kind, _), [change]) => {
            let is_named = change.function.is_some_and(|it| series.name(it) == format!("f{RANK}").as_bytes());
            is_named && change.kind == kind && (kind == ShiftKind::Drift || change.first.abs_diff(when) <= 2)
        }
        (TrendScenario::Changed(..), _) => false,
        (_, changes) => changes.is_empty(),
    }
}

#[test]
fn false_alarms_stay_within_alpha_and_changes_are_found() {
    const TRIALS: usize = 100;
    let mut table =
        "| profiles | none | wandering | machine | rename | step 25% | step 50% | drift | spike |\n"
            .to_owned();
    let (mut are_rates_right, mut independent_alarms) = (true, Vec::new());
    for length in [20, 80] {
        let mut random = Random(length as u64);
        let mut rate = |event| {
            (0..TRIALS).filter(|_| is_right(&mut random, length, event)).count() as f64 / TRIALS as f64
        };
        let alarms = [
            TrendScenario::None,
            TrendScenario::Wandering,
            TrendScenario::SlowerMachine,
            TrendScenario::Rename,
        ]
        .map(|it| 1.0 - rate(it));
        let changes = [
            (ShiftKind::Step, 1.25),
            (ShiftKind::Step, 1.5),
            (ShiftKind::Drift, 1.8),
            (ShiftKind::Spike, 2.5),
        ];
        let found = changes.map(|(kind, factor)| rate(TrendScenario::Changed(kind, factor)));
        let [steady, wandering, slower, renamed] = alarms;
        independent_alarms.extend([steady, slower, renamed]);
        // How much noise persists is only estimated, so `alpha` is not promised for it.
        are_rates_right &= wandering <= 0.1;
        are_rates_right &= length < 60 || found[1..].iter().all(|&rate| rate >= 0.9);
        let rates = Vec::from_iter(alarms.into_iter().chain(found).map(synthetic::percent));
        table += &format!("| {length} | {} |\n", rates.join(" | "));
    }
    let alarm_rate = independent_alarms.iter().sum::<f64>() / independent_alarms.len() as f64;
    assert!(are_rates_right && alarm_rate <= Settings::default().alpha, "{table}");
    std::io::stdout().write_all(table.as_bytes()).unwrap();
}
