//! Reading the two sides of `stack-compare`: two files, several runs of each, or one diff.

use std::path::{Path, PathBuf};

use crate::analysis::compare::{self, Cause, Runs, Side};
use crate::analysis::diff;
use crate::analysis::grouping::Grouping;
use crate::cli::{Flag, Value};
use crate::cmd::{Context, tables};
use crate::collect::{OtherColumns, Wanted};
use crate::error::{Error, Result};
use crate::import::PerfReader;
use crate::io::Report;
use crate::load::{LoadedFile, Loader};
use crate::model::{Columns, Facts};

pub const BEFORE: Flag =
    Flag::new("before", Value::Files("FILE"), "The runs before the change, one in each file.");
pub const AFTER: Flag = Flag::new("after", Value::Files("FILE"), "The runs after the change.");

pub struct Sides {
    pub runs: Runs,
    /// The one column that is compared.
    pub column: Columns,
    /// The file of the last run after the change, if it is from perf. Other formats have already given their
    /// source lines.
    pub last_perf_run: Option<PathBuf>,
}

/// With `needs_one_measure`, sides that measure different things are an error, and not only worth a note.
pub fn sides(context: &Context, needs_one_measure: bool) -> Result<Sides> {
    let args = &context.args;
    let grouping = tables::grouping(context).unwrap_or(Grouping::Function);
    let loader = context.loader()?;
    let facts_if_stored = compare::FACTS_IF_STORED.when(grouping == Grouping::Function);
    let wanted = Wanted { facts_if_stored, ..tables::wanted_for(&loader, grouping) };
    let mut runs = Runs::new(grouping);
    let files_of = |flag| args.all(flag).map(PathBuf::from).collect::<Vec<_>>();
    let (before, after) = match (&files_of(&BEFORE)[..], &files_of(&AFTER)[..], &args.operands[..]) {
        (before @ [_, ..], after @ [_, ..], []) => (before.to_vec(), after.to_vec()),
        ([], [], [before, after]) => (vec![before.into()], vec![after.into()]),
        ([], [], [] | [_]) => {
            add_diff(context, &loader, wanted, &mut runs)?;
            return Ok(Sides { runs, column: Columns::default(), last_perf_run: None });
        }
        _ => {
            return Err(
                context.usage_error("name two profiles, one diff, or runs with both --before and --after")
            );
        }
    };
    context.check_stdin_once(before.iter().chain(&after))?;
    let mut last_perf_run = None;
    let mut add_side = |side, files| {
        tables::each_counted(&loader, files, wanted, |file, LoadedFile { profile, is_from_perf }| {
            last_perf_run = (side == Side::After && *is_from_perf).then(|| file.to_owned());
            if !runs.add(side, profile, profile.columns().chosen) {
                context.report.note(format!("{}: no weight, so it does not count as a run", file.display()));
            }
        })
    };
    let before = add_side(Side::Before, &before)?;
    let after = add_side(Side::After, &after)?;
    if after.check_against(&before).is_err() {
        let [before, after] = [&before, &after].map(|column| column.words().concat());
        let cause = format!("the sides measure different things: {before} and {after}");
        if needs_one_measure {
            return Err(Error::new(cause).hint("pick the same column of each with --sample-index"));
        }
        context.report.note(cause);
        return Ok(Sides { runs, column: Columns::default(), last_perf_run });
    }
    Ok(Sides { runs, column: if after.words().is_empty() { before } else { after }, last_perf_run })
}

/// Looks up the source lines of causes by reading `run`, a recording of perf's, again. Lines cost too much to look
/// up in every run, and most comparisons find no cause. A run that cannot be read twice, such as a pipe, gives none.
pub fn locate_causes(context: &Context, run: &Path, causes: &mut [Cause]) -> Result<()> {
    let lacks_lines = causes.iter().any(|cause| cause.source.is_none());
    if !lacks_lines || run.as_os_str() == "-" || !run.is_file() {
        return Ok(());
    }
    let mut loader = context.loader()?;
    let is_by_function = tables::grouping(context).is_none_or(|grouping| grouping == Grouping::Function);
    let can_add_lines = is_by_function && !loader.naming.lines && loader.options.reader != PerfReader::Perf;
    if !can_add_lines {
        return Ok(());
    }
    let wanted = Wanted { counts: true, facts: Facts::FUNCTION | Facts::SOURCE, ..Wanted::ONE };
    loader.options.reader = PerfReader::Direct;
    // The first reading has given its warnings.
    loader.report = Report::default();
    // Reading fails for a recording that only perf itself can decode. The verdicts stand without lines.
    if let Ok(profile) = loader.load(&[run.to_owned()], wanted) {
        compare::locate_causes(causes, &profile);
    }
    Ok(())
}

fn add_diff(context: &Context, loader: &Loader, wanted: Wanted, runs: &mut Runs) -> Result<()> {
    let profile = loader
        .load(&context.files()?, Wanted { others: OtherColumns::OfOwnFormats, counts: false, ..wanted })?;
    let columns = profile.columns();
    if !profile.is_empty() && !columns.is_diff() {
        let cause = format!("a single input must be a diff, but this has {}", columns.describe());
        return Err(context.usage_error(&cause));
    }
    for (side, column, name) in [(Side::Before, diff::BEFORE, "before"), (Side::After, diff::AFTER, "after")]
    {
        if !runs.add(side, &profile, column) {
            context.report.note(format!("the diff has no weight {name}"));
        }
    }
    Ok(())
}
