//! What `stack-compare` says of a diff, for the page.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::frames::NameTable;
use super::json::{Array, Json, object};
use crate::analysis::compare::{self, Cause, Change, Comparison, Outcome, Reach, Side, Verdict};
use crate::analysis::diff::{AFTER, BEFORE};
use crate::export::flame::subject::Subject;
use crate::model::{Catalog, Profile};
use crate::sys::text::{self, printable};

/// The verdicts on one of the diff's measures; `None` if its sides measure different things.
pub fn of(diff: &Subject, measure: usize, table: &NameTable) -> Option<Json> {
    if let Some((summary, comparison)) = diff.judged.as_ref().filter(|_| measure == 0) {
        let changes = comparison.rows.iter().rev().filter_map(|row| Some((table.find(&row.name)?, row)));
        return Some(described(summary, comparison, &changes.collect(), table));
    }
    let (comparison, before, after) = match &diff.sides {
        Some(sides) => {
            let [before, after] =
                [BEFORE, AFTER].map(|side| choosing(&sides.profiles[side], sides.columns[measure][side]));
            after.columns().only_chosen().check_against(&before.columns().only_chosen()).ok()?;
            (
                compare::profiles(&before, &after),
                &sides.profiles[BEFORE].catalog,
                &sides.profiles[AFTER].catalog,
            )
        }
        None => (compare::diff(diff.profile()), table.catalog, table.catalog),
    };
    let mut changes = BTreeMap::new();
    changes.extend(changes_by_name(&comparison, Side::Before, before, table));
    changes.extend(changes_by_name(&comparison, Side::After, after, table));
    Some(described(&summary(&comparison), &comparison, &changes, table))
}

fn described(
    summary: &str,
    comparison: &Comparison,
    changes: &BTreeMap<u32, &Change>,
    table: &NameTable,
) -> Json {
    let name_of = |cause: &Cause| {
        let mut namesakes = changes.iter().filter(|(_, change)| change.name == cause.name);
        table.find(&cause.name).or_else(|| namesakes.next().map(|(&name, _)| name))
    };
    object! {
        "summary" => summary,
        "verdicts" => Array(changes.iter().filter_map(|(&name, change)| verdict(name, change))),
        "causes" => Array(comparison.causes.iter().map(|own| cause(own, name_of(own)))),
    }
}

/// The profile with another column chosen.
fn choosing(profile: &Profile, column: usize) -> Cow<'_, Profile> {
    let mut profile = Cow::Borrowed(profile);
    if column != profile.columns().chosen {
        let mut columns = profile.columns().clone();
        columns.chosen = column;
        profile.to_mut().rename_columns(columns);
        profile.to_mut().stated_totals.clear();
    }
    profile
}

/// What happened to each frame of one side, under the number of its name.
fn changes_by_name<'a>(
    comparison: &'a Comparison,
    side: Side,
    catalog: &'a Catalog,
    table: &'a NameTable,
) -> impl Iterator<Item = (u32, &'a Change)> {
    catalog
        .frames()
        .filter_map(move |frame| Some((table.find(catalog.name(frame))?, comparison.row_of(side, frame)?)))
}

fn summary(comparison: &Comparison) -> String {
    let outcome = match (comparison.outcome, comparison.causes.len()) {
        (Outcome::Regression, 0) => {
            "the total rose by more than noise, and no few functions explain it".to_owned()
        }
        (Outcome::CannotTell(advice), _) => format!("cannot tell: {advice}"),
        (Outcome::Pass, _) => "no regression".to_owned(),
        (_, causes) => format!("a regression, with {}", text::count(causes as u64, "cause")),
    };
    let doubt = if comparison.is_sampling_guessed { " The sampling error is a guess." } else { "" };
    format!("{outcome}.{doubt}")
}

/// `None` for a name that did not change. A word is empty where that cost did not.
fn verdict(name: u32, change: &Change) -> Option<Json> {
    let word = |verdict: Verdict| if verdict == Verdict::Same { "" } else { verdict.name() };
    let own = word(change.findings[Reach::Own].verdict);
    let total = word(change.findings[Reach::Total].verdict);
    let moved_from = change.moved_from.as_deref().map(printable);
    (!own.is_empty() || !total.is_empty())
        .then(|| object! { "name" => name, "self" => own, "total" => total, "movedFrom" => moved_from })
}

/// The profile may lack the comparison's name for the function, since the comparison joins names that differ only
/// by a build's details.
fn cause(cause: &Cause, name: Option<u32>) -> Json {
    object! {
        "title" => printable(&cause.name),
        "name" => name,
        "what" => cause.what(),
        "cost" => cause.cost,
        "path" => Array(cause.path.iter().map(|name| printable(name))),
        "place" => cause.place().as_deref().map(printable),
    }
}
