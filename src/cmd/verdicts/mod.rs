//! What the tools that judge a change share: their flags, their report and their exit status.

mod fields;
mod headline;
mod report;

pub use self::fields::{outcome_fields, place_fields};
pub use self::report::Preface;
use self::report::VerdictReport;
use super::tables::{self, GET_COUNTS, NOT_COUNTS};
use super::{Context, Status};
use crate::analysis::compare::{Comparison, Outcome, Settings};
use crate::analysis::pattern;
use crate::cli::{Flag, Group, Value};
use crate::error::{Error, Result};
use crate::model::Measure;
use crate::sys::text;

pub const GATE: Flag = Flag::switch(
    "gate",
    "Exit with 1 if something rose that is neither moved work nor ignored, and with 3 if the runs cannot tell.",
);
pub const ABSOLUTE: Flag = Flag::switch(
    "absolute",
    "The runs do fixed work: also compare them unscaled, and count a real rise of the total or of the wall time as a regression.",
);
pub const IGNORE: Flag = Flag::new(
    "ignore",
    Value::Text("PATTERN"),
    "Accept any change of the functions that match, and of their work in callees. May be repeated.",
);
pub const ALPHA: Flag = Flag::new(
    "alpha",
    Value::Text("P"),
    "The chance allowed that noise raises any false alarm. The default is 0.01.",
);
pub const MIN_CHANGE: Flag = Flag::new(
    "min-change",
    Value::Text("POINTS"),
    "The least change that counts, in percent of the total. The default is 1, or 0.5 with three or more runs \
     on each side.",
);
pub const NOISE: Flag = Flag::new(
    "noise",
    Value::Text("PERCENT"),
    "How much a cost varies between runs, until several runs show it. The default is 7, and 5 for the total.",
);
pub const MAX_TOTAL_GROWTH: Flag = Flag::new(
    "max-total-growth",
    Value::Text("PERCENT"),
    "Exit with 1 if the total weight of an average run grew by more than this. It needs runs of fixed work.",
);
pub const SHOW_SAME: Flag =
    Flag::switch("show-same", "Also list the functions whose change is within noise.");

pub const VERDICTS: Group =
    Group { title: "Verdicts", flags: &[GATE, ABSOLUTE, IGNORE, ALPHA, MIN_CHANGE, NOISE, MAX_TOTAL_GROWTH] };

/// Writes the report in the format that the user chose, and gives the status of the gate.
pub fn conclude(
    context: &Context,
    comparison: &Comparison,
    measure: Measure,
    settings: &Settings,
) -> Result<Status> {
    conclude_under(context, Preface::default(), comparison, measure, settings)
}

/// Like [`conclude`], for a tool that has more to say.
pub fn conclude_under(
    context: &Context,
    mut preface: Preface,
    comparison: &Comparison,
    measure: Measure,
    settings: &Settings,
) -> Result<Status> {
    let is_gate = context.args.has(&GATE);
    let max_growth = max_growth(context)?;
    let has_empty_side = comparison.sides.before.runs == 0 || comparison.sides.after.runs == 0;
    if has_empty_side && (is_gate || max_growth.is_some()) {
        return Err(Error::new("one side has no weight, so there is nothing for a gate to judge"));
    }
    note_doubts(context, comparison, settings);
    let style = tables::style(context);
    let report = VerdictReport {
        comparison,
        measure,
        alpha: settings.alpha,
        shows_same: context.args.has(&SHOW_SAME),
        style,
    };
    let mut output = preface.output.take().map_or_else(|| tables::output(context), Ok)?;
    let written = if style.is_for_people() {
        report.write(&preface, &mut output)
    } else {
        fields::write(&report, preface.fields, &mut output)
    };
    let written = written.and_then(|()| output.finish()).map(|()| Status::Success);
    let grew = comparison.growth.filter(|growth| max_growth.is_some_and(|limit| growth.is_beyond(limit)));
    if let Some(growth) = grew {
        let percent = 100.0 * growth.estimate;
        context.report.note(format!("the total grew by {percent:.2}%, which is over --max-total-growth"));
    }
    match written {
        Err(error) if !error.is_closed_pipe() => Err(error),
        _ if grew.is_some() => Ok(Status::Negative),
        written => status(context, written, comparison.outcome),
    }
}

/// The status of a tool whose report has been `written`. A gate's answer outlasts a closed pipe.
pub fn status(context: &Context, written: Result<Status>, outcome: Outcome) -> Result<Status> {
    match (written, outcome) {
        (Err(error), _) if !error.is_closed_pipe() => Err(error),
        (written, _) if !context.args.has(&GATE) => written,
        (written, Outcome::Pass) => written,
        (_, Outcome::Regression) => Ok(Status::Negative),
        (_, Outcome::CannotTell(advice)) => {
            // The report may have gone to a file, or have no room for words.
            context.report.note(format!("cannot tell: {advice}"));
            Ok(Status::Undecided)
        }
    }
}

fn max_growth(context: &Context) -> Result<Option<f64>> {
    tables::percentage(context, &MAX_TOTAL_GROWTH, f64::MAX)
}

pub fn settings(context: &Context) -> Result<Settings> {
    // A bad value is refused before the runs are read.
    max_growth(context)?;
    let ignored = context.args.all(&IGNORE).map(|pattern| pattern::compile(pattern.as_encoded_bytes()));
    Ok(Settings {
        alpha: alpha(context)?.unwrap_or(Settings::default().alpha),
        min_change: tables::percentage(context, &MIN_CHANGE, 100.0)?,
        run_noise: tables::percentage(context, &NOISE, 100.0)?,
        absolute: context.args.has(&ABSOLUTE),
        ignored: ignored.collect::<Result<_>>()?,
        ..Settings::default()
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
    if comparison.is_sampling_guessed && comparison.is_absolute && !settings.absolute {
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
