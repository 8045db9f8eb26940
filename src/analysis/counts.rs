//! How many samples lie behind a profile's weights. Periods taken for counts would make all noise significant.

use crate::model::{Columns, Profile, Weight};

/// Weights whose median is above this do not look like counts.
const LARGEST_MEDIAN: u64 = 1000;
/// The same for a column called `samples`, a name that exporters also give to weights without one.
const LARGEST_NAMED_MEDIAN: u64 = 100_000;
/// Fewer stacks than this share a divisor by chance: 5 and 15 are 20 samples, not 4.
const ENOUGH_STACKS: usize = 10;

/// Turns a row's weights into its number of samples.
#[derive(Clone, Copy)]
pub struct Counter {
    column: usize,
    period: f64,
}

impl Counter {
    /// For one file whose weights are in `column`; `None` if nothing in it looks like counts.
    pub fn of(profile: &Profile, column: usize) -> Option<Self> {
        let named = profile.columns().position(Columns::SAMPLES);
        if named.is_none() && profile.columns().name_and_unit(column).is_some_and(is_not_sampled) {
            return None;
        }
        let column = named.unwrap_or(column);
        let weights = profile.stacks.iter().map(|(_, weights)| weights[column]);
        let mut whole: Vec<u64> =
            weights.filter(|&weight| weight != Weight::ZERO).map(Weight::to_u64).collect::<Option<_>>()?;
        let stacks = whole.len();
        let median = if stacks == 0 { 0 } else { *whole.select_nth_unstable(stacks / 2).1 };
        let stands = match named {
            Some(_) => profile.columns().count() > 1 || median <= LARGEST_NAMED_MEDIAN,
            None => stacks < ENOUGH_STACKS && median <= LARGEST_MEDIAN,
        };
        let period = if stands { 1 } else { whole.into_iter().fold(0, greatest_common_divisor) };
        (stands || median / period <= LARGEST_MEDIAN).then_some(Self { column, period: period as f64 })
    }

    #[inline]
    pub fn samples(self, weights: &[Weight]) -> f64 {
        (weights[self.column].to_f64() / self.period).round()
    }
}

/// Memory, and the events that valgrind counts exactly, however small their numbers are.
fn is_not_sampled((name, unit): (&str, &str)) -> bool {
    const VALGRIND: &str = "Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw Bc Bcm Bi Bim Ge";
    unit == "bytes" || name.ends_with("_objects") || VALGRIND.split(' ').any(|event| event == name)
}

fn greatest_common_divisor(mut a: u64, mut b: u64) -> u64 {
    while a > 0 {
        (a, b) = (b % a, a);
    }
    b
}
