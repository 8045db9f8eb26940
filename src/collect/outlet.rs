//! What becomes of a sample once it is selected and named.

use crate::error::Result;
use crate::model::{Columns, Facts, FrameId, Nanoseconds, Profile, ThreadId, Weight};

/// When and where a sample was taken.
#[derive(Clone, Copy, Default)]
pub struct Moment<'a> {
    /// Since the zero of its recording.
    pub elapsed: Option<Nanoseconds>,
    pub thread: Option<ThreadId>,
    pub state: Option<&'a str>,
}

/// Takes each sample from a `Collector`, and adds it to the profile or writes it out. An error ends the import.
pub trait Outlet: Send {
    /// The facts that the outlet needs the importer to report.
    const NEEDS: Facts;

    /// Whether it writes samples out before the input has ended.
    const WRITES_AS_IT_GOES: bool = false;

    /// Takes a stack of the profile's frames, root frames included, with a weight for each of its columns.
    fn add(
        &mut self,
        profile: &mut Profile,
        stack: &[FrameId],
        weights: &[Weight],
        moment: Moment,
    ) -> Result<()>;

    /// The profile is about to drop all of these columns but the chosen one, since another input lacks them.
    fn keep_only_column(&mut self, _columns: &Columns) {}

    /// The coming samples are of another recording. The times of this one counted from `zero` on its own clock.
    fn end_recording(&mut self, _zero: Nanoseconds) {}
}

/// Adds each sample to its row.
pub struct Sum;

impl Outlet for Sum {
    const NEEDS: Facts = Facts::NONE;

    #[inline]
    fn add(&mut self, profile: &mut Profile, stack: &[FrameId], weights: &[Weight], _: Moment) -> Result<()> {
        profile.stacks.add(stack, 0, weights).map(drop)
    }
}
