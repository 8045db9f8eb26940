//! Checking an output without any code of the tools.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

/// Stands for a set of stacks and their weights, in whatever order and however merged.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fingerprint {
    pub total: u64,
    mix: u64,
}

impl Fingerprint {
    pub fn add(&mut self, stack: &str, weight: u64) {
        let mut hasher = DefaultHasher::new();
        stack.hash(&mut hasher);
        self.total += weight;
        self.mix = self.mix.wrapping_add(hasher.finish().wrapping_mul(weight));
    }

    pub fn times(self, copies: u64) -> Self {
        Self { total: self.total * copies, mix: self.mix.wrapping_mul(copies) }
    }
}

/// What an output must be.
pub enum Expected {
    Folded(Fingerprint),
    Diff(Fingerprint, Fingerprint),
    JsonLines(Fingerprint),
    /// Folded text with this total.
    Total(u64),
    /// A table in JSON whose `self` weights add up to this.
    Top(u64),
    /// An SVG that states this total.
    Picture(u64),
}

impl Expected {
    pub fn holds_for(&self, output: &str) -> bool {
        match *self {
            Self::Folded(expected) => columns(output) == Some([expected]),
            Self::Diff(before, after) => columns(output) == Some([before, after]),
            Self::JsonLines(expected) => json_lines(output) == Some(expected),
            Self::Total(total) => columns::<1>(output).is_some_and(|[found]| found.total == total),
            Self::Top(total) => top_self(output) == Some(total),
            Self::Picture(total) => {
                roxmltree::Document::parse(output).is_ok()
                    && output.replace(',', "").contains(&total.to_string())
            }
        }
    }
}

fn columns<const N: usize>(folded: &str) -> Option<[Fingerprint; N]> {
    let mut found = [Fingerprint::default(); N];
    for line in folded.lines() {
        let parts: Vec<&str> = line.rsplitn(N + 1, ' ').collect();
        for (column, weight) in found.iter_mut().rev().zip(&parts) {
            column.add(parts.get(N)?, weight.parse().ok()?);
        }
    }
    Some(found)
}

fn json_lines(text: &str) -> Option<Fingerprint> {
    let mut found = Fingerprint::default();
    for line in text.lines() {
        let record: Value = serde_json::from_str(line).ok()?;
        let frames: Option<Vec<&str>> = record["stack"].as_array()?.iter().map(Value::as_str).collect();
        found.add(&frames?.join(";"), record["weight"].as_u64()?);
    }
    Some(found)
}

fn top_self(text: &str) -> Option<u64> {
    let table: Value = serde_json::from_str(text).ok()?;
    table["rows"].as_array()?.iter().map(|row| row["self"].as_u64()).sum()
}
