//! Reading the profiles of `stack-trend`, all once and some twice: many files, or the intervals of one.

use std::path::PathBuf;

use crate::analysis::grouping::Grouping;
use crate::analysis::trend::Series;
use crate::analysis::{compare, processes};
use crate::cli::{Flag, Value};
use crate::cmd::flags::parse_duration;
use crate::cmd::verdicts::GATE;
use crate::cmd::{Context, tables};
use crate::collect::{Intervals, Root, Wanted};
use crate::error::{Error, Result};
use crate::io::{Pace, Report, workers};
use crate::load::{Feed, Loader};
use crate::model::{Facts, Nanoseconds, Profile, Weight};

pub const EVERY: Flag = Flag::new(
    "every",
    Value::Text("TIME"),
    "Cut one recording into intervals of this length, such as 100ms or 1m. Its samples must have times.",
);

/// What a profile of the series is called.
pub enum PointLabel {
    File(PathBuf),
    /// The start of an interval.
    Time(Nanoseconds),
}

pub struct SeriesInput {
    /// By point.
    pub labels: Vec<PointLabel>,
    source: ProfileStore,
}

enum ProfileStore {
    /// By point: the file, and its profile if it cannot be read twice.
    Files(Box<FileReader>, Vec<(PathBuf, Option<Profile>)>),
    /// The whole recording, and the interval of the first point.
    Intervals(Box<Profile>, Intervals, usize),
}

struct FileReader {
    loader: Loader,
    wanted: Wanted,
}

impl SeriesInput {
    pub fn read(context: &Context) -> Result<(Self, Series)> {
        let grouping = tables::grouping(context).unwrap_or(Grouping::Function);
        let loader = context.loader()?;
        let facts_if_stored = compare::FACTS_IF_STORED.when(grouping == Grouping::Function);
        let wanted = Wanted { facts_if_stored, ..tables::wanted_for(&loader, grouping) };
        let (files, mut series) = (context.files()?, Series::new(grouping));
        context.check_stdin_once(&files)?;
        let profiles = match (interval_length(context)?, files.len()) {
            (Some(length), 1) => Self::cut(&FileReader { loader, wanted }, &files, length, &mut series)?,
            (Some(_), _) => return Err(context.usage_error("--every cuts one recording, so name only one")),
            (None, 1) => return Err(context.usage_error("name several profiles, or cut one with --every")),
            (None, _) => Self::of_files(context, FileReader { loader, wanted }, &files, &mut series)?,
        };
        if series.points.len() < 2 {
            let error = Error::new("a series needs two or more profiles with weight");
            return Err(if context.args.has(&EVERY) { error.hint("give a shorter --every") } else { error });
        }
        Ok((profiles, series))
    }

    fn of_files(
        context: &Context,
        mut reader: FileReader,
        files: &[PathBuf],
        series: &mut Series,
    ) -> Result<Self> {
        let (report, is_gate) = (&context.report, context.args.has(&GATE));
        let mut kept = Vec::new();
        let files = Vec::from_iter(files.iter().map(|file| (file, None)));
        reader.each(&files, |index, profile| {
            let (file, _) = files[index];
            let name = file.display().to_string();
            if profile.magnitude(profile.columns().chosen) != Weight::ZERO {
                series.add(profile).map_err(|error| error.in_file(&name))?;
                let is_pipe = file.as_os_str() == "-" || !file.is_file();
                kept.push((file.clone(), is_pipe.then(|| profile.clone())));
            } else if is_gate && index + 1 == files.len() {
                return Err(
                    Error::new("the last profile has no weight, so a gate cannot judge it").in_file(&name)
                );
            } else {
                report.note(format!("{name}: no weight, so it is left out of the series"));
            }
            Ok(())
        })?;
        // The first reading has given its warnings.
        reader.loader.report = Report::default();
        let labels = kept.iter().map(|(file, _)| PointLabel::File(file.clone())).collect();
        Ok(Self { labels, source: ProfileStore::Files(Box::new(reader), kept) })
    }

    fn cut(reader: &FileReader, files: &[PathBuf], length: Nanoseconds, series: &mut Series) -> Result<Self> {
        let FileReader { loader, wanted } = reader;
        let facts = wanted.facts | Facts::FILE.when(wanted.facts_if_stored != Facts::NONE);
        let wanted = Wanted { facts, required: wanted.required | Facts::TIME, ..*wanted };
        let (mut whole, intervals) =
            loader.collect(Feed::Files(files), loader.collector(wanted, Intervals::new(length)))?;
        if wanted.root == Some(Root::Process) {
            // Each process has one row, and keeps it.
            whole = Grouping::Process.regrouped(&whole)?;
        }
        let mut labels = Vec::new();
        for interval in 0..intervals.count() {
            let profile = intervals.profile(&whole, interval)?;
            // What precedes the selected samples is no part of the series.
            if !profile.is_empty() || !labels.is_empty() {
                series.add(&profile)?;
                labels.push(PointLabel::Time(interval as u64 * length));
            }
        }
        let first = intervals.count() - labels.len();
        series.allow_for_short_ends(|point| intervals.coverage(first + point));
        Ok(Self { labels, source: ProfileStore::Intervals(Box::new(whole), intervals, first) })
    }

    pub fn reread(&self, points: &[usize], take: &mut (dyn FnMut(&Profile) + Send)) -> Result<()> {
        match &self.source {
            ProfileStore::Files(reader, files) => {
                let files =
                    Vec::from_iter(points.iter().map(|&point| (&files[point].0, files[point].1.as_ref())));
                reader.each(&files, |_, profile| {
                    take(profile);
                    Ok(())
                })
            }
            ProfileStore::Intervals(whole, intervals, first) => points.iter().try_for_each(|point| {
                let mut profile = intervals.profile(whole, first + point)?;
                if profile.is_empty() {
                    // A comparison passes over a run without weight, so an idle interval gets a trace of it.
                    profile.stacks.add(&[], 0, intervals.lightest(whole))?;
                }
                take(&profile);
                Ok(())
            }),
        }
    }
}

impl FileReader {
    /// Hands over the profile of each file, with its place in the list, in order. Many files are read side by side.
    fn each(
        &self,
        files: &[(&PathBuf, Option<&Profile>)],
        mut take: impl FnMut(usize, &Profile) -> Result<()> + Send,
    ) -> Result<()> {
        let loader = Loader { pace: Pace { jobs: Some(1), ..self.loader.pace }, ..self.loader.clone() };
        let load = |&(file, held): &(&PathBuf, Option<&Profile>)| match held {
            Some(profile) => Ok(profile.clone()),
            None => {
                let profile = loader.load_alone(loader.open(file)?, self.wanted)?.profile;
                if self.wanted.root == Some(Root::Process) {
                    processes::by_name_alone(&profile)
                } else {
                    Ok(profile)
                }
            }
        };
        let mut places = 0..;
        workers::map(
            files,
            1,
            self.loader.pace,
            || |files: &[_], loaded: &mut Option<Result<Profile>>| *loaded = files.first().map(load),
            |loaded| {
                loaded.take().zip(places.next()).map_or(Ok(()), |(profile, place)| take(place, &profile?))
            },
        )
    }
}

fn interval_length(context: &Context) -> Result<Option<Nanoseconds>> {
    let Some(value) = context.args.value(&EVERY) else { return Ok(None) };
    let length = value.to_str().and_then(parse_duration).filter(|length| !length.is_zero());
    length
        .map(|length| Some(length.as_nanos() as u64))
        .ok_or_else(|| EVERY.refuse(value, "a time such as 100ms or 1m"))
}
