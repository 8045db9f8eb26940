//! Folded text with a header, which keeps all that a comparison needs to know of its weights and functions.

use super::format::Out;
use crate::analysis::build_details::is_nameless;
use crate::analysis::counts::{Counter, Sampling};
use crate::analysis::grouping::{Grouping, Groups};
use crate::error::Result;
use crate::folded::{self, Writer};
use crate::io::Pace;
use crate::model::{Columns, Counted, Id, OwnFormat, Profile, Row, Weight};

/// Writes rows of a profile that was read with the count of its samples. Unless it `has_all_columns`, that count
/// gives way to a period where every sample weighs the same.
pub fn write_baseline(
    mut profile: Profile,
    mut rows: Vec<Row>,
    has_all_columns: bool,
    pace: Pace,
    out: Out,
) -> Result<()> {
    if !has_all_columns
        && profile.columns().stored_as != Some(OwnFormat::Json)
        && profile.columns().count() > 1
    {
        rows.retain(|&row| profile.weight(row) != Weight::ZERO);
        if let Some(period) = even_period(&profile, &rows) {
            let chosen = profile.columns().chosen;
            let mut column = Columns::from_words(&profile.columns().words()[chosen..=chosen]);
            profile.set_columns(column.clone(), &[Some(chosen)]);
            // Most profiles show their period plainly, as the common divisor of their weights.
            let is_plain = Counter::of(&profile, 0).is_some_and(|counter| counter.samples(&[period]) == 1.0);
            if !is_plain || Sampling::of(&profile, 0).is_guess() {
                column.set_period(0, period);
                profile.rename_columns(column);
            }
        }
    }
    let mut writer = Writer::new(out);
    writer.set_notes(&folded::notes(profile.columns(), &profile.run));
    folded::write_rows(&profile, &rows, &mut writer, pace)?;
    writer.finish().map(drop)
}

/// The weight of one sample of the chosen column, if that is the same in every row.
fn even_period(profile: &Profile, rows: &[Row]) -> Option<Weight> {
    let Counted::By(counter) = profile.columns().measure(profile.columns().chosen).counted else {
        return None;
    };
    let period = |&row: &Row| profile.weight(row).to_f64() / profile.stacks.weights(row)[counter].to_f64();
    let first = rows.first().map(period)?;
    let is_even = rows.iter().all(|row| (period(row) / first - 1.0).abs() < 1e-9);
    is_even.then(|| format!("{first:.9}").parse().ok())?
}

/// The profile with the source spelled out in each name that several functions share, or that says nothing.
pub fn with_distinct_names(profile: &Profile) -> Result<Profile> {
    let mut groups = Groups::new(Grouping::Frame);
    let group_of = groups.of(profile);
    profile.renamed(|frame, out| {
        let (name, facts) = (profile.catalog.name(frame), profile.catalog.frame(frame));
        let is_unclear = groups.has_several_files(group_of[frame.index()]) || is_nameless(facts.function);
        match facts.source.filter(|_| is_unclear && name == profile.catalog.function_name(frame)) {
            Some(source) => out.extend(folded::with_source(name, source)),
            None => out.extend_from_slice(name),
        }
    })
}
