//! From inputs to a profile, or to a writer of single samples.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::mapped_frames::MappedFrames;
use crate::collect::{
    Collector, Destination, EventDelivery, Ids, Naming, Outlet, SampleTap, SampleWriter, Selection, Selector,
    SlicedProfile, Slicer, Sum, TappedRecording, TrackedProfile, Tracker, Wanted,
};
use crate::error::{Error, Result};
use crate::import::{self, Format, Kind, Options};
use crate::io::{Input, Pace, Report};
use crate::model::{Columns, Facts, Merge, Profile, Run, Sample, SampleSink, Weight};
use crate::symbols::source_maps::SourceMaps;

/// Where samples come from.
pub enum Feed<'a> {
    /// They add up, and `-` is standard input.
    Files(&'a [PathBuf]),
    Opened(Input),
    #[cfg_attr(
        not(all(target_os = "linux", feature = "record")),
        expect(dead_code, reason = "only the recorder is live")
    )]
    Live(LiveFeed<'a>),
}

/// A sampler in this process, which reports to a sink as an importer does.
pub struct LiveFeed<'a> {
    /// What messages call it.
    pub name: &'a str,
    /// Tells its style and the facts that it provides. Its `read` is not used.
    pub format: &'a Format,
    pub sample: &'a mut dyn FnMut(&mut dyn SampleSink) -> Result<()>,
}

impl<'a, P: AsRef<[PathBuf]> + ?Sized> From<&'a P> for Feed<'a> {
    fn from(paths: &'a P) -> Self {
        Self::Files(paths.as_ref())
    }
}

/// One file, as [`Loader::load_alone`] read it.
pub struct LoadedFile {
    pub profile: Profile,
    /// Whether it is in one of perf's formats, so that [`Wanted::facts_if_stored`] was not kept.
    pub is_from_perf: bool,
}

/// All that the user has said about reading. What the tool has to say comes with each call, as a [`Wanted`].
#[derive(Clone, Default)]
pub struct Loader {
    /// The format that the user named; otherwise each input's content tells.
    pub format: Option<&'static Format>,
    pub options: Options,
    pub selection: Selection,
    pub naming: Naming,
    pub source_maps: Option<Arc<SourceMaps>>,
    pub pace: Pace,
    pub report: Report,
}

impl Loader {
    /// Adds the inputs up.
    pub fn load<'a>(&self, feed: impl Into<Feed<'a>>, wanted: Wanted) -> Result<Profile> {
        Ok(self.collect(feed.into(), self.collector(wanted, Sum))?.0)
    }

    pub fn open(&self, path: &Path) -> Result<Input> {
        Input::open(path, self.pace, &self.report)
    }

    /// Like [`Loader::load`] for one input, with the facts of [`Wanted::facts_if_stored`] too.
    pub fn load_alone(&self, input: Input, wanted: Wanted) -> Result<LoadedFile> {
        let mut loaded =
            LoadedFile { profile: Profile::new(Columns::default(), Merge::All), is_from_perf: false };
        self.with_format(input, |input, format| {
            loaded = self.load_as(input, format, wanted)?;
            Ok(())
        })?;
        Ok(loaded)
    }

    pub(super) fn load_as(&self, input: Input, format: &Format, wanted: Wanted) -> Result<LoadedFile> {
        // The names of folded text hold its facts, so a tool that takes names whole has them already.
        let is_spelled_out = import::is_folded(format) && wanted.facts == Facts::NONE;
        let facts = wanted.facts | wanted.facts_if_stored.when(!format.from_perf && !is_spelled_out);
        let mut collector = self.collector(Wanted { facts, ..wanted }, Sum);
        self.import(input, format, &mut collector)?;
        Ok(LoadedFile { profile: collector.finish().0, is_from_perf: format.from_perf })
    }

    /// Whether this is folded text, and nothing that the user has said selects or changes its stacks.
    pub(super) fn takes_text_as_it_is(&self, format: &Format) -> bool {
        import::is_folded(format)
            && !self.selection.needs(Facts::NONE).has(Facts::THREAD_AND_IDS)
            && self.naming.ids == Ids::None
            && self.source_maps.is_none()
            && self.naming.skip_after.is_empty()
            && !self.naming.drops_inlined
    }

    /// Adds the inputs up, and keeps the weight of each thread and time.
    pub fn load_sliced<'a>(&self, feed: impl Into<Feed<'a>>, wanted: Wanted) -> Result<SlicedProfile> {
        let (profile, slicer) = self.collect(feed.into(), self.collector(wanted, Slicer::default()))?;
        Ok(slicer.finish(profile))
    }

    /// Adds the inputs up, and keeps every sample of each thread.
    pub fn load_tracked(&self, feed: Feed, wanted: Wanted) -> Result<TrackedProfile> {
        let (profile, tracker) = self.collect(feed, self.collector(wanted, Tracker::default()))?;
        Ok(tracker.finish(profile))
    }

    /// A diff of two profiles: the stacks of `before`, then the new ones. Also gives what each side measures.
    pub fn load_diff(
        &self,
        before: &[PathBuf],
        after: &[PathBuf],
        facts: Facts,
    ) -> Result<(Profile, [Columns; 2])> {
        let wanted = Wanted { facts, ..Wanted::ONE };
        let before = self.load(before, wanted)?;
        let weights: Vec<Weight> = before.rows().map(|row| before.weight(row)).collect();
        let earlier = before.columns().clone();
        // Most stacks are on both sides, so one table serves for both.
        let (mut diff, Sum) = self.collect(after.into(), self.collector(wanted, Sum).with_rows_of(before))?;
        let later = diff.columns().clone();
        self.note_if_unlike(&earlier, &later);
        diff.set_columns(Columns::unnamed(2), &[None, Some(0)]);
        diff.run = Run::default();
        for (row, weight) in diff.rows().zip(weights) {
            diff.stacks.weights_mut(row)[0] = weight;
        }
        Ok((diff, [earlier, later]))
    }

    /// Warns if the chosen columns of the two sides of a diff do not measure the same.
    pub fn note_if_unlike(&self, before: &Columns, after: &Columns) {
        let [before, after] = [before, after].map(Columns::only_chosen);
        if after.check_against(&before).is_err() {
            let [before, after] = [&before, &after].map(|side| side.words().concat());
            self.report.note(format!("the profiles measure different things: {before} and {after}"));
        }
    }

    pub fn collector<O: Outlet>(&self, wanted: Wanted, outlet: O) -> Collector<O> {
        Collector::new(&self.selection, &self.naming, wanted, outlet)
    }

    pub fn collect<O: Outlet>(&self, feed: Feed, mut collector: Collector<O>) -> Result<(Profile, O)> {
        self.feed(feed, &mut collector)?;
        Ok(collector.finish())
    }

    /// Hands each selected sample to `writer`, and completes its output.
    pub fn tap(&self, feed: Feed, writer: &mut dyn SampleWriter) -> Result<()> {
        self.feed(feed, &mut SampleTap::new(&self.selection, writer))?;
        writer.finish(&self.report)
    }

    /// Reads the selected samples into `destination`, one file open at a time.
    fn feed(&self, feed: Feed, destination: &mut impl Destination) -> Result<()> {
        let mut read =
            |input| self.with_format(input, |input, format| self.import(input, format, destination));
        match feed {
            Feed::Files(paths) => paths.iter().try_for_each(|path| read(self.open(path)?)),
            Feed::Opened(input) => read(input),
            Feed::Live(LiveFeed { name, format, sample }) => self.select(name, format, destination, sample),
        }
    }

    /// Hands an input to `read` with its format, unless it is empty. Errors get its name.
    pub(super) fn with_format(
        &self,
        input: Input,
        read: impl FnOnce(Input, &'static Format) -> Result<()>,
    ) -> Result<()> {
        let name = input.name().to_owned();
        let outcome = match import::detect(input, self.format, &self.options) {
            Ok(Some((input, format))) => read(input, format),
            other => other.map(drop),
        };
        outcome.map_err(|error| error.in_file(&name))
    }

    /// Refuses a format that can never meet the selection or lacks a `required` fact, before a long read.
    pub(super) fn check_format(&self, format: &Format, required: Facts) -> Result<()> {
        self.selection.check(required, format.provides, format.title)?;
        let is_known =
            |wanted: &&String| format.states.iter().any(|state| state.eq_ignore_ascii_case(wanted));
        match self.selection.states.iter().find(|wanted| !is_known(wanted) && !format.states.is_empty()) {
            Some(state) => {
                Err(Error::new(format!("--state takes {}, not `{state}`", format.states.join(", "))))
            }
            None => Ok(()),
        }
    }

    pub(super) fn import(
        &self,
        input: Input,
        format: &Format,
        destination: &mut impl Destination,
    ) -> Result<()> {
        let name = input.name().to_owned();
        let sets_events_side_by_side =
            self.selection.every_measure && destination.event_delivery() == EventDelivery::AsColumnsPromptly;
        let may_hide_events = format.provides.has(Facts::EVENT) && format.kind != Kind::Binary;
        let surveyed = input.path().filter(|_| sets_events_side_by_side && may_hide_events);
        let events = surveyed.map(|path| self.events_of(path)).unwrap_or_default();
        self.select(&name, format, destination, |sink| {
            events.into_iter().for_each(|(name, columns)| _ = sink.event(&name, columns));
            (format.read)(input, &self.options, sink)
        })
    }

    /// Reads a file once only to learn its events, so that an output which streams can open with a column for each.
    /// A fault is left for the real reading to report.
    fn events_of(&self, path: &Path) -> Vec<(Vec<u8>, Columns)> {
        let mut survey = EventSurvey::default();
        let silent = Self { report: Report::default(), ..self.clone() };
        let _ = silent.tap(Feed::Files(&[path.to_owned()]), &mut survey);
        survey.0
    }

    /// Passes the selected samples of those that `report` gives on to `destination`.
    pub(super) fn select(
        &self,
        name: &str,
        format: &Format,
        destination: &mut impl Destination,
        report: impl FnOnce(&mut dyn SampleSink) -> Result<()>,
    ) -> Result<()> {
        self.check_format(format, destination.required() | destination.required_of_format())?;
        let mut frames = MappedFrames::new(self.source_maps.as_deref(), format);
        let mut selector = Selector::new(&self.selection, &mut frames, destination, name, &self.report);
        selector.style(format.style);
        report(&mut selector)?;
        if !selector.has_samples() {
            return Err(import::no_samples(format));
        }
        selector.finish(format.title)?;
        frames.finish(name, self.options.lenient, &self.report)
    }
}

/// The events that have been declared by the last sample.
#[derive(Default)]
struct EventSurvey(Vec<(Vec<u8>, Columns)>);

impl SampleWriter for EventSurvey {
    fn needs(&self) -> Facts {
        Facts::ORDER
    }

    fn sample(&mut self, _: &Sample, recording: &TappedRecording) -> Result<()> {
        self.0.extend_from_slice(recording.events.get(self.0.len()..).unwrap_or_default());
        Ok(())
    }
}
