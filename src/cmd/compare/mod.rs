//! `stack-compare`.

mod fields;
mod read;
mod report;

use self::read::{AFTER, BEFORE};
use self::report::Report;
use super::flags::GENERAL;
use super::reading::{INPUT, NAMING, SELECTION};
use super::tables::{self, BY, FORMAT, GET_COUNTS, NOT_COUNTS, WIDTH};
use super::{Context, Status, Tool};
use crate::analysis::compare::{self, Comparison, Settings, Yardstick};
use crate::analysis::pattern;
use crate::cli::{Flag, Group, Spec, Value};
use crate::error::{Error, Result};
use crate::sys::text;

const GATE: Flag =
    Flag::switch("gate", "Exit with 1 if something rose that is neither moved work nor ignored.");
const ABSOLUTE: Flag = Flag::switch(
    "absolute",
    "The runs do fixed work: compare weights unscaled, and count a real rise of the total as a regression.",
);
const IGNORE: Flag = Flag::new(
    "ignore",
    Value::Text("PATTERN"),
    "Accept any change of the functions that match, and of their work in callees. May be repeated.",
);
const ALPHA: Flag = Flag::new(
    "alpha",
    Value::Text("P"),
    "The chance allowed that noise raises any false alarm. The default is 0.01.",
);
const MIN_CHANGE: Flag = Flag::new(
    "min-change",
    Value::Text("POINTS"),
    "The least change that counts, in percent of the total. The default is 1, or 0.5 with three or more runs \
     on each side.",
);
const NOISE: Flag = Flag::new(
    "noise",
    Value::Text("PERCENT"),
    "How much a cost varies between runs, until several runs show it. The default is 7, and 5 for the total.",
);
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
seen.

A rise that is paid for by what vanished under the same caller is a rename or an inlining, and no
regression. Clone suffixes, hashes, JIT tiers and the numbers and lines of anonymous functions do not
make another function.",
        memory: "Grows with the distinct stacks and names of each file, not with the size of the input.",
        groups: &[
            Group { title: "Runs", flags: &[BEFORE, AFTER] },
            Group {
                title: "Verdicts",
                flags: &[GATE, ABSOLUTE, IGNORE, ALPHA, MIN_CHANGE, NOISE, MAX_TOTAL_GROWTH],
            },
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
    let args = &context.args;
    let settings = settings(context)?;
    let max_growth = tables::percentage(context, &MAX_TOTAL_GROWTH, f64::MAX)?;
    let input = read::sides(context, settings.absolute || max_growth.is_some())?;
    let mut comparison = compare::compare(input.runs, &settings);
    if let Some(run) = &input.last_perf_run {
        read::locate_causes(context, run, &mut comparison.causes)?;
    }
    let has_empty_side = comparison.sides.before.runs == 0 || comparison.sides.after.runs == 0;
    if has_empty_side && (args.has(&GATE) || max_growth.is_some()) {
        return Err(Error::new("one side has no weight, so there is nothing for a gate to judge"));
    }
    let style = tables::style(context);
    note_doubts(context, &comparison, &settings);
    let report = Report {
        comparison: &comparison,
        measure: input.column.measure(0),
        alpha: settings.alpha,
        shows_same: args.has(&SHOW_SAME),
        style,
    };
    let written = tables::write(context, |output| {
        if style.is_for_people() { report.write(output) } else { fields::write(&report, output) }
    });
    let grew = comparison.growth.filter(|_| max_growth.is_some_and(|limit| comparison.grew_beyond(limit)));
    if let Some(growth) = grew {
        let percent = 100.0 * growth.estimate;
        context.report.note(format!("the total grew by {percent:.2}%, which is over --max-total-growth"));
    }
    match written {
        Err(error) if !error.is_closed_pipe() => Err(error),
        _ if grew.is_some() || args.has(&GATE) && comparison.is_regression() => Ok(Status::Negative),
        written => written,
    }
}

fn settings(context: &Context) -> Result<Settings> {
    let ignored = context.args.all(&IGNORE).map(|pattern| pattern::compile(pattern.as_encoded_bytes()));
    Ok(Settings {
        alpha: alpha(context)?.unwrap_or(Settings::default().alpha),
        min_change: tables::percentage(context, &MIN_CHANGE, 100.0)?,
        run_noise: tables::percentage(context, &NOISE, 100.0)?,
        absolute: context.args.has(&ABSOLUTE),
        ignored: ignored.collect::<Result<_>>()?,
    })
}

fn alpha(context: &Context) -> Result<Option<f64>> {
    const WHAT: &str = "a number between 0 and 1";
    let Some(value) = context.args.value(&ALPHA) else { return Ok(None) };
    let alpha: f64 = ALPHA.parse(value, WHAT)?;
    if alpha > 0.0 && alpha < 1.0 { Ok(Some(alpha)) } else { Err(ALPHA.refuse(value, WHAT)) }
}

/// Says on standard error what makes the verdicts weaker than the user may think.
fn note_doubts(context: &Context, comparison: &Comparison, settings: &Settings) {
    if comparison.is_sampling_guessed && comparison.yardstick == Yardstick::Absolute && !settings.absolute {
        context
            .report
            .note("the profiles do not state a sampling period, so their sampling error is a guess");
    } else if comparison.is_sampling_guessed {
        context.report.note(format!("{NOT_COUNTS}, so their sampling error is a guess; {GET_COUNTS}"));
    }
    for pattern in &settings.ignored {
        if !comparison.rows.iter().any(|row| pattern.is_match(&row.name)) {
            let pattern = text::excerpt(pattern.as_str().as_bytes());
            context.report.note(format!("--ignore {pattern} matches nothing"));
        }
    }
}
