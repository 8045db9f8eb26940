//! From file names to a profile: the one reading path of every tool.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::collect::{Collector, Destination, Outlet, Pick, Plan, Selector, SlicedProfile, Slicer, Sum};
use crate::error::{Error, Result};
use crate::import::{self, Format, Options};
use crate::io::{Input, Pace, Report};
use crate::model::{Columns, Merge, Profile, SampleSink, Weight};

/// An input that another tool of this process feeds, in the place of standard input. It is read once.
#[derive(Clone, Default)]
pub struct Piped(Arc<Mutex<Option<Input>>>);

impl Piped {
    pub fn new(input: Option<Input>) -> Self {
        Self(Arc::new(Mutex::new(input)))
    }

    fn take(&self) -> Option<Input> {
        self.0.lock().ok()?.take()
    }
}

/// One file, as [`Loader::load_alone`] read it.
pub struct LoadedFile {
    pub profile: Profile,
    /// Whether it is in one of perf's formats, so that [`Plan::kept_if_at_hand`] was not kept.
    pub is_from_perf: bool,
}

/// How to read input files: their format, the samples to keep, and the names to give frames.
#[derive(Clone)]
pub struct Loader {
    /// The format that the user named; otherwise each input's content tells.
    pub format: Option<&'static Format>,
    pub options: Options,
    pub plan: Plan,
    pub pace: Pace,
    pub report: Report,
    pub piped: Piped,
}

impl Loader {
    /// Adds the files up, merging equal stacks.
    pub fn load(&self, paths: &[PathBuf], pick: Pick) -> Result<Profile> {
        self.load_merging(paths, pick, Merge::All)
    }

    /// Like [`Loader::load`] for one file. Unless the file is from perf, the facts of
    /// [`Plan::kept_if_at_hand`] are kept too.
    pub fn load_alone(&self, path: &Path, pick: Pick) -> Result<LoadedFile> {
        let mut loaded =
            LoadedFile { profile: Profile::new(Columns::default(), Merge::All), is_from_perf: false };
        self.with_input(path, |input, format| {
            let mut loader = self.clone();
            loader.plan.kept |= self.plan.kept_if_at_hand.when(!format.from_perf);
            let mut collector = Collector::new(&loader.plan, pick, Merge::All, Sum);
            loader.import(input, format, &mut collector)?;
            loaded = LoadedFile { profile: collector.finish().0, is_from_perf: format.from_perf };
            Ok(())
        })?;
        Ok(loaded)
    }

    pub fn load_merging(&self, paths: &[PathBuf], pick: Pick, merge: Merge) -> Result<Profile> {
        Ok(self.collect(paths, Collector::new(&self.plan, pick, merge, Sum))?.0)
    }

    /// Adds the files up, and keeps the weight of each thread and time. Times are kept coarsely enough to add
    /// about `max_slices` entries at most.
    pub fn load_sliced(&self, paths: &[PathBuf], pick: Pick, max_slices: usize) -> Result<SlicedProfile> {
        let (profile, slicer) =
            self.collect(paths, Collector::new(&self.plan, pick, Merge::All, Slicer::new(max_slices)))?;
        Ok(slicer.finish(profile))
    }

    /// A diff of two profiles: the stacks of `before`, then the new ones. Also gives what `after` measures.
    pub fn load_diff(&self, before: &[PathBuf], after: &[PathBuf]) -> Result<(Profile, Columns)> {
        let before = self.load(before, Pick::One)?;
        let weights: Vec<Weight> = before.rows().map(|row| before.weight(row)).collect();
        let earlier = before.columns().clone();
        // Most stacks are on both sides, so one table serves for both.
        let (mut diff, Sum) =
            self.collect(after, Collector::adding_to(before, &self.plan, Pick::One, Sum))?;
        let later = diff.columns().clone();
        self.note_if_unlike(&earlier, &later);
        diff.set_columns(Columns::unnamed(2), &[None, Some(0)]);
        for (row, weight) in diff.rows().zip(weights) {
            diff.stacks.weights_mut(row)[0] = weight;
        }
        Ok((diff, later))
    }

    /// Warns if the chosen columns of the two sides of a diff do not measure the same.
    pub fn note_if_unlike(&self, before: &Columns, after: &Columns) {
        let [before, after] = [before, after].map(|side| side.select(&[side.chosen]));
        if after.check_against(&before).is_err() {
            let [before, after] = [&before, &after].map(|side| side.words().concat());
            self.report.note(format!("the profiles measure different things: {before} and {after}"));
        }
    }

    pub fn collect<O: Outlet>(&self, paths: &[PathBuf], mut collector: Collector<O>) -> Result<(Profile, O)> {
        self.feed(paths, &mut collector)?;
        Ok(collector.finish())
    }

    /// Reads the selected samples of the files into `destination`, one file open at a time.
    pub fn feed(&self, paths: &[PathBuf], destination: &mut impl Destination) -> Result<()> {
        for path in paths {
            self.with_input(path, |input, format| self.import(input, format, destination))?;
        }
        Ok(())
    }

    /// Opens a file and, unless it is empty, hands it to `read` with its format. Errors get the file's name.
    pub fn with_input(
        &self,
        path: &Path,
        read: impl FnOnce(Input, &'static Format) -> Result<()>,
    ) -> Result<()> {
        let input = self.piped.take().map_or_else(|| Input::open(path, self.pace, &self.report), Ok)?;
        self.with_opened(input, read)
    }

    pub fn with_opened(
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

    /// Refuses a selection that the format can never meet, before a long read.
    pub fn check_selection(&self, format: &Format) -> Result<()> {
        self.plan.selection.check(format.provides, format.title)?;
        let is_known =
            |wanted: &&String| format.states.iter().any(|state| state.eq_ignore_ascii_case(wanted));
        match self.plan.selection.states.iter().find(|wanted| !is_known(wanted) && !format.states.is_empty())
        {
            Some(state) => {
                Err(Error::new(format!("--state takes {}, not `{state}`", format.states.join(", "))))
            }
            None => Ok(()),
        }
    }

    /// Reads the selected samples of one input into `destination`.
    pub fn import(&self, input: Input, format: &Format, destination: &mut impl Destination) -> Result<()> {
        self.check_selection(format)?;
        let name = input.name().to_owned();
        let mut selector =
            Selector::new(&self.plan.selection, self.plan.wanted_event(), destination, &name, &self.report);
        selector.style(format.style);
        (format.read)(input, &self.options, &mut selector)?;
        if !selector.has_samples() {
            return Err(import::no_samples(format));
        }
        selector.finish(format.title)
    }
}
