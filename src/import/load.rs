//! From file names to a profile: the one reading path of every tool.

use std::path::{Path, PathBuf};

use super::{Format, Options, detect};
use crate::error::{Error, Result};
use crate::io::{Input, Pace, Report};
use crate::model::{Columns, Merge, Pick, Profile, Sink, Weight};
use crate::sys::text;

#[derive(Clone)]
pub struct Loader {
    pub options: Options,
    pub pace: Pace,
    pub report: Report,
}

impl Loader {
    /// Adds the files up, merging equal stacks.
    pub fn load(&self, paths: &[PathBuf], pick: Pick) -> Result<Profile> {
        self.load_merging(paths, pick, Merge::All)
    }

    pub fn load_merging(&self, paths: &[PathBuf], pick: Pick, merge: Merge) -> Result<Profile> {
        let mut sink = Sink::new(&self.options.choice, pick, merge);
        self.feed(paths, &mut sink)?;
        Ok(sink.into_profile())
    }

    /// A diff of two profiles: the stacks of `before`, then the new ones. Also gives what `after` measures.
    pub fn load_diff(&self, before: &[PathBuf], after: &[PathBuf]) -> Result<(Profile, Columns)> {
        let before = self.load(before, Pick::One)?;
        let weights: Vec<Weight> = before.rows().map(|row| before.weight(row)).collect();
        let earlier = before.columns().clone();
        // Most stacks are on both sides, so one table serves for both.
        let mut sink = Sink::with_rows_of(&self.options.choice, before);
        self.feed(after, &mut sink)?;
        let mut diff = sink.into_profile();
        let later = diff.columns().clone();
        if later.check_against(&earlier).is_err() {
            let [before, after] = [&earlier, &later].map(|side| side.words().concat());
            self.report.note(format!("the profiles measure different things: {before} and {after}"));
        }
        diff.set_columns(Columns::unnamed(2), &[None, Some(0)]);
        (0..).zip(weights).for_each(|(row, weight)| diff.stacks.weights_mut(row)[0] = weight);
        Ok((diff, later))
    }

    /// Reads the files into `sink`, one open at a time.
    pub fn feed(&self, paths: &[PathBuf], sink: &mut Sink) -> Result<()> {
        paths
            .iter()
            .try_for_each(|path| self.with_input(path, |input, format| self.import(input, format, sink)))
    }

    /// Opens a file and, unless it is empty, hands it to `read`. Errors get the file's name.
    pub fn with_input(
        &self,
        path: &Path,
        read: impl FnOnce(Input, &'static Format) -> Result<()>,
    ) -> Result<()> {
        self.with_opened(Input::open(path, self.pace, &self.report)?, read)
    }

    pub fn with_opened(
        &self,
        input: Input,
        read: impl FnOnce(Input, &'static Format) -> Result<()>,
    ) -> Result<()> {
        let name = input.name().to_owned();
        let outcome = detect::detect(input, &self.options)
            .and_then(|found| found.map_or(Ok(()), |(input, format)| read(input, format)));
        outcome.map_err(|error| error.in_file(&name))
    }

    pub fn import(&self, input: Input, format: &Format, sink: &mut Sink) -> Result<()> {
        let name = input.name().to_owned();
        self.options.check_filters(format)?;
        (format.read)(input, &self.options, sink)?;
        match sink.take_tally() {
            (0, 0) => return Err(no_samples(format)),
            (0, left_out) => {
                self.report
                    .note(format!("{name}: the filters kept none of {}", text::count(left_out, "sample")));
            }
            _ => {}
        }
        Ok(())
    }
}

pub fn no_samples(format: &Format) -> Error {
    if format.is_folded() {
        return Error::new("this looks like plain text, and no line of it is a stack with a weight")
            .hint("`stack-collapse --help` lists the formats read");
    }
    Error::new(format!("this looks like {}, but it holds no samples", format.title))
}
