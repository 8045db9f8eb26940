//! What a flame graph is drawn of.

use crate::collect::{Slice, SlicedProfile};
use crate::model::{Columns, Nanoseconds, Profile, Weight};

/// The columns of a diff.
pub const BEFORE: usize = 0;
pub const AFTER: usize = 1;

/// A profile with what else is known of it. It is a diff if its columns say so.
pub struct Subject {
    pub profile: Profile,
    /// For a diff: what both sides measure, which its own columns do not tell.
    pub measured: Option<Columns>,
    /// A pipeline that writes the profile as folded text, as the words of each command. The page adds to it
    /// what the reader has selected.
    pub pipeline: Vec<Vec<String>>,
    pub(super) slicing: Option<Slicing>,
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

    pub(super) fn is_diff(&self) -> bool {
        self.profile.columns().is_diff()
    }
}

impl From<Profile> for Subject {
    fn from(profile: Profile) -> Self {
        let pipeline = vec![vec!["stack-collapse".to_owned()]];
        Self { profile, measured: None, pipeline, slicing: None }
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
