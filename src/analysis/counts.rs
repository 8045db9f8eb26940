//! How many samples lie behind a profile's weights. Periods taken for counts would make all noise significant.

use crate::model::{Counted, Profile, Weight};

/// Weights whose median is above this do not look like counts.
const LARGEST_MEDIAN: u64 = 1000;
/// The same limit for a lone column called `samples`, which exporters also call weights that have no name.
const LARGEST_NAMED_MEDIAN: u64 = 100_000;
/// Fewer stacks than this share a divisor by chance: 5 and 15 are 20 samples, not 4.
const ENOUGH_STACKS: usize = 10;
/// A recording of more samples than this has rare stacks, which few samples hit. Where even the lightest tenth of
/// the stacks weigh more than `FEW_SAMPLES`, the weights are times, whose jitter leaves no common divisor.
const MANY_SAMPLES: u64 = 50_000;
const FEW_SAMPLES: u64 = 50;
/// A round common divisor is surely the period if so many stacks have one sample, and others two, three and four.
const ENOUGH_SINGLES: usize = 5;
/// The period is guessed only from at least this many stacks.
const GUESS_STACKS: usize = 5;
/// A guessed period is used only if the total weight is at least this many periods.
const GUESS_SAMPLES: f64 = 100.0;

/// Turns a row's weights into its number of samples.
#[derive(Clone, Copy)]
pub struct Counter {
    column: usize,
    period: f64,
    /// Whether `period` is a round common divisor, which the weights could have by chance.
    is_doubtful: bool,
}

impl Counter {
    /// For one file whose weights are in `column`; `None` if nothing in it looks like counts.
    pub fn of(profile: &Profile, column: usize) -> Option<Self> {
        let measure = profile.columns().measure(column);
        let named = match measure.counted {
            Counted::By(counter) => Some(counter),
            Counted::Unknown if !measure.is_memory() => None,
            Counted::Unknown | Counted::Exact => return None,
        };
        let stated = measure.period.map(Weight::to_f64).filter(|_| named.is_none());
        if let Some(period) = stated.filter(|&period| has_only_multiples(profile, column, period)) {
            return Some(Self::every(column, period));
        }
        let column = named.unwrap_or(column);
        let weights = profile.stacks.iter().map(|(_, weights)| weights[column]);
        let mut integers: Vec<u64> =
            weights.filter(|&weight| weight != Weight::ZERO).map(Weight::to_u64).collect::<Option<_>>()?;
        let stacks = integers.len();
        let median = if stacks == 0 { 0 } else { *integers.select_nth_unstable(stacks / 2).1 };
        let are_counts = match named {
            Some(_) => profile.columns().count() > 1 || median <= LARGEST_NAMED_MEDIAN,
            None => stacks < ENOUGH_STACKS && median <= LARGEST_MEDIAN,
        };
        if are_counts {
            return Some(Self::every(column, 1.0));
        }
        let period = integers.iter().copied().fold(0, greatest_common_divisor);
        let samples = integers.iter().fold(0u64, |sum, integer| sum.saturating_add(integer / period));
        let light = *integers.select_nth_unstable(stacks / 10).1 / period;
        let lacks_rare_stacks = samples > MANY_SAMPLES && light > FEW_SAMPLES;
        let singles = integers.iter().filter(|&&integer| integer == period).count();
        let has_multiple = |multiple| integers.iter().any(|integer| integer / period == multiple);
        let is_doubtful = is_round(period) && (singles < ENOUGH_SINGLES || !(2..=4).all(has_multiple));
        (median / period <= LARGEST_MEDIAN && !lacks_rare_stacks).then_some(Self {
            column,
            period: period as f64,
            is_doubtful,
        })
    }

    fn every(column: usize, period: f64) -> Self {
        Self { column, period, is_doubtful: false }
    }

    #[inline]
    pub fn samples(self, weights: &[Weight]) -> f64 {
        (weights[self.column].to_f64() / self.period).round()
    }
}

/// What is known of the sampling error of one file's weights.
#[derive(Clone, Copy)]
pub enum Sampling {
    /// The number of samples is in the file, or follows from it.
    Counted(Counter),
    /// The file states the average weight between two samples.
    Periodic(Counter),
    /// The lightest stacks are taken for single samples. If the weights are exact after all, those stacks are so
    /// light that the sampling error assumed is negligible.
    Guessed(Counter),
    /// Every event was counted.
    Exact,
    Unknown,
}

impl Sampling {
    pub fn of(profile: &Profile, column: usize) -> Self {
        let measure = profile.columns().measure(column);
        let has_count_column = matches!(measure.counted, Counted::By(_));
        let sampled = profile.columns().bytes_of_objects(column).unwrap_or(column);
        let stated =
            profile.columns().measure(sampled).period.map(Weight::to_f64).filter(|&period| period > 0.0);
        match (stated, Counter::of(profile, column)) {
            (_, Some(counter)) if has_count_column || stated.is_none() => Self::Counted(counter),
            (Some(period), Some(counter)) if counter.period == period => Self::Counted(counter),
            (Some(period), _) => Self::Periodic(Counter::every(sampled, period)),
            _ if measure.counted == Counted::Exact => Self::Exact,
            _ => guess_period(profile, column)
                .map_or(Self::Unknown, |period| Self::Guessed(Counter::every(column, period))),
        }
    }

    /// Whether the file itself tells how many samples it has.
    pub fn is_known(self) -> bool {
        matches!(self, Self::Counted(_) | Self::Periodic(_))
    }

    /// Whether the number of samples could well be another.
    pub fn is_guess(self) -> bool {
        matches!(self, Self::Counted(Counter { is_doubtful: true, .. }) | Self::Guessed(_) | Self::Unknown)
    }

    /// How many samples a row's weights stand for, which need not be a whole number; 0 if that is unknown.
    #[inline]
    pub fn samples(self, weights: &[Weight]) -> f64 {
        match self {
            Self::Counted(counter) => counter.samples(weights),
            Self::Periodic(Counter { column, period, .. })
            | Self::Guessed(Counter { column, period, .. }) => weights[column].to_f64().abs() / period,
            Self::Exact | Self::Unknown => 0.0,
        }
    }
}

/// Whether each weight of a column is a whole number of periods.
fn has_only_multiples(profile: &Profile, column: usize, period: f64) -> bool {
    let mut quotients = profile.stacks.iter().map(|(_, weights)| weights[column].to_f64() / period);
    quotients.all(|quotient| quotient >= 0.0 && (quotient - quotient.round()).abs() < 1e-6)
}

/// The weight below which a tenth of the stacks lie.
fn guess_period(profile: &Profile, column: usize) -> Option<f64> {
    let weights = profile.stacks.iter().map(|(_, weights)| weights[column].to_f64().abs());
    let mut weights: Vec<f64> = weights.filter(|&weight| weight > 0.0).collect();
    let stacks = weights.len();
    if stacks < GUESS_STACKS {
        return None;
    }
    let period = *weights.select_nth_unstable_by(stacks / 10, f64::total_cmp).1;
    (weights.iter().sum::<f64>() >= GUESS_SAMPLES * period).then_some(period)
}

/// Whether a number above 1 has two significant digits at most.
fn is_round(number: u64) -> bool {
    number > 1 && number.to_string().trim_end_matches('0').len() <= 2
}

fn greatest_common_divisor(mut a: u64, mut b: u64) -> u64 {
    while a > 0 {
        (a, b) = (b % a, a);
    }
    b
}
