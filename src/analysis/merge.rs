//! Profiles as the columns of one.

use std::io::Write;

use crate::error::Result;
use crate::folded::{self, Writer};
use crate::model::{Columns, Interner, Profile, Row, Weight, ids};

/// A table with columns for each profile. It stores only non-zero weights: with thousands of files, most are 0.
#[derive(Default)]
pub struct SideBySide {
    /// The text of each row's stack.
    stacks: Interner<u8, Row>,
    cells: Vec<WeightCell>,
    names_and_units: Vec<(String, String)>,
}

struct WeightCell {
    row: Row,
    column: usize,
    weight: Weight,
}

impl SideBySide {
    /// Adds a profile as the column `name`. One with several columns brings them all, under their own names.
    pub fn add(&mut self, name: &str, profile: &Profile) {
        let first = self.names_and_units.len();
        let columns = profile.columns().or_made_up();
        for (own_name, unit) in (0..columns.count()).filter_map(|column| columns.name_and_unit(column)) {
            let keeps_name = columns.count() > 1;
            self.names_and_units.push((if keeps_name { own_name } else { name }.to_owned(), unit.to_owned()));
        }
        let mut stack = Vec::new();
        for row in profile.rows() {
            stack.clear();
            folded::push_stack(profile, row, &mut stack);
            let place = self.stacks.intern(&stack);
            let weights = profile.stacks.weights(row);
            let cells = (first..).zip(weights).filter(|&(_, &weight)| weight != Weight::ZERO);
            self.cells.extend(cells.map(|(column, &weight)| WeightCell { row: place, column, weight }));
        }
    }

    /// Writes the stacks in the order first seen.
    pub fn write<W: Write>(mut self, writer: &mut Writer<W>) -> Result<()> {
        let mut weights = vec![Weight::ZERO; self.names_and_units.len()];
        writer.set_columns(&Columns::named(self.names_and_units));
        self.cells.sort_unstable_by_key(|cell| cell.row);
        let mut cells = self.cells.into_iter().peekable();
        for (row, stack) in ids::<Row>(self.stacks.len()).zip(self.stacks.iter()) {
            weights.fill(Weight::ZERO);
            while let Some(WeightCell { column, weight, .. }) = cells.next_if(|cell| cell.row == row) {
                weights[column] = weights[column].try_add(weight)?;
            }
            writer.put(&weights, |out| out.extend_from_slice(stack))?;
        }
        Ok(())
    }
}
