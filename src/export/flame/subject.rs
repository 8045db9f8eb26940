//! What a flame graph is drawn of.

use std::ops::Range;

use super::colour::{ColourMap, Colouring, Rgb};
use super::settings::{Format, Settings};
use super::source::{self, Excerpts};
use crate::analysis::compare::Comparison;
use crate::analysis::diff::{AFTER, BEFORE};
use crate::analysis::signs;
use crate::analysis::sources::Sources;
use crate::collect::{SlicedProfile, TimeRange};
use crate::error::Result;
use crate::io::Report;
use crate::model::{Columns, FrameId, Id, Measure, Merge, Profile, Stacks, Weight, negative_weights};
use crate::sys::text::{bytes_within, printable};

/// A command that is a title is cut after this many characters.
const MAX_TITLE_LEN: usize = 120;

/// A profile with what else is known of it.
pub struct Subject {
    /// In a diff, each measure has a column before and then one after, and the first pair is the chosen one.
    pub sliced: SlicedProfile,
    /// The names of its files, which are the title unless the profile knows its command.
    pub file_names: Option<Vec<u8>>,
    /// The words of a command that writes the profile as folded text. The page adds to it what the reader has
    /// selected, and reads itself if there is none.
    pub reading: Option<Vec<String>>,
    /// The range that was read, if any. A range that the page adds replaces it, so must lie within it.
    pub during: Option<TimeRange>,
    /// The verdicts on the chosen measure of a diff, under their summary, if they were reached from single runs.
    pub judged: Option<(String, Comparison)>,
    /// The weight that widths and shares of the chosen measure are of, if that is more than its own.
    pub(super) total: Option<Weight>,
    /// What the weights have been multiplied by.
    pub(super) factor: Weight,
    pub(super) source: Excerpts,
    pub(super) sides: Option<SideProfiles>,
}

/// The two profiles of a diff. Unlike the diff, they tell what they measure and how they were sampled.
pub(super) struct SideProfiles {
    /// Before and after, like each pair of `columns`.
    pub profiles: [Profile; 2],
    /// For each measure of the diff, its column in each profile.
    pub columns: Vec<[usize; 2]>,
}

impl Subject {
    /// The diff of the chosen columns of two profiles: the stacks of `before`, then the new ones.
    pub fn diff(before: Profile, after: Profile) -> Result<Self> {
        let columns = vec![[before.columns().chosen, after.columns().chosen]];
        Self::of_sides(SideProfiles { profiles: [before, after], columns })
    }

    /// Like [`Subject::diff`], with each further measure that both profiles have and that has no signs.
    pub fn diff_of_every_measure(before: Profile, after: Profile) -> Result<Self> {
        let chosen = [before.columns().chosen, after.columns().chosen];
        let pair_of = |(own, word): (usize, &String)| {
            let earlier = before.columns().words().iter().position(|other| other == word)?;
            let is_fit = own != chosen[AFTER] && !before.has_negative(earlier) && !after.has_negative(own);
            (is_fit && !after.columns().is_diff()).then_some([earlier, own])
        };
        let others = after.columns().words().iter().enumerate().filter_map(pair_of);
        let columns = [chosen].into_iter().chain(others).collect();
        Self::of_sides(SideProfiles { profiles: [before, after], columns })
    }

    fn of_sides(sides: SideProfiles) -> Result<Self> {
        let width = 2 * sides.columns.len();
        let mut columns = Columns::unnamed(width);
        columns.chosen = AFTER;
        let mut diff = Profile::new(columns.clone(), Merge::All);
        for (side, profile) in sides.profiles.iter().enumerate() {
            let own = |column: usize| (column % 2 == side).then(|| sides.columns[column / 2][side]);
            let mut spread = profile.clone();
            spread.set_columns(columns.clone(), &Vec::from_iter((0..width).map(own)));
            diff.absorb(&spread, 0, None)?;
        }
        Ok(Self { sides: Some(sides), ..diff.into() })
    }

    pub fn profile(&self) -> &Profile {
        &self.sliced.profile
    }

    pub fn is_diff(&self) -> bool {
        self.sides.is_some() || self.profile().columns().is_diff()
    }

    /// The page carries every column, and the picture those that it draws.
    pub(super) fn carried_columns(&self, settings: &Settings) -> Range<usize> {
        let columns = self.profile().columns();
        let is_whole = settings.format == Format::Html || self.is_diff();
        if is_whole { 0..columns.count() } else { columns.chosen..columns.chosen + 1 }
    }

    /// What a column of a diff measures, if the diff was made of two profiles that tell.
    pub(super) fn measure_of_side(&self, column: usize) -> Option<Measure<'_>> {
        let sides = self.sides.as_ref().filter(|sides| !sides.profiles[AFTER].columns().is_diff())?;
        let side = column % 2;
        Some(sides.profiles[side].columns().measure(sides.columns[column / 2][side]))
    }

    /// What `--sample-index` calls the measure of a column.
    pub(super) fn selector(&self, column: usize) -> String {
        match &self.sides {
            Some(sides) => sides.profiles[AFTER].columns().selector(sides.columns[column / 2][AFTER]),
            None => self.profile().columns().selector(column),
        }
    }

    /// The user's title, or else the recorded command, the files, or the kind of graph.
    pub(super) fn title(&self, settings: &Settings) -> Vec<u8> {
        let command = self.profile().run.command.join(&b' ');
        let command = printable(&command);
        let kept = bytes_within(command.chars(), MAX_TITLE_LEN, |_| 1);
        let ending = if kept < command.len() { "…" } else { "" };
        let command = (kept > 0).then(|| [&command[..kept], ending].concat().into_bytes());
        let own = settings.title.clone().or(command).or_else(|| self.file_names.clone());
        own.unwrap_or_else(|| settings.kind_of_graph(self.is_diff()))
    }

    /// Keeps the stacks that hold a frame whose name `is_root`, from the innermost such frame on.
    pub fn root_at(&mut self, is_root: impl Fn(&[u8]) -> bool) -> Result<()> {
        let root = |profile: &mut Profile| {
            let roots: Vec<bool> = profile.catalog.names().map(&is_root).collect();
            let mut rooted = Stacks::new(profile.columns().count(), profile.stacks.merge());
            let new_rows = profile.stacks.iter().map(|(stack, weights)| {
                let root = stack.iter().rposition(|frame: &FrameId| roots[frame.index()]);
                root.map(|root| rooted.add(&stack[root..], 0, weights)).transpose()
            });
            let new_rows: Result<Vec<_>> = new_rows.collect();
            profile.stacks = rooted;
            profile.stated_totals.clear();
            new_rows
        };
        self.sliced.table.move_rows(&root(&mut self.sliced.profile)?);
        self.reading = None;
        self.side_profiles().try_for_each(|profile| root(profile).map(drop))
    }

    /// Takes widths and shares of `total`. Returns false, and does nothing, if the profile or a side of a diff
    /// weighs more.
    pub fn set_total(&mut self, total: Weight) -> bool {
        let fits = self.drawn_columns().all(|column| self.profile().magnitude(column) <= total);
        self.total = fits.then_some(total);
        fits
    }

    fn drawn_columns(&self) -> impl Iterator<Item = usize> + use<> {
        let chosen = self.profile().columns().chosen;
        if self.is_diff() { BEFORE..=AFTER } else { chosen..=chosen }
    }

    /// Multiplies every weight.
    pub fn scale(&mut self, factor: Weight) -> Result<()> {
        let scale = |weight: &mut Weight| weight.times(factor).map(|scaled| *weight = scaled);
        let scale_rows = |profile: &mut Profile| {
            profile.stated_totals.iter_mut().try_for_each(|(_, total)| scale(total))?;
            profile.rows().try_for_each(|row| profile.stacks.weights_mut(row).iter_mut().try_for_each(scale))
        };
        self.factor = factor;
        self.reading = None;
        self.sliced.table.weights_mut().chain(&mut self.total).try_for_each(scale)?;
        scale_rows(&mut self.sliced.profile)?;
        self.side_profiles().try_for_each(scale_rows)
    }

    fn side_profiles(&mut self) -> impl Iterator<Item = &mut Profile> {
        self.sides.iter_mut().flat_map(|sides| &mut sides.profiles)
    }

    /// Has the page show the hot lines of the files in `sources`.
    pub fn embed_source(&mut self, sources: &Sources, report: &Report) {
        self.source = source::excerpts(self.profile(), sources, report);
    }

    /// The colours that the settings fix, and those that the profile's other names get.
    pub fn colour_map(&self, settings: &Settings) -> ColourMap {
        let colouring = Colouring::new(settings.palette, &settings.colour_map, self.profile());
        let catalog = &self.profile().catalog;
        let mut map = settings.colour_map.clone();
        map.0.extend(
            catalog.frames().map(|frame| (catalog.name(frame).to_vec(), Rgb(colouring.colour(frame, false)))),
        );
        map
    }

    pub(super) fn refuse_signed_diff(&self) -> Result<()> {
        let is_signed =
            self.is_diff() && self.drawn_columns().any(|column| self.profile().has_negative(column));
        if is_signed { Err(negative_weights("a differential graph")) } else { Ok(()) }
    }

    /// The profile as the still picture draws it, if that differs. No width can be negative, so what grew and what
    /// was freed get roots of their own, at the other end if the graph is `reversed`. What the stacks lack of the
    /// total is the weight of the empty stack.
    pub(super) fn reshaped_for_drawing(&self, reversed: bool) -> Result<Option<Profile>> {
        let profile = self.profile();
        if self.total.is_none() && !profile.has_negative(profile.columns().chosen) {
            return Ok(None);
        }
        let mut drawn = profile.clone();
        if signs::set_apart(&mut drawn)?.is_some() && reversed {
            drawn.stacks = drawn.restacked(|stack| stack.rotate_left(1))?;
        }
        if let Some(total) = self.total {
            let chosen = drawn.columns().chosen;
            for column in if self.is_diff() { BEFORE..=AFTER } else { chosen..=chosen } {
                let lacking = total - drawn.total(column);
                drawn.stacks.add(&[], column, &[lacking])?;
            }
        }
        Ok(Some(drawn))
    }
}

impl From<Profile> for Subject {
    fn from(profile: Profile) -> Self {
        SlicedProfile::from(profile).into()
    }
}

impl From<SlicedProfile> for Subject {
    fn from(sliced: SlicedProfile) -> Self {
        Self {
            sliced,
            file_names: None,
            reading: None,
            during: None,
            judged: None,
            total: None,
            factor: Weight::ONE,
            source: Excerpts::new(),
            sides: None,
        }
    }
}
