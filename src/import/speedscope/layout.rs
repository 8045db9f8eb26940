//! The columns that a file's profiles fill.
//!
//! Times are brought to the finest unit among them. Time, bytes and plain counts each get a column.

use super::file::{File, Profile, TIME_UNITS, Unit};
use crate::error::Result;
use crate::model::{Columns, Weight};

/// A count of samples and a time, or one column for each kind of unit.
pub const MAX_COLUMNS: usize = 3;

pub struct Layout {
    pub columns: Columns,
    /// The unit of each column, after the count of samples if there is one.
    units: Vec<Unit>,
}

impl Layout {
    /// The columns for `profiles`, with that of `active` as the default.
    pub fn new(file: &File, profiles: &[&Profile], active: &Profile) -> Self {
        let mut units: Vec<Unit> = profiles.iter().map(|profile| profile.unit).collect();
        units.sort();
        units.dedup_by_key(|unit| std::mem::discriminant(unit));
        // Only other tools' sampled profiles of time have one entry for each sample, and so get a column of counts.
        let is_counted = !file.is_ours
            && matches!(units[..], [Unit::Time(_)])
            && profiles.iter().all(|profile| profile.events.is_empty());
        let own_name = Some(&active.name[..]).filter(|name| file.is_ours && *name != b"profile");
        let column = |unit: &Unit| match *unit {
            Unit::Time(rank) => (own_name.unwrap_or(b"time"), TIME_UNITS[rank]),
            Unit::Bytes => (own_name.unwrap_or(b"space"), "bytes"),
            Unit::None => (own_name.unwrap_or(b"weight"), "count"),
        };
        let counts = is_counted.then_some((Columns::SAMPLES.as_bytes(), "count"));
        let columns = match units[..] {
            [Unit::None] => Columns::unnamed(1),
            _ => Columns::named(counts.into_iter().chain(units.iter().map(column))),
        };
        let has_only_spans = profiles.iter().all(|profile| profile.samples.is_empty());
        let mut layout = Self { columns: if has_only_spans { columns.exact() } else { columns }, units };
        layout.columns.chosen = layout.first_unit_column() + layout.place(active.unit);
        layout
    }

    /// Whether there are profiles whose weights cannot be added up.
    pub fn mixes_units(&self) -> bool {
        self.units.len() > 1
    }

    /// The weights of a sample that has `weight` in `unit`.
    #[inline]
    pub fn weights(&self, unit: Unit, weight: Weight) -> Result<[Weight; MAX_COLUMNS]> {
        let mut weights = [Weight::ZERO; MAX_COLUMNS];
        weights[..self.first_unit_column()].fill(Weight::ONE);
        let place = self.place(unit);
        weights[self.first_unit_column() + place] =
            match unit.nanoseconds().zip(self.units[place].nanoseconds()) {
                Some((size, finest)) if size > finest => weight.times((size / finest).into())?,
                _ => weight,
            };
        Ok(weights)
    }

    fn first_unit_column(&self) -> usize {
        self.columns.count() - self.units.len()
    }

    /// The place in `units` of the unit of the same kind as `unit`: a time, bytes or a count.
    fn place(&self, unit: Unit) -> usize {
        self.units.iter().rposition(|&finest| finest <= unit).unwrap_or(0)
    }
}
