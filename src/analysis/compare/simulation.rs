//! The gate's error rates on simulated programs. `cargo test --lib simulation` prints the table of
//! `docs/statistics.md`.

use std::io::Write;

use super::{Outcome, Runs, Settings, Side, compare};
use crate::analysis::grouping::Grouping;
use crate::model::{Columns, Merge, Profile, Weight};

const SAMPLES: f64 = 5000.0;
/// Between runs: of each function's cost, and of the speed of the machine.
const FUNCTION_NOISE: f64 = 0.06;
const MACHINE_NOISE: f64 = 0.04;

/// SplitMix64.
struct Random(u64);

impl Random {
    /// Between 0 and 1, and never 0.
    fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (((mixed ^ mixed >> 31) >> 11) + 1) as f64 / (1u64 << 53) as f64
    }

    fn normal(&mut self) -> f64 {
        libm::sqrt(-2.0 * libm::log(self.uniform())) * libm::cos(std::f64::consts::TAU * self.uniform())
    }
}

/// What happens to the costliest function.
#[derive(Clone, Copy)]
enum Change {
    None,
    Fixed,
    Renamed,
    Inlined,
    /// It costs this fraction of the total more.
    Slower(f64),
}

/// A run of a program whose functions' costs fall off as 1, 1/2, 1/3 and so on.
fn run(random: &mut Random, functions: usize, change: Change) -> Profile {
    let mut profile = Profile::new(Columns::samples(), Merge::All);
    let sum: f64 = (1..=functions).map(|rank| 1.0 / rank as f64).sum();
    let samples = SAMPLES * libm::exp(MACHINE_NOISE * random.normal());
    for rank in 1..=functions {
        let mut share = 1.0 / rank as f64 / sum;
        // The costliest function is called by the second costliest.
        let mut names = vec!["main".to_owned(), format!("caller{}", rank.max(2) % 6)];
        names.extend((1..=rank.max(2)).rev().take(if rank == 1 { 2 } else { 1 }).map(|at| format!("f{at}")));
        match if rank == 1 { change } else { Change::None } {
            Change::None => {}
            Change::Fixed => share /= 20.0,
            Change::Renamed => names[3] += "_renamed",
            Change::Inlined => names.truncate(3),
            Change::Slower(rise) => share += rise,
        }
        let mean = samples * share * libm::exp(FUNCTION_NOISE * random.normal());
        // The mean is large enough for a Poisson count to be about normal.
        let count = (mean + mean.sqrt() * random.normal()).round() as u64;
        let stack = Vec::from_iter(names.iter().map(|name| profile.catalog.add_name(name.as_bytes())));
        profile.stacks.add(&stack, 0, &[Weight::from(count)]).unwrap();
    }
    profile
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
                    runs.add(Side::Before, &run(&mut random, functions, Change::None), 0);
                    runs.add(Side::After, &run(&mut random, functions, change), 0);
                }
                outcomes(compare(&runs, settings).outcome)
            };
            (0..TRIALS).filter(is_counted).count() as f64 / TRIALS as f64
        };
        let harmless = [(Change::None, &usual), (Change::None, &absolute), (Change::Fixed, &usual)];
        let harmless = harmless.into_iter().chain([(Change::Renamed, &usual), (Change::Inlined, &usual)]);
        let alarms = Vec::from_iter(
            harmless.map(|(change, settings)| count(change, settings, |it| it != Outcome::Pass)),
        );
        let power =
            [0.1, 0.2, 1.0].map(|rise| count(Change::Slower(rise), &usual, |it| it == Outcome::Regression));
        is_right &= alarms.iter().sum::<f64>() / alarms.len() as f64 <= usual.alpha;
        is_right &= power[2] == 1.0 && (runs_a_side == 1 || power[1] >= 0.8);
        let rates = Vec::from_iter(
            alarms.iter().chain(&power).map(|rate| format!("{}%", (1e3 * rate).round() / 10.0)),
        );
        table += &format!("| {functions} | {runs_a_side} | {} |\n", rates.join(" | "));
    }
    assert!(is_right, "{table}");
    std::io::stdout().write_all(table.as_bytes()).unwrap();
}
