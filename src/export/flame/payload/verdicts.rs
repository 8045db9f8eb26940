//! What `stack-compare` says of a diff, for the page.

use std::collections::BTreeMap;

use serde::Serialize;

use super::names::NameTable;
use crate::analysis::compare::{self, Cause, Change, Comparison, Outcome, Reach, Side, Verdict};
use crate::export::flame::subject::Subject;
use crate::model::Catalog;
use crate::sys::text::{self, printable};

#[derive(Serialize)]
pub struct Verdicts {
    summary: String,
    /// Only of the names that changed.
    verdicts: Vec<NameVerdict>,
    causes: Vec<NamedCause>,
}

/// A word is empty where nothing changed.
#[derive(Serialize)]
struct NameVerdict {
    name: u32,
    #[serde(rename = "self")]
    own: &'static str,
    total: &'static str,
    #[serde(rename = "movedFrom")]
    moved_from: Option<String>,
}

#[derive(Serialize)]
struct NamedCause {
    /// The comparison's name for the function. The profile may lack that name, since the comparison joins names
    /// that differ only by a build's details.
    title: String,
    name: Option<u32>,
    what: &'static str,
    cost: f64,
    path: Vec<String>,
    place: Option<String>,
}

impl Verdicts {
    pub fn of(diff: &Subject, table: &NameTable) -> Self {
        let (comparison, before, after) = match &diff.sides {
            Some(sides) => {
                (compare::profiles(&sides.before, &sides.after), &sides.before.catalog, &sides.after.catalog)
            }
            None => (compare::diff(&diff.profile), table.catalog, table.catalog),
        };
        let mut changes = BTreeMap::new();
        changes.extend(changes_by_name(&comparison, Side::Before, before, table));
        changes.extend(changes_by_name(&comparison, Side::After, after, table));
        let name_of = |cause: &Cause| {
            let mut namesakes = changes.iter().filter(|(_, change)| change.name == cause.name);
            table.find(&cause.name).or_else(|| namesakes.next().map(|(&name, _)| name))
        };
        Self {
            summary: summary(&comparison),
            verdicts: changes.iter().filter_map(|(&name, change)| NameVerdict::of(name, change)).collect(),
            causes: comparison.causes.iter().map(|cause| NamedCause::of(cause, name_of(cause))).collect(),
        }
    }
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

impl NameVerdict {
    fn of(name: u32, change: &Change) -> Option<Self> {
        let word = |verdict: Verdict| if verdict == Verdict::Same { "" } else { verdict.name() };
        let own = word(change.findings[Reach::Own].verdict);
        let total = word(change.findings[Reach::Total].verdict);
        let moved_from = change.moved_from.as_deref().map(|origin| printable(origin).into());
        (!own.is_empty() || !total.is_empty()).then_some(Self { name, own, total, moved_from })
    }
}

impl NamedCause {
    fn of(cause: &Cause, name: Option<u32>) -> Self {
        Self {
            title: printable(&cause.name).into(),
            name,
            what: cause.what(),
            cost: cause.cost,
            path: cause.path.iter().map(|name| printable(name).into()).collect(),
            place: cause.place().map(|place| printable(&place).into()),
        }
    }
}
