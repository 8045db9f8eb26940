//! What one of many files has of a table of stacks that they share.

use super::{Columns, Id, Merge, Profile, Row, Run, Weight};
use crate::error::Result;

/// The stacks are rows of another profile, so a part takes only 12 bytes for each if it has one column.
#[derive(Default)]
pub struct Part {
    pub columns: Columns,
    pub run: Run,
    /// Each once.
    rows: Vec<Row>,
    /// Row after row.
    weights: PackedWeights,
}

enum PackedWeights {
    Whole(Vec<u64>),
    /// Some have a fraction or a sign.
    Any(Vec<Weight>),
}

impl Default for PackedWeights {
    fn default() -> Self {
        Self::Whole(Vec::new())
    }
}

impl PackedWeights {
    fn new(weights: &[Weight]) -> Self {
        let mut whole = Vec::with_capacity(weights.len());
        whole.extend(weights.iter().map_while(|weight| weight.to_u64()));
        if whole.len() == weights.len() { Self::Whole(whole) } else { Self::Any(weights.to_vec()) }
    }
}

impl Part {
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The weights of the row at this place in [`Part::rows`].
    #[inline]
    pub fn weights(&self, place: usize) -> impl Iterator<Item = Weight> {
        let width = self.columns.count();
        (place * width..(place + 1) * width).map(|at| match &self.weights {
            PackedWeights::Whole(weights) => weights[at].into(),
            PackedWeights::Any(weights) => weights[at],
        })
    }

    /// Puts the rows in the order of the shared table.
    pub fn sort(&mut self) {
        if !self.rows.is_sorted() {
            let mut order = Vec::from_iter(self.rows.iter().copied().zip(0u32..));
            order.sort_unstable_by_key(|&(row, _)| row);
            let weights = order.iter().flat_map(|&(_, place)| self.weights(place as usize));
            self.weights = PackedWeights::new(&Vec::from_iter(weights));
            self.rows = order.iter().map(|&(row, _)| row).collect();
        }
    }

    /// A profile with a row for each of these, but no frames.
    pub fn without_frames(&self) -> Profile {
        let mut profile = Profile::new(self.columns.clone(), Merge::Nothing);
        profile.run = self.run.clone();
        for place in 0..self.rows.len() {
            let row = profile.stacks.row_of(&[]);
            profile
                .stacks
                .weights_mut(row)
                .iter_mut()
                .zip(self.weights(place))
                .for_each(|(to, from)| *to = from);
        }
        profile
    }
}

/// Adds up the weights of one part after another. Rows come out in the order first seen.
#[derive(Default)]
pub struct PartBuilder {
    rows: Vec<Row>,
    weights: Vec<Weight>,
    /// By row: its place in `rows`. It may be left over from an earlier part, so it holds only if `rows` agrees.
    places: Vec<u32>,
}

impl PartBuilder {
    /// Each call for one part must give as many weights.
    #[inline]
    pub fn add(&mut self, row: Row, weights: &[Weight]) -> Result<()> {
        if self.places.len() <= row.index() {
            self.places.resize(row.index() + 1, 0);
        }
        let place = self.places[row.index()] as usize;
        if self.rows.get(place) == Some(&row) {
            for (sum, &weight) in self.weights[place * weights.len()..].iter_mut().zip(weights) {
                *sum = sum.try_add(weight)?;
            }
        } else {
            self.places[row.index()] = self.rows.len() as u32;
            self.rows.push(row);
            self.weights.extend(weights.iter().copied());
        }
        Ok(())
    }

    pub fn add_part(&mut self, part: &Part) -> Result<()> {
        part.rows
            .iter()
            .enumerate()
            .try_for_each(|(place, &row)| self.add(row, &Vec::from_iter(part.weights(place))))
    }

    pub fn finish(&mut self, columns: Columns, run: Run) -> Part {
        let part = Part { columns, run, rows: self.rows.clone(), weights: PackedWeights::new(&self.weights) };
        self.rows.clear();
        self.weights.clear();
        part
    }
}
