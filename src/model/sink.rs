//! What every importer feeds: it keeps the wanted columns and adds inputs up.

use super::{Choice, FrameId, Merge, Origin, Pick, Profile, Row, Selection};
use crate::error::{Error, Result};
use crate::folded::Writer;
use crate::io::{Output, Pace};
use crate::model::{Columns, Weight};

/// An importer calls [`Sink::begin`] once, [`Sink::frame`] once for each distinct name, and
/// [`Sink::add`] for each sample.
pub struct Sink {
    profile: Profile,
    choice: Choice,
    pick: Pick,
    selection: Option<Selection>,
    kept: Vec<Weight>,
    added: u64,
    left_out: u64,
    timeline: Option<Writer<Output>>,
}

impl Sink {
    /// How many rows a timeline gathers before it writes them.
    const TIMELINE_ROWS: usize = 256;

    pub fn new(choice: &Choice, pick: Pick, merge: Merge) -> Self {
        let (profile, choice) = (Profile::new(Columns::default(), merge), choice.clone());
        Self {
            profile,
            choice,
            pick,
            selection: None,
            kept: Vec::new(),
            added: 0,
            left_out: 0,
            timeline: None,
        }
    }

    /// A sink that writes samples as they come, merging only equal neighbours.
    pub fn timeline(choice: &Choice, pick: Pick, writer: Writer<Output>) -> Self {
        Self { timeline: Some(writer), ..Self::new(choice, pick, Merge::Neighbours) }
    }

    /// A sink for one column, which starts with the rows of `profile` and none of its weight.
    pub fn with_rows_of(choice: &Choice, mut profile: Profile) -> Self {
        profile.set_columns(Columns::default(), &[None]);
        Self { profile, ..Self::new(choice, Pick::One, Merge::All) }
    }

    pub fn choice(&self) -> &Choice {
        &self.choice
    }

    /// Unless this is [`Merge::All`], samples must be added one by one, in time order.
    pub fn merge(&self) -> Merge {
        self.profile.stacks.merge()
    }

    /// Declares all the columns of the next input, with its default as the chosen one.
    pub fn begin(&mut self, columns: &Columns, origin: Origin) -> Result<()> {
        if columns.count() == 0 {
            return Err(Error::new("the profile has no column of weights"));
        }
        let mut selection = self.choice.select(self.pick, columns, origin)?;
        let width = selection.columns.count();
        if self.selection.is_none() {
            self.profile.set_columns(selection.columns.clone(), &vec![None; width]);
        } else if self.pick == Pick::Counted && width != self.profile.columns().count() {
            // Counts are of use only if every input has them.
            let last = self.profile.columns().count() - 1;
            self.profile.set_columns(self.profile.columns().select(&[last]), &[Some(last)]);
            selection.narrow();
        }
        selection.columns.check_against(self.profile.columns())?;
        if self.profile.columns().words().is_empty() {
            let same: Vec<_> = (0..selection.columns.count()).map(Some).collect();
            self.profile.set_columns(selection.columns.clone(), &same);
        }
        self.selection = Some(selection);
        Ok(())
    }

    /// Which of the declared columns are kept. The weights given for the others are never read.
    pub fn kept_columns(&self) -> &[usize] {
        self.selection.as_ref().map_or(&[], Selection::sources)
    }

    /// The id of a name, made fit to be a frame.
    pub fn frame(&mut self, name: &[u8]) -> FrameId {
        self.profile.frame(name)
    }

    /// The id of a name that is a frame of folded text already, and so stays as it is.
    pub fn verbatim_frame(&mut self, name: &[u8]) -> FrameId {
        self.profile.names.intern(name)
    }

    pub fn name(&self, frame: FrameId) -> &[u8] {
        self.profile.names.get(frame)
    }

    /// Announces the stacks that are about to be added, which makes that quicker.
    pub fn expect<'a>(&self, stacks: impl Iterator<Item = &'a [FrameId]>) {
        self.profile.stacks.expect(stacks);
    }

    /// Adds a stack, root first, with a weight for every declared column.
    #[inline]
    pub fn add(&mut self, stack: &[FrameId], weights: &[Weight]) -> Result<()> {
        self.added += 1;
        let selection = self.selection.as_ref().expect("an importer declares its columns first");
        if selection.apply(weights, &mut self.kept) {
            self.profile.stacks.add(stack, 0, &self.kept)?;
        }
        if self.timeline.is_some() && self.profile.stacks.len() > Self::TIMELINE_ROWS {
            self.write_settled_rows()?;
        }
        Ok(())
    }

    /// Notes a sample that one of the user's filters left out.
    pub fn leave_out(&mut self) {
        self.left_out += 1;
    }

    /// How many samples were added and left out since the last call.
    pub fn take_tally(&mut self) -> (u64, u64) {
        (std::mem::take(&mut self.added), std::mem::take(&mut self.left_out))
    }

    /// Writes all rows but the last, which may still grow.
    fn write_settled_rows(&mut self) -> Result<()> {
        let Some(writer) = &mut self.timeline else { return Ok(()) };
        let last = self.profile.stacks.len() as Row - 1;
        write_rows(&self.profile, last, writer)?;
        let stacks = &mut self.profile.stacks;
        let (frames, weights) = (stacks.frames(last).to_vec(), stacks.weights(last).to_vec());
        stacks.clear();
        stacks.add(&frames, 0, &weights)
    }

    pub fn into_profile(self) -> Profile {
        self.profile
    }

    /// Writes the rest of a timeline, and completes its output.
    pub fn finish_timeline(self) -> Result<()> {
        let Some(mut writer) = self.timeline else { return Ok(()) };
        write_rows(&self.profile, self.profile.rows().end, &mut writer)?;
        writer.finish()?.finish()
    }
}

/// Writes a timeline's rows up to `end`, on the thread that is committing them.
fn write_rows(profile: &Profile, end: Row, writer: &mut Writer<Output>) -> Result<()> {
    profile.write(&Vec::from_iter(0..end), writer, Pace { jobs: Some(1), ..Pace::default() })
}
