//! The words for a column's weights. `script/model/units.js` writes amounts the same way.

use super::settings::Settings;
use super::subject::Subject;
use super::xml::Grouped;
use crate::analysis::counts::Counter;
use crate::model::{Columns, Measure, Profile, Weight};
use crate::sys::text;

pub struct Units {
    pub unit: Unit,
    /// That of the side before, if the sides of a diff measure different things.
    pub before: Option<Unit>,
}

pub struct Unit {
    /// What follows an amount: `samples`, `of cpu`, or nothing.
    pub suffix: String,
    /// What follows the amount 1.
    pub singular: String,
    /// The unit from which amounts are scaled, if they are.
    scaled_from: String,
}

impl Units {
    /// The units of one of the subject's columns; in a diff, of a column after and its pair.
    pub fn of(subject: &Subject, column: usize, settings: &Settings) -> Self {
        let profile = subject.profile();
        let is_chosen = column == profile.columns().chosen;
        if let Some(count_name) = settings.count_name.as_deref().filter(|_| is_chosen) {
            let suffix = text::printable(count_name).into_owned();
            let singular = if suffix == Columns::SAMPLES { singular(&suffix) } else { &suffix }.to_owned();
            return Self { unit: Unit { suffix, singular, scaled_from: String::new() }, before: None };
        }
        let unit_of = |measure, column| Unit::of(measure, profile, column);
        if !subject.is_diff() {
            return Self { unit: unit_of(profile.columns().measure(column), column), before: None };
        }
        let [before, after] = [column - 1, column].map(|column| {
            // A diff's own columns are named for their sides, but may have a unit.
            let own = Measure { name: "", ..profile.columns().measure(column) };
            subject.measure_of_side(column).unwrap_or(own)
        });
        let is_known = |measure: Measure| !measure.unit.is_empty();
        if !is_known(before) || !is_known(after) {
            return Self { unit: unit_of(Measure::default(), column), before: None };
        }
        let is_unlike = (before.name, before.unit) != (after.name, after.unit);
        Self { unit: unit_of(after, column), before: is_unlike.then(|| unit_of(before, column - 1)) }
    }
}

impl Unit {
    fn of(measure: Measure, profile: &Profile, column: usize) -> Self {
        let is_scaled = measure.scaled_amount(0.0).is_some();
        let suffix = match (measure.name, measure.unit) {
            ("" | Columns::SAMPLES, "" | "count") if holds_counts(profile, column) => Columns::SAMPLES.into(),
            ("" | Columns::SAMPLES, "" | "count") => String::new(),
            (name, "count") => name.to_owned(),
            ("", _) if is_scaled => String::new(),
            ("", unit) => unit.to_owned(),
            (name, _) if is_scaled => format!("of {name}"),
            (name, unit) => format!("{unit} of {name}"),
        };
        let is_plural_noun = matches!(measure.unit, "" | "count");
        let singular = if is_plural_noun { singular(&suffix) } else { &suffix }.to_owned();
        Self { suffix, singular, scaled_from: measure.unit.to_owned() }
    }

    /// A measure that scales amounts as this unit does.
    pub fn scale(&self) -> Measure<'_> {
        Measure { unit: &self.scaled_from, ..Measure::default() }
    }

    /// `1.63 s`, `3.2 MiB` or `1,234`.
    pub fn scaled(&self, weight: Weight) -> String {
        self.scale().scaled_amount(weight.to_f64()).unwrap_or_else(|| Grouped(weight).to_string())
    }

    /// A weight with what it measures: `1.63 s of cpu`, `1,234 samples`.
    pub fn amount(&self, weight: Weight) -> String {
        let suffix = if weight == Weight::ONE { &self.singular } else { &self.suffix };
        let space = if suffix.is_empty() { "" } else { " " };
        format!("{}{space}{suffix}", self.scaled(weight))
    }
}

/// `sample` for `samples`, and `cache-miss` for `cache-misses`.
fn singular(noun: &str) -> &str {
    let stem = noun.strip_suffix("es").filter(|stem| stem.ends_with("ss") || stem.ends_with("ch"));
    stem.or(noun.strip_suffix('s').filter(|stem| stem.len() > 2 && !stem.ends_with('s'))).unwrap_or(noun)
}

/// Whether the weights of a column look like numbers of samples.
fn holds_counts(profile: &Profile, column: usize) -> bool {
    Counter::of(profile, column).is_some_and(|counter| {
        profile.stacks.iter().all(|(_, weights)| counter.samples(weights) == weights[column].to_f64())
    })
}
