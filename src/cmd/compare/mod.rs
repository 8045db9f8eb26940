//! `stack-compare`.

mod report;

use std::path::{Path, PathBuf};

use super::flags::GENERAL;
use super::load::Loader;
use super::reading::{INPUT, NAMING, SELECTION};
use super::tables::{self, BY, FORMAT, GET_COUNTS, NOT_COUNTS};
use super::{Context, Status, Tool};
use crate::analysis::compare::{Comparison, Side, Verdict};
use crate::analysis::diff;
use crate::analysis::grouping::{Grouping, Groups};
use crate::cli::{Flag, Group, Spec, Value};
use crate::collect::Pick;
use crate::error::{Error, Result};

const BEFORE: Flag =
    Flag::new("before", Value::Files("FILE"), "The runs before the change, one in each file.");
const AFTER: Flag = Flag::new("after", Value::Files("FILE"), "The runs after the change.");
const ALPHA: Flag = Flag::new(
    "alpha",
    Value::Text("P"),
    "The chance allowed that sampling error raises any false alarm. The default is 0.01.",
);
const MIN_CHANGE: Flag = Flag::new(
    "min-change",
    Value::Text("POINTS"),
    "The least change of a self share that counts, in percentage points. The default is 1, or 0.5 with three \
     or more runs on each side.",
);
const GATE: Flag = Flag::switch("gate", "Exit with 1 if a function is up or new.");
const MAX_TOTAL_GROWTH: Flag = Flag::new(
    "max-total-growth",
    Value::Text("PERCENT"),
    "Exit with 1 if the total weight of an average run grew by more than this. It needs runs of fixed work.",
);
const SHOW_SAME: Flag = Flag::switch("show-same", "Also list the functions whose change is within noise.");

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "compare",
        summary: "tell which functions changed, and whether by more than noise",
        usage: &["[OPTIONS] BEFORE AFTER", "[OPTIONS] --before FILE... --after FILE...", "[OPTIONS] [DIFF]"],
        about: "
Prints both totals, and then each function whose self share really changed, the largest change first:
`up`, `down`, `new` or `gone`. The rest are `same`. For the largest rise it shows the callers that it
came through. Frames are grouped by function unless `--by` says otherwise. A single input is a diff
with two columns, as `stack-diff` writes.

A change is real if a two-proportion z-test on sample counts says so, after Holm's correction for the
number of functions, and if it is large enough. With three or more runs on each side, it must also be
10% of the share before, and pass Welch's test on the runs' shares at 0.05.

Counts come from a `samples` column, or else from dividing each file's weights by their greatest common
divisor. Fractions, and weights whose median is then still above 1,000, are not counts. Then there is
no z-test and no p-value, and the other rules decide.

Shares cannot see a uniform slowdown; `--max-total-growth` can.",
        memory: "Grows with the distinct stacks of the largest file and the distinct names and calls of all, not \
                 with the size of the input.",
        groups: &[
            Group { title: "Runs", flags: &[BEFORE, AFTER] },
            Group { title: "Verdicts", flags: &[ALPHA, MIN_CHANGE, GATE, MAX_TOTAL_GROWTH] },
            Group { title: "Output", flags: &[SHOW_SAME, BY, FORMAT] },
            SELECTION,
            NAMING,
            INPUT,
            GENERAL,
        ],
        examples: &[
            ("See what changed between two recordings", "stack-compare before.data after.data"),
            (
                "Fail a build on a regression",
                "stack-compare --gate --max-total-growth 5 --before old/*.folded --after new/*.folded",
            ),
            ("Write a comment for a pull request", "stack-compare --format markdown old.folded new.folded"),
        ],
    },
    run,
};

fn run(context: &Context) -> Result<Status> {
    let args = &context.args;
    let (alpha, min_change) = (alpha(context)?, tables::percentage(context, &MIN_CHANGE, 100.0)?);
    let max_growth = tables::percentage(context, &MAX_TOTAL_GROWTH, f64::MAX)?;
    let comparison = read(context)?;
    if (args.has(&GATE) || max_growth.is_some()) && comparison.before.runs.min(comparison.after.runs) == 0 {
        return Err(Error::new("one side has no weight, so there is nothing for a gate to judge"));
    }
    if !comparison.has_counts() {
        let rules =
            if comparison.has_many_runs() { "size of change and Welch's test" } else { "size of change" };
        context.report.note(format!("{NOT_COUNTS}, so verdicts go by {rules} alone; {GET_COUNTS}"));
    }
    let changes = comparison.judge(alpha, min_change);
    let real = changes.partition_point(|change| change.verdict != Verdict::Same);
    let (shown, hidden) = changes.split_at(if args.has(&SHOW_SAME) { changes.len() } else { real });
    let written = context
        .write(|output| report::write(output, tables::style(context), &comparison, shown, hidden.len()));
    let rose = args.has(&GATE) && changes.iter().any(|change| change.verdict.is_rise());
    let grew = max_growth.filter(|&limit| comparison.grew_beyond(limit)).and(comparison.growth());
    if let Some(growth) = grew {
        context
            .report
            .note(format!("the total grew by {:.2}%, which is over --max-total-growth", 100.0 * growth));
    }
    match written {
        Err(error) if !error.is_closed_pipe() => Err(error),
        _ if rose || grew.is_some() => Ok(Status::Negative),
        written => written,
    }
}

fn alpha(context: &Context) -> Result<f64> {
    const WHAT: &str = "a number between 0 and 1";
    let Some(value) = context.args.value(&ALPHA) else { return Ok(0.01) };
    let alpha: f64 = ALPHA.parse(value, WHAT)?;
    if alpha > 0.0 && alpha < 1.0 { Ok(alpha) } else { Err(ALPHA.refuse(value, WHAT)) }
}

fn read(context: &Context) -> Result<Comparison> {
    let args = &context.args;
    let grouping = tables::grouping(context).unwrap_or(Grouping::Function);
    let loader = tables::loader_for(context, grouping)?;
    let mut comparison =
        Comparison { groups: Groups::new(grouping), before: Side::default(), after: Side::default() };
    let [before, after] = [&BEFORE, &AFTER].map(|flag| args.all(flag).map(PathBuf::from).collect::<Vec<_>>());
    match (&before[..], &after[..], &args.operands[..]) {
        ([_, ..], [_, ..], []) => read_runs(context, &loader, [&before, &after], &mut comparison)?,
        ([], [], [before, after]) => {
            read_runs(context, &loader, [&[before.into()], &[after.into()]], &mut comparison)?
        }
        ([], [], [] | [_]) => read_diff(context, &loader, &mut comparison)?,
        _ => {
            return Err(
                context.usage_error("name two profiles, one diff, or runs with both --before and --after")
            );
        }
    }
    Ok(comparison)
}

fn read_runs(
    context: &Context,
    loader: &Loader,
    files: [&[PathBuf]; 2],
    into: &mut Comparison,
) -> Result<()> {
    context.check_stdin_once(files.into_iter().flatten())?;
    let mut read_side = |files, side: &mut Side| {
        tables::each_counted(loader, files, |file: &Path, profile| {
            if !side.add_run(profile, profile.columns().chosen, &mut into.groups) {
                context.report.note(format!("{}: no weight, so it does not count as a run", file.display()));
            }
        })
    };
    let (before, after) = (read_side(files[0], &mut into.before)?, read_side(files[1], &mut into.after)?);
    if after.check_against(&before).is_err() {
        let cause = format!(
            "the sides measure different things: {} and {}",
            before.words().concat(),
            after.words().concat()
        );
        if context.args.has(&MAX_TOTAL_GROWTH) {
            return Err(Error::new(cause).hint("pick the same column of each with --sample-index"));
        }
        context.report.note(cause);
    }
    Ok(())
}

fn read_diff(context: &Context, loader: &Loader, into: &mut Comparison) -> Result<()> {
    let profile = loader.load(&context.files()?, Pick::Carry)?;
    let columns = profile.columns();
    if !profile.is_empty() && !columns.is_diff() {
        let cause = format!("a single input must be a diff, but this has {}", columns.describe());
        return Err(context.usage_error(&cause));
    }
    for (side, column, name) in
        [(&mut into.before, diff::BEFORE, "before"), (&mut into.after, diff::AFTER, "after")]
    {
        if !side.add_run(&profile, column, &mut into.groups) {
            context.report.note(format!("the diff has no weight {name}"));
        }
    }
    Ok(())
}
