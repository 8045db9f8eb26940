//! One benchmark, from the command line to the report and the files.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use super::pairs::PairRecorder;
use super::{KEEP, MAX_TIME, OUTPUT, RUNS, WARMUP, preface};
use crate::analysis::compare::sequential::{Answer, Experiment, TimedRun};
use crate::analysis::compare::{BySide, Side};
use crate::analysis::grouping::Grouping;
use crate::cmd::verdicts::{self, Preface};
use crate::cmd::{Context, Status, live, tables};
use crate::error::{Error, Result};
use crate::export::flame::{self, Subject};
use crate::export::table::{Cell, Style};
use crate::export::{OutputOptions, PPROF, Takes, output_for};
use crate::io::Output;
use crate::model::{Columns, Merge, Profile};
use crate::sys::text;

const USUAL_MAX_TIME: Duration = Duration::from_secs(60);
/// By how much one run may outlast the time for all, before it is taken to hang.
const OVERTIME: Duration = Duration::from_secs(10);

/// When to stop, if no answer comes first.
struct Limits {
    warm_ups: u32,
    pairs: Option<u32>,
    time: Option<Duration>,
}

/// The files besides the report, and the sum of each side's runs for them.
struct SavedFiles {
    page: Option<Output>,
    recordings: Vec<(Side, Output)>,
    sums: BySide<Profile>,
}

pub fn run(context: &Context) -> Result<Status> {
    let args = &context.args;
    let settings = verdicts::settings(context)?;
    let grouping = tables::grouping(context).unwrap_or(Grouping::Function);
    let pairs = live::positive(args, &RUNS)?;
    let time = live::duration(args, &MAX_TIME)?.or(pairs.is_none().then_some(USUAL_MAX_TIME));
    let limits = Limits { warm_ups: args.parsed(&WARMUP, "a whole number")?.unwrap_or(1), pairs, time };
    let mut recorder = PairRecorder::new(context, &settings, grouping, time.map(|time| time + OVERTIME))?;
    // An output that cannot be written is refused now, and not after a minute.
    let mut files = SavedFiles::open(context)?;
    let output = tables::output_at(context, args.path(&OUTPUT).filter(|_| files.page.is_none()).as_deref())?;

    let mut experiment = Experiment::new(grouping, &settings, recorder.is_together);
    let answer = measure(context, &limits, &mut recorder, &mut experiment, &mut files)?;
    context.report.clear_progress();
    let style = tables::style(context);
    if let Some(advice) = preface::advice(&answer, recorder.is_together).filter(|_| !style.is_for_people()) {
        context.report.note(advice);
    }
    let preface = Preface { output: Some(output), ..preface::of(&answer, recorder.is_together, style) };
    let status =
        verdicts::conclude_under(context, preface, &answer.comparison, experiment.measure(), &settings);
    files.write(context, &recorder, answer)?;
    status
}

fn measure(
    context: &Context,
    limits: &Limits,
    recorder: &mut PairRecorder,
    experiment: &mut Experiment,
    files: &mut SavedFiles,
) -> Result<Answer> {
    let start = Instant::now();
    let interrupted = || Error::new("interrupted before the first pair of runs");
    for _ in 0..limits.warm_ups {
        context.report.progress("warming up");
        recorder.warm_up()?.ok_or_else(interrupted)?;
    }
    let warm = Instant::now();
    while let Some(pair) = recorder.pair()? {
        experiment.add(&pair)?;
        files.add(&pair)?;
        if let Some(answer) = limits.pairs.is_none().then(|| experiment.look()).flatten() {
            return Ok(answer);
        }
        let pairs = experiment.pairs() as u32;
        let next_end = start.elapsed() + warm.elapsed() / pairs;
        if limits.pairs == Some(pairs) || limits.time.is_some_and(|time| next_end > time) {
            break;
        }
        let (seconds, percent) = (start.elapsed().as_secs(), 100.0 * experiment.estimate());
        let pairs = text::count(pairs.into(), "pair");
        context.report.progress(format!("{pairs} in {seconds} s, {percent:+.1}% so far"));
    }
    (experiment.pairs() > 0).then(|| experiment.last_look()).ok_or_else(interrupted)
}

impl SavedFiles {
    fn open(context: &Context) -> Result<Self> {
        let open = |path: &Path| Output::open(Some(path), &context.report);
        let mut recordings = Vec::new();
        if let Some(folder) = context.args.path(&KEEP) {
            if !cfg!(feature = "pprof") {
                return Err(Error::missing_feature("--keep", "pprof"));
            }
            let in_folder = |error| Error::from(error).in_file(&folder.display().to_string());
            fs::create_dir_all(&folder).map_err(in_folder)?;
            for (side, name) in [(Side::Before, "before.pb.gz"), (Side::After, "after.pb.gz")] {
                recordings.push((side, open(&folder.join(name))?));
            }
        }
        let is_page = |path: &Path| output_for(path).is_ok_and(|format| format.name == flame::HTML.name);
        let page =
            context.args.path(&OUTPUT).filter(|path| is_page(path)).as_deref().map(open).transpose()?;
        Ok(Self { page, recordings, sums: BySide::from_fn(|_| Profile::new(Columns::default(), Merge::All)) })
    }

    fn add(&mut self, pair: &BySide<TimedRun>) -> Result<()> {
        if self.page.is_none() && self.recordings.is_empty() {
            return Ok(());
        }
        for side in Side::BOTH {
            let (sum, profile) = (&mut self.sums[side], &pair[side].profile);
            if sum.is_empty() {
                sum.clone_from(profile);
            } else {
                sum.absorb(profile, 0, None)?;
                sum.run = sum.run.clone().plus(profile.run.clone());
            }
        }
        Ok(())
    }

    fn write(self, context: &Context, recorder: &PairRecorder, answer: Answer) -> Result<()> {
        let Self { page, recordings, sums } = self;
        for (side, mut output) in recordings {
            if let Takes::Profile(write) = PPROF.takes {
                let options = OutputOptions { is_compressed: true, ..OutputOptions::default() };
                write(sums[side].clone(), &options, &mut output)?;
            }
            output.finish()?;
        }
        let Some(mut output) = page else { return Ok(()) };
        let mut settings = flame::Settings::new(flame::Format::Html, context.pace()?);
        let commands = Side::BOTH.map(|side| recorder.commands[side].as_encoded_bytes());
        settings.title = Some(commands.join(" → ".as_bytes()));
        let mut diff = Subject::diff_of_every_measure(sums.before, sums.after)?;
        let summary = preface::first_line(&answer, Style::Text).iter().map(Cell::shown).collect();
        diff.judged = Some((summary, answer.comparison));
        flame::write(diff, &settings, &mut output)?;
        output.finish()
    }
}
