//! The words for a column's weights. `script/model/units.js` writes amounts the same way.

use super::settings::Settings;
use super::subject::Subject;
use super::xml::Grouped;
use crate::analysis::counts::Counter;
use crate::model::{Columns, Measure, Profile, Weight};
use crate::sys::text;

#[derive(serde::Serialize)]
pub struct Unit {
    /// The name of the measure; empty if the input does not tell.
    name: String,
    /// What follows an amount: `samples`, `of cpu`, or nothing.
    suffix: String,
    /// The nanoseconds in a weight of 1, if the measure is a time.
    nanoseconds: Option<f64>,
    /// The bytes in a weight of 1, if the measure is a size.
    bytes: Option<f64>,
    /// The unit from which amounts are scaled, if they are.
    #[serde(skip)]
    scaled_from: String,
}

impl Unit {
    /// The unit of one of the subject's columns.
    pub fn of(subject: &Subject, column: usize, settings: &Settings) -> Self {
        let Subject { profile, sides, .. } = subject;
        let columns = profile.columns();
        let measure = match sides {
            Some(sides) if !sides.after.columns().is_diff() => sides.after.measure(),
            // The columns are named for their sides, but may have a unit.
            _ if columns.is_diff() => match columns.measure(column).unit {
                "count" => Measure::default(),
                unit => Measure { unit, ..Measure::default() },
            },
            _ => columns.measure(column),
        };
        let count_name = settings.count_name.as_deref().filter(|_| column == columns.chosen);
        let suffix = match (count_name, measure.name, measure.unit) {
            (Some(count_name), ..) => text::printable(count_name).into_owned(),
            (_, "" | Columns::SAMPLES, "" | "count") if holds_counts(profile, column) => {
                Columns::SAMPLES.into()
            }
            (_, "" | Columns::SAMPLES, "" | "count") => String::new(),
            (_, name, "count") => name.to_owned(),
            (_, "", _) if measure.scaled_amount(0.0).is_some() => String::new(),
            (_, "", unit) => unit.to_owned(),
            (_, name, _) if measure.scaled_amount(0.0).is_some() => format!("of {name}"),
            (_, name, unit) => format!("{unit} of {name}"),
        };
        let scale = if count_name.is_some() { Measure::default() } else { measure };
        Self {
            name: measure.name.to_owned(),
            suffix,
            nanoseconds: scale.nanoseconds(),
            bytes: scale.bytes(),
            scaled_from: scale.unit.to_owned(),
        }
    }

    /// `1.63 s`, `3.2 MiB` or `1,234`.
    pub fn scaled(&self, weight: Weight) -> String {
        let measure = Measure { unit: &self.scaled_from, ..Measure::default() };
        measure.scaled_amount(weight.to_f64()).unwrap_or_else(|| Grouped(weight).to_string())
    }

    /// A weight with what it measures: `1.63 s of cpu`, `1,234 samples`.
    pub fn amount(&self, weight: Weight) -> String {
        let space = if self.suffix.is_empty() { "" } else { " " };
        format!("{}{space}{}", self.scaled(weight), self.suffix)
    }
}

/// Whether the weights of a column look like numbers of samples.
fn holds_counts(profile: &Profile, column: usize) -> bool {
    Counter::of(profile, column).is_some_and(|counter| {
        profile.stacks.iter().all(|(_, weights)| counter.samples(weights) == weights[column].to_f64())
    })
}
