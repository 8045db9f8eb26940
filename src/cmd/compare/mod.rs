//! `stack-compare`.

mod read;

use self::read::{AFTER, BEFORE};
use super::flags::GENERAL;
use super::reading::{INPUT, NAMING, SELECTION};
use super::tables::{BY, FORMAT, WIDTH};
use super::verdicts::{self, SHOW_SAME, VERDICTS};
use super::{Context, Status, Tool};
use crate::analysis::compare;
use crate::cli::{Group, Spec};
use crate::error::Result;

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "compare",
        summary: "tell which functions changed, and whether by more than noise",
        usage: &["[OPTIONS] BEFORE AFTER", "[OPTIONS] --before FILE... --after FILE...", "[OPTIONS] [DIFF]"],
        ends_flags_at_operand: false,
        about: "
Names the causes of a regression, the costliest first: the leaf that got slower, or the new caller.
Then it prints both totals, and each function whose self cost really changed: `up`, `down`, `new` or
`gone`. The rest are `same`. Frames are grouped by function unless `--by` says otherwise. A single
input is a diff with two columns, as `stack-diff` writes.

Runs may differ in length: the sides are scaled by the ratio of the typical function, so a fix does
not make everything else rise. A uniform slowdown then goes unseen; for that, record fixed work and
give `--absolute`. Bytes are never scaled, nor are profiles with negative weights.

A change is real if it exceeds sampling error and the noise between runs, allowing for the number of
functions, and is at least a tenth of the function's cost. Several runs on each side let the noise be
measured, and show smaller changes. If nothing rose, the report says how large a rise it would have
seen. If one function could have doubled the total unseen, it says that it cannot tell.

Work that moved from a function which really fell, as in a rename or an inlining, is no regression.
A function is its name and its file. The folder of a build, clone suffixes, hashes, JIT tiers and the
numbers and lines of anonymous functions do not make another.",
        memory: "Grows with the distinct stacks and names of each file, not with the size of the input.",
        groups: &[
            Group { title: "Runs", flags: &[BEFORE, AFTER] },
            VERDICTS,
            Group { title: "Output", flags: &[SHOW_SAME, BY, FORMAT, WIDTH] },
            SELECTION,
            NAMING,
            INPUT,
            GENERAL,
        ],
        examples: &[
            ("See what changed between two recordings", "stack-compare before.data after.data"),
            (
                "Fail a build on a regression",
                "stack-compare --gate --absolute --before old/*.data --after new/*.data",
            ),
            ("Write a comment for a pull request", "stack-compare --format markdown old.folded new.folded"),
        ],
    },
    run,
};

fn run(context: &Context) -> Result<Status> {
    let settings = verdicts::settings(context)?;
    let input = read::sides(context)?;
    let mut comparison = compare::compare(&input.runs, &settings);
    read::locate_causes(context, &input.last_perf_runs, &mut comparison)?;
    verdicts::conclude(context, &comparison, input.runs.measure(), &settings)
}
