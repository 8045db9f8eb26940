//! Which functions changed between two sets of runs, whether by more than noise, and which of them are the causes.
//!
//! Add each run to [`Runs`], and call [`compare`], as often as wanted. The method is that of differential
//! expression in gene counts, with functions for genes:
//!
//! 1. `functions`, `files` and `alignment` match the frames of the two builds, and `pooled` adds up their costs.
//! 2. `scale` estimates how much longer one side ran, and `noise` how much costs vary by chance.
//! 3. `significance` tests each function, and `growth` the whole.
//! 4. `moves` sets aside work that only moved, and `causes` selects the few rises that explain the others.
//! 5. `gate` comes to one of three answers, and `rows` names what it rests on.
//!
//! `sequential` does all that again and again, while pairs of runs come in.

pub(super) mod alignment;
mod causes;
mod comparison;
mod files;
pub(super) mod functions;
pub(super) mod gate;
mod growth;
mod moves;
pub(super) mod noise;
mod pooled;
mod rows;
pub(super) mod runs;
pub(super) mod scale;
pub(super) mod sides;
pub(super) mod significance;
#[cfg(test)]
mod simulation;

#[cfg(all(target_os = "linux", feature = "record"))]
pub mod sequential;

pub use comparison::{Cause, Change, Comparison, Outcome, Route, Settings, Summary, Verdict};
pub use gate::compare;
pub use growth::Growth;
pub use runs::{Runs, StackTable};
pub use sides::{BySide, Reach, Side};

use self::pooled::Pooled;
use super::diff::{AFTER, BEFORE};
use super::grouping::Grouping;
use crate::error::Result;
use crate::folded;
use crate::model::{Columns, Facts, Id, Merge, Profile, ids};

/// The facts that tell functions apart and locate causes, where a file stores them.
pub const FACTS_IF_STORED: Facts = Facts::all_of(&[Facts::SOURCE, Facts::ID_FRAMES]);

/// Compares the chosen columns of two profiles by function, with the default settings.
pub fn profiles(before: &Profile, after: &Profile) -> Comparison {
    columns([(before, before.columns().chosen), (after, after.columns().chosen)])
}

/// Like [`profiles`], for the two columns of a diff.
pub fn diff(both: &Profile) -> Comparison {
    columns([(both, BEFORE), (both, AFTER)])
}

fn columns(sides: [(&Profile, usize); 2]) -> Comparison {
    let mut runs = Runs::new(Grouping::Function);
    for (side, (profile, column)) in Side::BOTH.into_iter().zip(sides) {
        runs.add(side, profile, column);
    }
    compare(&runs, &Settings::default())
}

/// The runs as a diff whose frames are the functions that [`compare`] would judge.
pub fn side_by_side(runs: &Runs) -> Result<Profile> {
    let pooled = Pooled::new(runs, &Settings::default());
    let mut diff = Profile::new(Columns::unnamed(2), Merge::All);
    let names = pooled.functions.list.iter().map(|function| folded::fit_name(&function.name));
    let frames = Vec::from_iter(names.map(|name| diff.catalog.add_name(&name)));
    for (stack, row) in pooled.stacks.iter().zip(&pooled.rows).filter(|(_, row)| row.has_weight()) {
        let stack = Vec::from_iter(stack.iter().map(|function| frames[function.index()]));
        diff.stacks.add(&stack, 0, &[row.weight.before, row.weight.after])?;
    }
    Ok(diff)
}

/// Gives the causes that lack a source line the one that grew most in `runs`, which were read with their lines.
pub fn locate_causes(comparison: &mut Comparison, runs: &Runs) {
    let functions = alignment::functions(runs);
    let growth = comparison.scaled_growth;
    for cause in comparison.causes.iter_mut().filter(|cause| cause.source.is_none()) {
        let mut namesakes = Vec::from_iter(ids(functions.list.len()).zip(&functions.list));
        namesakes.retain(|(_, function)| function.name == cause.name || function.stable_name == cause.name);
        let namesakes = Vec::from_iter(namesakes.into_iter().map(|(id, _)| id));
        cause.source = alignment::grown_line(runs, &functions, &namesakes, cause.reach, growth);
    }
}
