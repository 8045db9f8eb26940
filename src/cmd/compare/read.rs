//! Reading the two sides of `stack-compare`: two files, several runs of each, or one diff.

use std::path::{Path, PathBuf};

use crate::analysis::compare::{self, Comparison, Runs, Side, StackTable};
use crate::analysis::grouping::Grouping;
use crate::analysis::{diff, processes};
use crate::cli::{Flag, Value};
use crate::cmd::{Context, tables};
use crate::collect::{OtherColumns, Wanted};
use crate::error::{Error, Result};
use crate::import::PerfReader;
use crate::io::Report;
use crate::load::{LoadedFile, Loader, PartReader, ReadFile};
use crate::model::Facts;

pub const BEFORE: Flag =
    Flag::new("before", Value::Files("FILE"), "The runs before the change, one in each file.");
pub const AFTER: Flag = Flag::new("after", Value::Files("FILE"), "The runs after the change.");

pub struct Sides {
    pub runs: Runs,
    /// The last file of each side, if it is from perf. Other formats have already given their source lines.
    pub last_perf_runs: Vec<(Side, PathBuf)>,
}

pub fn sides(context: &Context) -> Result<Sides> {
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
            return Ok(Sides { runs, last_perf_runs: Vec::new() });
        }
        _ => {
            return Err(
                context.usage_error("name two profiles, one diff, or runs with both --before and --after")
            );
        }
    };
    context.check_stdin_once(before.iter().chain(&after))?;
    let note_outcome = |file: &Path, has_weight: Result<bool>| {
        let name = file.display().to_string();
        if !has_weight.map_err(|error| error.in_file(&name))? {
            context.report.note(format!("{name}: no weight, so it does not count as a run"));
        }
        Ok::<_, Error>(())
    };
    let mut reader = PartReader::new(&loader, wanted);
    let (mut parts, mut last_perf_runs) = (Vec::new(), Vec::new());
    for (side, files) in [(Side::Before, before), (Side::After, after)] {
        let mut last = None;
        for file in files {
            last = None;
            match reader.read(&file)? {
                ReadFile::Part(part) => parts.push((side, file, part)),
                ReadFile::Whole(loaded) => {
                    let LoadedFile { mut profile, is_from_perf } = *loaded;
                    if grouping == Grouping::Process {
                        profile = processes::by_name_alone(&profile)?;
                    }
                    note_outcome(&file, runs.add_checked(side, &profile))?;
                    last = is_from_perf.then_some((side, file));
                }
            }
        }
        last_perf_runs.extend(last);
    }
    let stacks = reader.finish()?;
    let mut table = StackTable::new(&stacks);
    for (side, file, mut part) in parts {
        // Each later pass over a run then goes through memory in order.
        part.sort();
        note_outcome(&file, runs.add_part(side, &part, &mut table))?;
    }
    Ok(Sides { runs, last_perf_runs })
}

/// Looks up the source lines of causes by reading recordings of perf's again. Lines cost too much to look up in
/// every run, and most comparisons find no cause. A run that cannot be read twice, such as a pipe, gives none.
pub fn locate_causes(
    context: &Context,
    files: &[(Side, PathBuf)],
    comparison: &mut Comparison,
) -> Result<()> {
    if comparison.causes.iter().all(|cause| cause.source.is_some()) {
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
    let mut runs = Runs::new(Grouping::Function);
    for (side, file) in files.iter().filter(|(_, file)| file.as_os_str() != "-" && file.is_file()) {
        // Reading fails for a recording that only perf itself can decode. The verdicts stand without lines.
        if let Ok(profile) = loader.load(std::slice::from_ref(file), wanted) {
            runs.add(*side, &profile, profile.columns().chosen);
        }
    }
    compare::locate_causes(comparison, &runs);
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
