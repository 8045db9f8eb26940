//! Which of an input's columns a tool gets.

use crate::error::{Error, Result};
use crate::model::{Columns, Origin, Weight};
use crate::sys::text;

/// What a tool does with columns.
#[derive(Clone, Copy, PartialEq)]
pub enum Pick {
    /// Works on the chosen column alone.
    One,
    /// Like `One`, but if another column tells the number of samples, keeps that too, before the chosen one.
    Counted,
    /// Carries every column of our own formats through; of a profiler's, the chosen one.
    Carry,
    /// Like `Carry`, but if the user names a column, keeps only that one.
    CarryOrTake,
    /// Keeps only the chosen column. Of our own JSON it keeps all, unless the user names one.
    Fold,
    /// Like `Fold`, and keeps the header that names the column.
    FoldWithHeader,
    /// Keeps every column of every format.
    Every,
}

/// What the user asked for.
#[derive(Clone, Default)]
pub struct Choice {
    /// `--sample-index N|NAME`.
    pub index: Option<String>,
    /// `--sample-index all`.
    pub all: bool,
    /// `--all-events`.
    pub all_events: bool,
    /// `--weight samples`.
    pub samples: bool,
}

/// The columns to keep of one input.
pub struct KeptColumns {
    pub columns: Columns,
    /// For each kept column, its place in the input.
    from: Vec<usize>,
    input_width: usize,
}

impl Choice {
    /// The column that the user named, if that could be the name of an event.
    pub(super) fn named_event(&self) -> Option<&str> {
        let is_name =
            |index: &&str| !text::is_digits(index.as_bytes()) && !index.starts_with(Columns::SAMPLES);
        self.index.as_deref().filter(|index| is_name(index) && !self.all_events)
    }

    pub fn select(&self, pick: Pick, columns: &Columns, origin: Origin) -> Result<KeptColumns> {
        let chosen = self.chosen(columns)?;
        let named = self.index.is_some() || self.samples;
        let keep_all = match pick {
            Pick::One | Pick::Counted if self.all => {
                return Err(Error::new(
                    "this tool works on one column, so --sample-index cannot be `all`, nor --all-events be given",
                ));
            }
            Pick::One | Pick::Counted => false,
            Pick::Carry => self.all || origin != Origin::Profiler,
            Pick::CarryOrTake => self.all || origin != Origin::Profiler && !named,
            Pick::Fold | Pick::FoldWithHeader => self.all || origin == Origin::OwnJson && !named,
            Pick::Every => true,
        };
        let input_width = columns.count();
        let every = 0..input_width;
        if keep_all && origin != Origin::Profiler {
            let mut columns = columns.clone();
            columns.chosen = chosen;
            return Ok(KeptColumns { columns, from: every.collect(), input_width });
        }
        let counts = columns.position(Columns::SAMPLES).or(columns.bytes_of_objects(chosen));
        let counts = counts.filter(|_| pick == Pick::Counted);
        let others = every.filter(|&column| column != chosen && (keep_all || Some(column) == counts));
        let from: Vec<usize> = others.chain([chosen]).collect();
        let mut columns = columns.select(&from);
        columns.headed &= keep_all || pick == Pick::FoldWithHeader;
        Ok(KeptColumns { columns, from, input_width })
    }

    fn chosen(&self, columns: &Columns) -> Result<usize> {
        match &self.index {
            Some(index) => columns.find(index),
            None if !self.samples || columns.words().is_empty() => Ok(columns.chosen),
            None => match columns.position(Columns::SAMPLES) {
                Some(column) => Ok(column),
                None if self.all => Ok(columns.chosen),
                None => Err(Error::new(format!("no sample counts: the input has {}", columns.describe()))
                    .hint("leave out --weight samples, and pick a column with --sample-index")),
            },
        }
    }
}

impl KeptColumns {
    /// Fills `kept` from a row of the input. False if the row is to be skipped: some columns are left out,
    /// and the kept ones are all zero.
    #[inline]
    pub fn apply(&self, weights: &[Weight], kept: &mut Vec<Weight>) -> bool {
        kept.clear();
        kept.extend(self.from.iter().map(|&column| weights[column]));
        self.from.len() == self.input_width || kept.iter().any(|&weight| weight != Weight::ZERO)
    }

    /// Whether a column of the input is kept.
    pub(super) fn has(&self, column: usize) -> bool {
        self.from.len() == self.input_width || self.from.contains(&column)
    }

    /// Keeps only the last column.
    pub(super) fn narrow(&mut self) {
        let last = self.from.len() - 1;
        self.columns = self.columns.select(&[last]);
        self.from.drain(..last);
    }
}
