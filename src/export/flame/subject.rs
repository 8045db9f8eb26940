//! What a flame graph is drawn of.

use super::colour::{ColourMap, Colouring, Rgb};
use super::settings::Settings;
use crate::analysis::diff::{AFTER, BEFORE};
use crate::analysis::signs;
use crate::collect::{Slice, SlicedProfile, TimeRange};
use crate::error::Result;
use crate::model::{Columns, FrameId, Id, Merge, Nanoseconds, Profile, Stacks, Weight, negative_weights};

/// A profile with what else is known of it. It is a diff if its columns say so.
pub struct Subject {
    pub profile: Profile,
    /// A pipeline that writes the profile as folded text, as the words of each command. The page adds to it
    /// what the reader has selected.
    pub pipeline: Vec<Vec<String>>,
    /// The range that `pipeline` selects, if any. A range that the page adds replaces it, so must lie within it.
    pub during: Option<TimeRange>,
    pub(super) slicing: Option<Slicing>,
    pub(super) sides: Option<SideProfiles>,
}

/// The two profiles of a diff. Unlike the diff, they tell what they measure and how they were sampled.
pub(super) struct SideProfiles {
    pub before: Profile,
    pub after: Profile,
}

/// The profile's weight by thread and time.
pub(super) struct Slicing {
    pub resolution: Nanoseconds,
    pub slices: Vec<Slice>,
    /// Slice after slice, the weight in each column.
    pub weights: Vec<Weight>,
}

impl Subject {
    /// How many slices the times of a [`SlicedProfile`] may add before they are coarsened. They take about 300 KB
    /// of the page.
    pub const MAX_EXTRA_SLICES: usize = 100_000;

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

    /// Keeps the stacks that hold a frame whose name `is_root`, from the innermost such frame on.
    pub fn root_at(&mut self, is_root: impl Fn(&[u8]) -> bool) -> Result<()> {
        self.slicing = None;
        for profile in self.profiles() {
            let roots: Vec<bool> = profile.catalog.names().map(&is_root).collect();
            let mut rooted = Stacks::new(profile.columns().count(), profile.stacks.merge());
            for (stack, weights) in profile.stacks.iter() {
                if let Some(root) = stack.iter().rposition(|frame: &FrameId| roots[frame.index()]) {
                    rooted.add(&stack[root..], 0, weights)?;
                }
            }
            profile.stacks = rooted;
        }
        Ok(())
    }

    /// Adds weight to the empty stack, so that the profile, or each side of a diff, weighs `total`. Returns false,
    /// and adds nothing, if one already weighs more.
    pub fn fill_up_to(&mut self, total: Weight, settings: &Settings) -> Result<bool> {
        // Done later, this would count the added weight as growth.
        self.set_signs_apart(settings.reversed)?;
        let chosen = self.profile.columns().chosen;
        let drawn = if self.is_diff() { BEFORE..=AFTER } else { chosen..=chosen };
        if drawn.clone().any(|column| self.profile.magnitude(column) > total) {
            return Ok(false);
        }
        self.slicing = None;
        for column in drawn {
            let lacking = total - self.profile.magnitude(column);
            self.profile.stacks.add(&[], column, &[lacking])?;
        }
        Ok(true)
    }

    /// Multiplies every weight.
    pub fn scale(&mut self, factor: Weight) -> Result<()> {
        let scale = |weight: &mut Weight| weight.times(factor).map(|scaled| *weight = scaled);
        self.slicing.iter_mut().flat_map(|slicing| &mut slicing.weights).try_for_each(scale)?;
        for profile in self.profiles() {
            profile
                .rows()
                .try_for_each(|row| profile.stacks.weights_mut(row).iter_mut().try_for_each(scale))?;
        }
        Ok(())
    }

    fn profiles(&mut self) -> impl Iterator<Item = &mut Profile> {
        let sides = self.sides.iter_mut().flat_map(|sides| [&mut sides.before, &mut sides.after]);
        [&mut self.profile].into_iter().chain(sides)
    }

    /// The colours that the settings fix, and those that the profile's other names get.
    pub fn colour_map(&self, settings: &Settings) -> ColourMap {
        let colouring = Colouring::new(settings.palette, &settings.colour_map, &self.profile);
        let catalog = &self.profile.catalog;
        let mut map = settings.colour_map.clone();
        map.0.extend(
            catalog.frames().map(|frame| (catalog.name(frame).to_vec(), Rgb(colouring.colour(frame, false)))),
        );
        map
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
        Self { profile, pipeline, during: None, slicing: None, sides: None }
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
