//! What a flame graph is drawn of.

use crate::analysis::diff::{AFTER, BEFORE};
use crate::analysis::signs;
use crate::collect::{Slice, SlicedProfile};
use crate::error::Result;
use crate::model::{Columns, Merge, Nanoseconds, Profile, Weight, negative_weights};

/// A profile with what else is known of it. It is a diff if its columns say so.
pub struct Subject {
    pub profile: Profile,
    /// A pipeline that writes the profile as folded text, as the words of each command. The page adds to it
    /// what the reader has selected.
    pub pipeline: Vec<Vec<String>>,
    pub(super) slicing: Option<Slicing>,
    pub(super) sides: Option<SideProfiles>,
}

/// What a diff was made of. Unlike the diff, they tell what they measure and how they were sampled.
pub(super) struct SideProfiles {
    pub before: Profile,
    pub after: Profile,
}

/// The profile's weight by thread and time.
pub(super) struct Slicing {
    pub resolution: Nanoseconds,
    pub slices: Vec<Slice>,
    /// For each slice, one for each column.
    pub weights: Vec<Weight>,
}

impl Subject {
    /// What to read a [`SlicedProfile`] with: so many slices add about 300 KB to the page.
    pub const SLICE_ALLOWANCE: usize = 100_000;

    /// The diff of the chosen columns of two profiles: the stacks of `before`, then the new ones.
    pub fn diff(before: Profile, after: Profile) -> Result<Self> {
        let mut diff = Profile::new(Columns::unnamed(2), Merge::All);
        for (column, side) in [(BEFORE, &before), (AFTER, &after)] {
            let mut chosen = side.clone();
            chosen.set_columns(Columns::default(), &[Some(side.columns().chosen)]);
            diff.absorb(&chosen, column, None)?;
        }
        Ok(Self { sides: Some(SideProfiles { before, after }), ..diff.into() })
    }

    /// No width can be negative. So a profile with such weights keeps only its chosen column, with what grew and
    /// what was freed under roots of their own. A graph that is `reversed` has those roots at the other end.
    pub(super) fn set_signs_apart(&mut self, reversed: bool) -> Result<()> {
        let columns = self.profile.columns().clone();
        if !(0..columns.count()).any(|column| self.profile.has_negative(column)) {
            return Ok(());
        }
        if self.is_diff() {
            return Err(negative_weights("a differential graph"));
        }
        self.slicing = None;
        self.profile.set_columns(columns.select(&[columns.chosen]), &[Some(columns.chosen)]);
        if signs::set_apart(&mut self.profile)?.is_some() && reversed {
            self.profile.stacks = self.profile.restacked(|stack| stack.rotate_left(1))?;
        }
        Ok(())
    }

    pub(super) fn is_diff(&self) -> bool {
        self.profile.columns().is_diff()
    }
}

impl From<Profile> for Subject {
    fn from(profile: Profile) -> Self {
        let pipeline = vec![vec!["stack-collapse".to_owned()]];
        Self { profile, pipeline, slicing: None, sides: None }
    }
}

impl From<SlicedProfile> for Subject {
    fn from(sliced: SlicedProfile) -> Self {
        let tells_more = sliced.slices().any(|(slice, _)| slice.thread.is_some() || slice.interval.is_some());
        let slicing = tells_more.then(|| Slicing {
            resolution: sliced.resolution,
            slices: sliced.slices().map(|(slice, _)| slice).collect(),
            weights: sliced.slices().flat_map(|(_, weights)| weights).copied().collect(),
        });
        Self { slicing, ..sliced.profile.into() }
    }
}
