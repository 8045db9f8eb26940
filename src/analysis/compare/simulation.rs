//! The gate's error rates on a simulated program. `docs/statistics.md` has the table that this prints:
//!
//! ```sh
//! cargo test --lib simulation
//! ```

use std::f64::consts::TAU;
use std::io::Write;

use super::runs::Runs;
use super::settings::Settings;
use super::sides::Side;
use super::steps::compare;
use crate::analysis::grouping::Grouping;
use crate::model::{Columns, Merge, Profile, Weight};

const FUNCTIONS: usize = 24;
const CALLERS: usize = 6;
/// The function that gets slower. It has 6.6% of the total.
const CULPRIT: usize = 3;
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
        libm::sqrt(-2.0 * libm::log(self.uniform())) * libm::cos(TAU * self.uniform())
    }

    /// A factor around 1.
    fn factor(&mut self, noise: f64) -> f64 {
        libm::exp(noise * self.normal())
    }

    /// A count with this mean, which is large enough for a Poisson count to be about normal.
    fn count(&mut self, mean: f64) -> u64 {
        (mean + mean.sqrt() * self.normal()).round() as u64
    }
}

#[derive(Clone, Copy)]
enum Change {
    None,
    /// The costliest function, a quarter of the total, all but vanishes.
    Fix,
    /// The culprit costs this fraction of the total more.
    Slower(f64),
}

/// A run of a program whose functions' costs fall off as 1, 1/2, 1/3 and so on.
fn run(random: &mut Random, change: Change) -> Profile {
    let mut profile = Profile::new(Columns::samples(), Merge::All);
    let sum: f64 = (1..=FUNCTIONS).map(|rank| 1.0 / rank as f64).sum();
    let samples = SAMPLES * random.factor(MACHINE_NOISE);
    for function in 0..FUNCTIONS {
        let share = 1.0 / (function + 1) as f64 / sum;
        let share = match change {
            Change::Fix if function == 0 => share / 20.0,
            Change::Slower(rise) if function == CULPRIT => share + rise,
            _ => share,
        };
        let mean = samples * share * random.factor(FUNCTION_NOISE);
        let names = [
            "main".to_owned(),
            format!("caller_{}", letter(function % CALLERS)),
            format!("leaf_{}", letter(function)),
        ];
        let stack = names.map(|name| profile.catalog.add_name(name.as_bytes()));
        profile.stacks.add(&stack, 0, &[Weight::from(random.count(mean))]).unwrap();
    }
    profile
}

fn letter(index: usize) -> char {
    char::from(b'a' + index as u8)
}

/// The fraction of `trials` in which the gate trips.
fn trip_rate(trials: usize, runs_a_side: usize, change: Change, settings: &Settings) -> f64 {
    let mut random = Random(runs_a_side as u64);
    let trips = |_: &usize| {
        let mut runs = Runs::new(Grouping::Function);
        for _ in 0..runs_a_side {
            runs.add(Side::Before, &run(&mut random, Change::None), 0);
            runs.add(Side::After, &run(&mut random, change), 0);
        }
        compare(runs, settings).is_regression()
    };
    (0..trials).filter(trips).count() as f64 / trials as f64
}

#[test]
fn false_alarms_stay_within_alpha_and_regressions_are_found() {
    let usual = Settings::default();
    let lenient = Settings { alpha: 0.05, ..Settings::default() };
    let absolute = Settings { absolute: true, ..Settings::default() };
    let mut table =
        String::from("runs | none | fix | none, --absolute | none, --alpha 0.05 | 2% | 5% | 10%\n");
    let mut is_right = true;
    for (runs, least_power) in [(1, [0.0, 0.5, 0.98]), (3, [0.15, 0.95, 1.0]), (5, [0.5, 1.0, 1.0])] {
        table += &runs.to_string();
        for (change, settings) in [
            (Change::None, &usual),
            (Change::Fix, &usual),
            (Change::None, &absolute),
            (Change::None, &lenient),
        ] {
            let rate = trip_rate(400, runs, change, settings);
            table += &format!(" | {:.2}%", 100.0 * rate);
            is_right &= rate <= settings.alpha;
        }
        for (rise, least) in [0.02, 0.05, 0.1].into_iter().zip(least_power) {
            let power = trip_rate(100, runs, Change::Slower(rise), &usual);
            table += &format!(" | {:.0}%", 100.0 * power);
            is_right &= power >= least;
        }
        table += "\n";
    }
    assert!(is_right, "{table}");
    std::io::stdout().write_all(table.as_bytes()).unwrap();
}
