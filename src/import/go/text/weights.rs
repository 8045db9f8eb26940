//! The heading of a profile, and the weights that it makes of a record's numbers.

use bstr::ByteSlice;

use crate::import::support::heap_sampling::unsample;
use crate::import::support::locations::Period;
use crate::model::{Columns, Weight};
use crate::sys::text;

/// What stands before a record's `@`, in that order and filled up with zeros.
pub type Numbers = [u64; 4];

pub enum Heading {
    /// `goroutine profile: total 17`. A record has a count.
    Counts { name: Vec<u8>, total: u64 },
    /// `heap profile: 1: 64 [2: 128] @ heap/1048576`. A record has the objects and bytes in use, then those
    /// allocated, as they were sampled: once in `rate` bytes.
    Heap { totals: Numbers, rate: u64 },
    /// `--- mutex:` or `--- contention:`. A record has cycles and a count, which are to be multiplied by `period`.
    Contention { cycles_per_second: Option<u64>, period: u64 },
}

impl Heading {
    pub fn parse(line: &[u8]) -> Option<Self> {
        if matches!(line, b"--- mutex:" | b"--- contention:") {
            return Some(Self::Contention { cycles_per_second: None, period: 1 });
        }
        // Every folded file is asked too, and most of its lines end here.
        let (name, rest) = line.split_at(memchr::memchr(b' ', line)?);
        let rest = rest.strip_prefix(b" profile: ")?;
        if let Some(total) = rest.strip_prefix(b"total ") {
            return Some(Self::Counts { name: name.to_vec(), total: text::number(total, 10)? });
        }
        let (totals, twice_the_rate) = rest.split_once_str("@ heap/").filter(|_| name == b"heap")?;
        Some(Self::Heap { totals: numbers(totals, 4)?, rate: text::number(twice_the_rate, 10)? / 2 })
    }

    /// Takes a line `key=value` under the heading. False if it is none.
    pub fn take_setting(&mut self, line: &[u8]) -> bool {
        let Self::Contention { cycles_per_second, period } = self else { return false };
        let value = |key: &[u8]| text::number(line.strip_prefix(key)?, 10);
        if let Some(speed) = value(b"cycles/second=") {
            *cycles_per_second = Some(speed).filter(|&speed| speed > 0);
        } else if let Some(stated) = value(b"sampling period=") {
            *period = stated.max(1);
        } else {
            return false;
        }
        true
    }

    /// Reads what stands before a record's `@`.
    pub fn numbers(&self, text: &[u8]) -> Option<Numbers> {
        match self {
            Self::Counts { .. } => numbers(text, 1),
            Self::Heap { .. } => numbers(text, 4),
            Self::Contention { .. } => numbers(text, 2),
        }
    }

    /// Says how the records differ from the totals in the heading, if they do.
    pub fn check_totals(&self, records: impl Iterator<Item = Numbers> + Clone) -> Result<(), String> {
        let totals = match self {
            Self::Counts { total, .. } => std::slice::from_ref(total),
            Self::Heap { totals, .. } => totals,
            Self::Contention { .. } => &[],
        };
        for (at, &total) in totals.iter().enumerate() {
            let sum: u128 = records.clone().map(|numbers| u128::from(numbers[at])).sum();
            if sum != u128::from(total) {
                return Err(format!("its records add up to {sum}, but its first line says {total}"));
            }
        }
        Ok(())
    }

    /// Newer versions of Go multiply contentions by the period before they print them, and older ones do not. The
    /// text names no version, so they count as multiplied if every one is a multiple of the period.
    pub fn settle_scale(&mut self, mut records: impl Iterator<Item = Numbers>) {
        if let Self::Contention { period, .. } = self
            && records.all(|[_cycles, count, ..]| count.is_multiple_of(*period))
        {
            *period = 1;
        }
    }

    pub fn columns(&self) -> Columns {
        match self {
            Self::Counts { name, .. } => Columns::named([(name, "count")]),
            Self::Heap { rate, .. } => {
                let mut columns = Columns::from_words([
                    "alloc_objects/count",
                    "alloc_space/bytes",
                    "inuse_objects/count",
                    "inuse_space/bytes",
                ]);
                Period { name: b"space", unit: b"bytes", weight: *rate }.apply(&mut columns);
                columns
            }
            Self::Contention { cycles_per_second, .. } => {
                let delay = if cycles_per_second.is_some() { "delay/nanoseconds" } else { "delay/cycles" };
                Columns::from_words(["contentions/count", delay])
            }
        }
    }

    /// One for each of [`Heading::columns`], rounded down as pprof does.
    pub fn weights(&self, numbers: Numbers) -> Vec<Weight> {
        let weights = match *self {
            Self::Counts { .. } => vec![numbers[0]],
            Self::Heap { rate, .. } => {
                let [live_objects, live_bytes, objects, bytes] = numbers;
                [unsample(objects, bytes, rate), unsample(live_objects, live_bytes, rate)].concat()
            }
            Self::Contention { cycles_per_second, period } => {
                let [cycles, count, ..] = numbers;
                let gigahertz = cycles_per_second.map_or(1.0, |speed| speed as f64 / 1e9);
                vec![count.saturating_mul(period), (cycles as f64 * period as f64 / gigahertz) as u64]
            }
        };
        weights.into_iter().map(Weight::from).collect()
    }
}

/// Exactly `count` numbers, among blanks, colons and brackets.
fn numbers(text: &[u8], count: usize) -> Option<Numbers> {
    let mut words = text.split(|byte| b" \t:[]".contains(byte)).filter(|word| !word.is_empty());
    let mut numbers = Numbers::default();
    for number in &mut numbers[..count] {
        *number = text::number(words.next()?, 10)?;
    }
    words.next().is_none().then_some(numbers)
}
