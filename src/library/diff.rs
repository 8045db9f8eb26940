//! The public view of two profiles side by side.

use std::fmt;
use std::io::Write;

use super::frame::Frame;
use super::profile::{self, Profile};
use crate::analysis::diff::{AFTER, BEFORE};
use crate::error::Result;
use crate::export::flame::Subject;
use crate::model::{self, Weight};

/// Each stack of two profiles with its weight in both, as `stack-diff` gives them. Stacks are matched by their
/// frames' names.
///
/// ```
/// use stackutils::{Diff, Import};
///
/// let before = Import::new().read(&b"a 1\nb 2\n"[..])?;
/// let after = Import::new().read(&b"b 5\n"[..])?;
/// let diff = Diff::new(&before, &after)?;
/// let (frames, was, is) = diff.stacks().last().unwrap();
/// assert_eq!((frames[0].function(), was, is), (Some(&b"b"[..]), 2.into(), 5.into()));
/// let changes = diff.stacks().map(|(_, was, is)| is.minus(was).to_string());
/// assert_eq!(Vec::from_iter(changes), ["-1", "3"]);
///
/// let mut folded = Vec::new();
/// diff.write_folded(&mut folded)?;
/// assert_eq!(folded, b"a 1 0\nb 2 5\n");
/// # Ok::<(), stackutils::Error>(())
/// ```
#[derive(Clone)]
pub struct Diff {
    both: model::Profile,
    pub(super) before: Profile,
    pub(super) after: Profile,
}

impl Diff {
    /// Fails if the two measure different things.
    pub fn new(before: &Profile, after: &Profile) -> Result<Self> {
        after.chosen_column().check_against(&before.chosen_column())?;
        let mut both = Subject::diff(before.listed().clone(), after.listed().clone())?.sliced.profile;
        both.merge_namesakes()?;
        Ok(Self { both, before: before.clone(), after: after.clone() })
    }

    /// Each stack, root first, with its weights before and after. Those of the first profile come first.
    /// [`Weight::minus`] gives the change with its sign.
    pub fn stacks(&self) -> impl ExactSizeIterator<Item = (Vec<Frame<'_>>, Weight, Weight)> {
        self.both
            .stacks
            .iter()
            .map(|(stack, weights)| (profile::frames(&self.both, stack), weights[BEFORE], weights[AFTER]))
    }

    /// Writes folded text with two columns.
    pub fn write_folded(&self, out: impl Write) -> Result<()> {
        profile::write_folded(self.both.clone(), out)
    }
}

impl fmt::Debug for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Diff").field("stacks", &self.both.stacks.len()).finish_non_exhaustive()
    }
}
