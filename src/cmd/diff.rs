//! `stack-diff`.

use std::path::PathBuf;

use super::flags::{GENERAL, HOLDS_STACKS};
use super::inherited::{QUIET, VERBOSE};
use super::reading::{INPUT, NAMING, SELECTION};
use super::stripping::{self, STRIP};
use super::{Context, Status, Tool};
use crate::analysis::compare::{self, Runs, Side};
use crate::analysis::diff::{self, AFTER, BEFORE};
use crate::analysis::grouping::Grouping;
use crate::cli::{Flag, Group, Spec};
use crate::collect::Wanted;
use crate::error::{Error, Result};
use crate::model::{Columns, Facts, Profile, Weight};

const NORMALIZE: Flag = Flag::switch(
    "normalize",
    "Scale BEFORE to the total of AFTER, so that the columns have equal sums. Whole weights stay whole, each \
     within 1 of exact.",
)
.short('n');
const STRIP_HEX: Flag = Flag::switch(
    "strip-hex",
    "Spell every hexadecimal number `0x...`, so that addresses do not count as changes.",
)
.short('s');
const TIDY: Flag = Flag::switch(
    "tidy",
    "Name each frame by its function, as `stack-compare` does: without its line and the details of its build, and \
     with each anonymous function under the name that it has in AFTER.",
);
const CHANGED: Flag = Flag::switch("changed", "Leave out the stacks whose two weights are equal.");

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "diff",
        summary: "put two profiles side by side",
        usage: &["[OPTIONS] BEFORE AFTER"],
        ends_flags_at_operand: false,
        about: "
Prints each stack of either profile with two weights, before and after, and 0 where it is absent. The
stacks of BEFORE come first, in the order first seen, and then the new ones. Either file may be `-`
or a pipe.

This is the input of a differential flame graph. To learn which functions changed, and whether by
more than noise, use `stack-compare`.",
        memory: HOLDS_STACKS,
        groups: &[
            Group { title: "Options", flags: &[NORMALIZE, STRIP_HEX, STRIP, TIDY, CHANGED, QUIET, VERBOSE] },
            SELECTION,
            NAMING,
            INPUT,
            GENERAL,
        ],
        examples: &[
            ("Draw what changed", "stack-diff before.folded after.folded | stack-flame > diff.svg"),
            (
                "Compare runs of different lengths",
                "stack-diff --normalize --changed before.folded after.folded",
            ),
        ],
    },
    run,
};

fn run(context: &Context) -> Result<Status> {
    let args = &context.args;
    let files: Vec<PathBuf> = args.operands.iter().map(PathBuf::from).collect();
    if files.len() != 2 {
        return Err(context.usage_error("name two profiles"));
    }
    context.check_stdin_once(&files)?;
    let mut both = if args.has(&TIDY) {
        load_tidied(context, &files)?
    } else {
        context.loader()?.load_diff(&files[..1], &files[1..], Facts::NONE)?.0
    };
    for part in args.all(&STRIP).map(stripping::part) {
        both = both.renamed(|frame, out| {
            let name = both.catalog.name(frame);
            let stripped = part.apply(name);
            out.extend_from_slice(if stripped.is_empty() { name } else { &stripped });
        })?;
    }
    if args.has(&STRIP_HEX) {
        both = both.renamed(|frame, out| diff::strip_hex(both.catalog.name(frame), out))?;
    }
    if args.has(&NORMALIZE) {
        if both.has_negative(BEFORE) || both.has_negative(AFTER) {
            return Err(Error::new(
                "--normalize cannot scale to a total that is the net of negative and positive weights",
            ));
        }
        if both.total(BEFORE) == Weight::ZERO && both.total(AFTER) > Weight::ZERO {
            context.report.note("BEFORE has no weight, so there is nothing to scale");
        }
        diff::normalize(&mut both)?;
    }
    let keeps_equal = !args.has(&CHANGED);
    let is_kept =
        |&row: &_| keeps_equal || both.stacks.weights(row)[BEFORE] != both.stacks.weights(row)[AFTER];
    context.write_folded(&both, both.rows().filter(is_kept))
}

fn load_tidied(context: &Context, files: &[PathBuf]) -> Result<Profile> {
    let loader = context.loader()?;
    let wanted = Wanted { facts: Facts::FUNCTION, facts_if_stored: Facts::SOURCE, ..Wanted::ONE };
    let mut runs = Runs::new(Grouping::Function);
    let mut add_side = |side, file: &PathBuf| -> Result<Columns> {
        let profile = loader.load_alone(loader.open(file)?, wanted)?.profile;
        runs.add(side, &profile, 0);
        Ok(profile.columns().clone())
    };
    let before = add_side(Side::Before, &files[0])?;
    let after = add_side(Side::After, &files[1])?;
    loader.note_if_unlike(&before, &after);
    compare::side_by_side(&runs)
}
