//! The gate's error rates on simulated programs. `cargo test --lib simulation` prints the table of
//! `docs/statistics.md`.

use std::io::Write;

use super::{Outcome, Runs, Settings, Side, compare};
use crate::analysis::grouping::Grouping;
use crate::analysis::synthetic::{self, Random};
use crate::model::Profile;

const SAMPLES: f64 = 5000.0;
/// Between runs: of each function's cost, and of the speed of the machine.
const FUNCTION_NOISE: f64 = 0.06;
const MACHINE_NOISE: f64 = 0.04;

/// What happens to the costliest function.
#[derive(Clone, Copy)]
enum SimulatedChange {
    None,
    Fixed,
    Renamed,
    Inlined,
    /// It costs this fraction of the total more.
    Slower(f64),
}

/// A run of a program whose functions' costs fall off as 1, 1/2, 1/3 and so on.
fn run(random: &mut Random, functions: usize, change: SimulatedChange) -> Profile {
    let samples = SAMPLES * random.factor(MACHINE_NOISE);
    synthetic::profile((1..=functions).map(|rank| {
        let mut share = synthetic::share(rank, functions);
        // The costliest function is called by the second costliest.
        let mut stack = format!("main;caller{};f{}", rank.max(2) % 6, rank.max(2));
        match change {
            _ if rank > 1 => {}
            SimulatedChange::Inlined => {}
            SimulatedChange::Renamed => stack += ";f1_renamed",
            SimulatedChange::None => stack += ";f1",
            SimulatedChange::Fixed => (stack, share) = (stack + ";f1", share / 20.0),
            SimulatedChange::Slower(rise) => (stack, share) = (stack + ";f1", share + rise),
        }
        let mean = samples * share * random.factor(FUNCTION_NOISE);
        (stack, random.count(mean))
    }))
}

#[test]
fn false_alarms_stay_within_alpha_and_regressions_are_found() {
    const TRIALS: usize = 200;
    let (usual, absolute) = (Settings::default(), Settings { absolute: true, ..Settings::default() });
    let mut table =
        "| functions | runs | none | --absolute | fix | rename | inlining | 10% | 20% | 100% |\n".to_owned();
    let mut is_right = true;
    for (functions, runs_a_side) in [(24, 1), (24, 5), (3, 1), (3, 5), (2, 1), (2, 5)] {
        let mut random = Random((functions * runs_a_side) as u64);
        let mut count = |change, settings, outcomes: fn(Outcome) -> bool| {
            let is_counted = |_: &usize| {
                let mut runs = Runs::new(Grouping::Function);
                for _ in 0..runs_a_side {
                    runs.add(Side::Before, &run(&mut random, functions, SimulatedChange::None), 0);
                    runs.add(Side::After, &run(&mut random, functions, change), 0);
                }
                outcomes(compare(&runs, settings).outcome)
            };
            (0..TRIALS).filter(is_counted).count() as f64 / TRIALS as f64
        };
        let harmless = [
            (SimulatedChange::None, &usual),
            (SimulatedChange::None, &absolute),
            (SimulatedChange::Fixed, &usual),
        ];
        let harmless = harmless
            .into_iter()
            .chain([(SimulatedChange::Renamed, &usual), (SimulatedChange::Inlined, &usual)]);
        let alarms = Vec::from_iter(
            harmless.map(|(change, settings)| count(change, settings, |it| it != Outcome::Pass)),
        );
        let power = [0.1, 0.2, 1.0]
            .map(|rise| count(SimulatedChange::Slower(rise), &usual, |it| it == Outcome::Regression));
        is_right &= alarms.iter().sum::<f64>() / alarms.len() as f64 <= usual.alpha;
        is_right &= power[2] == 1.0 && (runs_a_side == 1 || power[1] >= 0.8);
        let rates = Vec::from_iter(alarms.into_iter().chain(power).map(synthetic::percent));
        table += &format!("| {functions} | {runs_a_side} | {} |\n", rates.join(" | "));
    }
    assert!(is_right, "{table}");
    std::io::stdout().write_all(table.as_bytes()).unwrap();
}
