//! The error rates of the sequential test, on seeded random programs.

use std::io::Write;

use super::{Answer, BySide, Experiment, Grouping, Settings, Side, TimedRun, Times};
use crate::analysis::synthetic::{self, Random};

const FUNCTIONS: usize = 6;
const SAMPLES: f64 = 2000.0;
const MOST_PAIRS: usize = 30;
const TRIALS: usize = 100;
/// Of the machine's speed between pairs, and of each function's cost between runs.
const MACHINE_NOISE: f64 = 0.1;
const FUNCTION_NOISE: f64 = 0.01;

/// The fourth function, which has a tenth of the total, costs `rise` of the total more after the change.
fn pair(random: &mut Random, noise_in_pair: f64, rise: f64) -> BySide<TimedRun> {
    let length = SAMPLES * random.factor(MACHINE_NOISE);
    BySide::from_fn(|side| {
        let length = length * random.factor(noise_in_pair);
        let cost = |rank| {
            let added = if side == Side::After && rank == 4 { rise } else { 0.0 };
            length * (synthetic::share(rank, FUNCTIONS) + added) * random.factor(FUNCTION_NOISE)
        };
        let costs = Vec::from_iter((1..=FUNCTIONS).map(cost));
        let cpu: f64 = costs.iter().sum();
        // A timer fixes the number of samples, and leaves to chance only where they fall.
        let counts = Vec::from_iter(costs.iter().map(|&cost| random.count(cost) as f64));
        let scale = cpu / counts.iter().sum::<f64>();
        let stack =
            |(index, count): (usize, &f64)| (format!("main;f{}", index + 1), (count * scale).round() as u64);
        let mut profile = synthetic::profile(counts.iter().enumerate().map(stack));
        let waiting = 0.1 * SAMPLES * random.factor(10.0 * noise_in_pair);
        profile.run.wall = Some((cpu + waiting + SAMPLES * noise_in_pair * random.uniform()) as u64);
        TimedRun { profile, times: Times { cpu, waiting, busy_threads: 1.0, is_partial: false } }
    })
}

/// The answers of many experiments, each of which ends once `look` gives one.
fn trials(
    settings: &Settings,
    noise_in_pair: f64,
    rise: f64,
    look: fn(&mut Experiment) -> Option<Answer>,
) -> Vec<Answer> {
    let mut random = Random(26);
    let trial = |_| {
        let mut experiment = Experiment::new(Grouping::Function, settings, false);
        let early = (0..MOST_PAIRS).find_map(|_| {
            experiment.add(&pair(&mut random, noise_in_pair, rise)).unwrap();
            look(&mut experiment)
        });
        early.unwrap_or_else(|| experiment.last_look())
    };
    (0..TRIALS).map(trial).collect()
}

fn rate(answers: &[Answer], holds: impl Fn(&Answer) -> bool) -> f64 {
    answers.iter().filter(|answer| holds(answer)).count() as f64 / answers.len() as f64
}

fn trips(answer: &Answer) -> bool {
    answer.comparison.is_regression()
}

/// With no least change to hide behind, and an alpha that is large enough for so few trials to measure.
#[test]
fn looking_again_and_again_keeps_false_alarms_within_alpha() {
    let settings = Settings { alpha: 0.1, min_change: Some(0.0), ..Settings::default() };
    let spending = rate(&trials(&settings, 0.03, 0.0, Experiment::look), trips);
    let with_all_of_alpha = |experiment: &mut Experiment| Some(experiment.last_look()).filter(trips);
    let naive = rate(&trials(&settings, 0.03, 0.0, with_all_of_alpha), trips);
    let [shown, naive_shown] = [spending, naive].map(synthetic::percent);
    writeln!(std::io::stdout(), "false alarms: {shown}, and {naive_shown} without spending").unwrap();
    assert!(spending <= settings.alpha && naive > settings.alpha);
}

#[test]
fn the_rise_that_is_sought_is_found_and_named() {
    let settings = Settings::default();
    let is_named = |answer: &Answer| answer.comparison.causes.iter().map(|cause| &cause.name).eq([b"f4"]);
    let pairs = |answers: &[Answer]| answers.iter().map(|answer| answer.pairs).sum::<usize>() / TRIALS;
    let [same, slower] = [0.0, 0.022].map(|rise| trials(&settings, 0.004, rise, Experiment::look));
    let [alarms, passes, named] =
        [rate(&same, trips), rate(&same, Answer::is_decided), rate(&slower, is_named)];
    let [early, late] = [pairs(&same), pairs(&slower)];
    let shown = [alarms, named].map(synthetic::percent);
    writeln!(std::io::stdout(), "tripped and named: {shown:?}, after {early} and {late} pairs").unwrap();
    assert!(alarms <= settings.alpha && passes >= 0.95 && named >= 0.95 && early < MOST_PAIRS / 2);
}

/// A pause of the machine puts its whole length on one frame of one run, which the other side hardly has.
#[test]
fn one_wild_run_is_no_regression() {
    let mut experiment = Experiment::new(Grouping::Function, &Settings::default(), true);
    for (before, after) in [(1, 0), (0, 0), (0, 130), (0, 0), (0, 0)] {
        let run = |paused: u64| {
            let costs = [("main;a", 200), ("main;b", 200), ("main;c", 100), ("main;paused", paused)];
            let profile = synthetic::profile(costs.map(|(stack, count)| (stack.to_owned(), count)));
            TimedRun { profile, times: Times { cpu: 500.0 + paused as f64, ..Times::default() } }
        };
        experiment.add(&BySide { before: run(before), after: run(after) }).unwrap();
    }
    assert!(!trips(&experiment.last_look()));
}
