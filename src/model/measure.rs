//! What a column of weights measures, and its amounts as people read them.

use super::Weight;

/// Each step of a scale: its symbol, and its size in the smallest unit.
type UnitLadder = &'static [(&'static str, f64)];

const TIME: UnitLadder = &[("ns", 1.0), ("µs", 1e3), ("ms", 1e6), ("s", 1e9)];
const KIB: f64 = 1024.0;
const BYTES: UnitLadder =
    &[("B", 1.0), ("KiB", KIB), ("MiB", KIB * KIB), ("GiB", KIB * KIB * KIB), ("TiB", KIB * KIB * KIB * KIB)];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Measure<'a> {
    /// Such as `cpu` or `inuse_space`; empty if the input does not tell.
    pub name: &'a str,
    /// Such as `nanoseconds`, `bytes` or `count`; empty if the input does not tell.
    pub unit: &'a str,
    /// If the input says that it is sampled: the weight between two samples, on average.
    pub period: Option<Weight>,
    pub counted: Counted,
}

/// How many samples lie behind the weights of a measure.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Counted {
    /// This column has their number. A count of samples is counted by itself.
    By(usize),
    /// None: every span or event was recorded, so there is no sampling error.
    Exact,
    /// The input does not tell.
    #[default]
    Unknown,
}

impl Measure<'_> {
    /// Bytes, and the objects on a heap.
    pub fn is_memory(&self) -> bool {
        self.bytes().is_some() || self.name.ends_with("_objects")
    }

    /// How many nanoseconds a weight of 1 is, if this is a time.
    pub fn nanoseconds(&self) -> Option<f64> {
        match self.unit {
            "nanoseconds" | "ns" => Some(1.0),
            "microseconds" | "us" => Some(1e3),
            "milliseconds" | "ms" => Some(1e6),
            "seconds" | "s" => Some(1e9),
            _ => None,
        }
    }

    /// How many bytes a weight of 1 is, if this is a size.
    pub fn bytes(&self) -> Option<f64> {
        match self.unit {
            "bytes" => Some(1.0),
            "kilobytes" => Some(KIB),
            "megabytes" => Some(KIB * KIB),
            _ => None,
        }
    }

    /// `1.63 s` or `3.2 MiB`. A weight of any other unit keeps every digit, and has no symbol.
    pub fn scaled(&self, weight: Weight) -> String {
        self.scaled_amount(weight.to_f64()).unwrap_or_else(|| weight.to_string())
    }

    /// A time or a size, which may be negative, to three significant digits. `None` for other units.
    pub fn scaled_amount(&self, amount: f64) -> Option<String> {
        let time = self.nanoseconds().map(|size| in_best_step(amount * size, TIME));
        time.or_else(|| self.bytes().map(|size| in_best_step(amount * size, BYTES)))
    }

    /// A weight with what it measures: `1.63 s of cpu`, `12 contentions`, or the bare number.
    pub fn describe(&self, weight: Weight) -> String {
        let Self { name, unit, .. } = *self;
        match self.scaled_amount(weight.to_f64()) {
            Some(amount) => format!("{amount} of {name}"),
            None if name.is_empty() => weight.to_string(),
            None if unit == "count" => format!("{weight} {name}"),
            None => format!("{weight} {unit} of {name}"),
        }
    }
}

/// A length of time as people read it, such as `1.63 s`.
pub fn duration(nanoseconds: u64) -> String {
    in_best_step(nanoseconds as f64, TIME)
}

fn in_best_step(amount: f64, scale: UnitLadder) -> String {
    if amount == 0.0 {
        return "0".to_owned();
    }
    // What would round to 1000 of one step is shown in the next.
    let step = scale.iter().find(|(_, size)| amount.abs() / size < 999.5);
    let (symbol, size) = step.unwrap_or(&scale[scale.len() - 1]);
    let value = amount / size;
    let places = match value.abs() {
        ..10.0 => 2,
        ..100.0 => 1,
        _ => 0,
    };
    let digits = format!("{value:.places$}");
    let digits = if places > 0 { digits.trim_end_matches('0').trim_end_matches('.') } else { &digits };
    format!("{digits} {symbol}")
}
