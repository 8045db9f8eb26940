//! The weight columns of a profile: how many, what they are called, and which one counts.

use super::{Measure, Weight};
use crate::error::{Error, Result};
use crate::sys::text;

#[derive(Clone, Debug)]
pub struct Columns {
    /// A `name/unit` word for each column, or none at all.
    names: Vec<String>,
    count: usize,
    /// The sampling period of each column that has a known one.
    periods: Vec<(usize, Weight)>,
    /// The column that tools sort, draw and rank by.
    pub chosen: usize,
    /// Whether folded output opens with the names.
    pub headed: bool,
}

impl Default for Columns {
    fn default() -> Self {
        Self::unnamed(1)
    }
}

impl Columns {
    /// The name of the column that counts samples, in every format that has one.
    pub const SAMPLES: &str = "samples";

    /// Another name for the column that counts samples. [`Columns::position`] finds it when asked for `samples`.
    pub const TICKS: &str = "ticks";

    pub fn unnamed(count: usize) -> Self {
        Self { names: Vec::new(), count, periods: Vec::new(), chosen: count.saturating_sub(1), headed: false }
    }

    /// Columns with the given names and units, made into unique words. The last is chosen.
    pub fn named<N: AsRef<[u8]>, U: AsRef<[u8]>>(columns: impl IntoIterator<Item = (N, U)>) -> Self {
        let mut taken = ahash::AHashMap::<String, usize>::new();
        let mut names = Vec::new();
        for (name, unit) in columns {
            let name = word(name.as_ref(), "weight");
            let unit = word(unit.as_ref(), "count");
            let mut unique = format!("{name}/{unit}");
            while let Some(uses) = taken.get_mut(&unique) {
                *uses += 1;
                unique = format!("{name}_{uses}/{unit}");
            }
            taken.insert(unique.clone(), 1);
            names.push(unique);
        }
        Self { headed: true, ..Self::unnamed(names.len()) }.with_names(names)
    }

    /// The single column of a format that only counts samples.
    pub fn samples() -> Self {
        Self::named([(Self::SAMPLES, "count")])
    }

    /// Columns from `name/unit` words; the unit may be missing.
    pub fn from_words<W: AsRef<[u8]>>(words: impl IntoIterator<Item = W>) -> Self {
        Self::named(words.into_iter().map(|word| {
            let word = word.as_ref();
            let slash = word.iter().rposition(|&byte| byte == b'/').unwrap_or(word.len());
            (word[..slash].to_vec(), word.get(slash + 1..).unwrap_or_default().to_vec())
        }))
    }

    fn with_names(self, names: Vec<String>) -> Self {
        Self { names, ..self }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// The `name/unit` words; empty if the columns have no names.
    pub fn words(&self) -> &[String] {
        &self.names
    }

    /// The name and unit of a column, if it has them.
    pub fn name_and_unit(&self, column: usize) -> Option<(&str, &str)> {
        self.names.get(column)?.split_once('/')
    }

    /// What a column measures, as far as the input tells.
    pub fn measure(&self, column: usize) -> Measure<'_> {
        let (name, unit) = self.name_and_unit(column).unwrap_or_default();
        let period = self.periods.iter().find(|&&(sampled, _)| sampled == column).map(|&(_, period)| period);
        Measure { name, unit, period }
    }

    /// Says that a column is sampled, with this much weight between two samples on average.
    pub fn set_period(&mut self, column: usize, period: Weight) {
        self.periods.push((column, period));
    }

    /// The same columns with names, made up where they have none.
    pub fn or_made_up(&self) -> Self {
        let named = match self.count {
            _ if !self.names.is_empty() => return self.clone(),
            1 => Self::samples(),
            2 => Self::from_words(["before", "after"]),
            count => Self::from_words((0..count).map(|column| format!("column{column}"))),
        };
        Self { chosen: self.chosen, ..named }
    }

    /// Whether these are the before and after of a diff: two without names, or named so.
    pub fn is_diff(&self) -> bool {
        let name = |column| self.name_and_unit(column).map(|(name, _)| name);
        self.count == 2 && matches!((name(0), name(1)), (None, None) | (Some("before"), Some("after")))
    }

    /// The column with this name, or this `name/unit` word.
    pub fn position(&self, name: &str) -> Option<usize> {
        let name_only = word(name.as_bytes(), "");
        let by_name =
            || (0..self.count).find(|&at| self.name_and_unit(at).is_some_and(|(n, _)| n == name_only));
        let ticks = || {
            self.names
                .iter()
                .position(|word| name == Self::SAMPLES && word.strip_suffix("/count") == Some(Self::TICKS))
        };
        self.names.iter().position(|word| word == name).or_else(by_name).or_else(ticks)
    }

    /// For a column that counts objects on a heap, the column of their bytes. A heap is sampled by bytes.
    pub fn bytes_of_objects(&self, column: usize) -> Option<usize> {
        self.position(&format!("{}_space", self.measure(column).name.strip_suffix("_objects")?))
    }

    /// The column that `--sample-index` means.
    pub fn find(&self, wanted: &str) -> Result<usize> {
        let by_number = wanted.parse().ok().filter(|&column| column < self.count);
        by_number.or_else(|| self.position(wanted)).ok_or_else(|| {
            Error::new(format!("no column `{wanted}`: the input has {}", self.describe()))
                .hint("--sample-index takes a column's name, or its number counted from 0")
        })
    }

    /// The given columns, in that order, with the last chosen.
    pub fn select(&self, columns: &[usize]) -> Self {
        let names = columns.iter().filter_map(|&column| self.names.get(column).cloned()).collect();
        let periods = columns
            .iter()
            .enumerate()
            .filter_map(|(new, &old)| Some((new, self.measure(old).period?)))
            .collect();
        Self { headed: self.headed, periods, ..Self::unnamed(columns.len()) }.with_names(names)
    }

    /// Fails unless these columns can be added to `earlier`: as many, and with the same names if both have names.
    pub fn check_against(&self, earlier: &Self) -> Result<()> {
        let unnamed = self.names.is_empty() || earlier.names.is_empty();
        if self.count == earlier.count && (unnamed || self.names == earlier.names) {
            return Ok(());
        }
        let ours = self.describe();
        let theirs = earlier.describe();
        Err(Error::new(format!("the columns do not agree: {ours} here, {theirs} before")).hint(
            "pick the same column of each file with --sample-index or --weight samples, or give --columns",
        ))
    }

    /// For messages: `2 columns (samples/count, cpu/nanoseconds)`.
    pub fn describe(&self) -> String {
        let names =
            if self.names.is_empty() { String::new() } else { format!(" ({})", self.names.join(", ")) };
        text::count(self.count as u64, "column") + &names
    }
}

/// Half of a header word: no blanks, slashes, quotes or `;`, and never empty.
fn word(name: &[u8], default: &str) -> String {
    let name = String::from_utf8_lossy(name.trim_ascii());
    let name =
        name.replace(|c: char| c.is_whitespace() || c.is_control() || matches!(c, '/' | ';' | '"'), "_");
    if name.is_empty() { default.to_owned() } else { name }
}
