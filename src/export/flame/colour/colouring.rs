//! A palette applied to a profile: the colour of each frame, and the legend.

use super::colour_map::ColourMap;
use super::hue::{GREY, HEAT, Hue};
use super::palette::{OTHER, Palette};
use crate::analysis::grouping::{Grouping, Groups};
use crate::analysis::top::Tally;
use crate::folded;
use crate::model::{Catalog, FrameId, Id, Profile, Role};
use crate::sys::text;

/// The frame that stands between an off-CPU stack and the one that woke it.
pub const SEPARATOR: &[u8] = b"--";

pub struct Colouring<'a> {
    palette: Palette,
    fixed: &'a ColourMap,
    catalog: &'a Catalog,
    /// For [`Palette::Heat`]: by frame, the share of the stacks that hold its name.
    shares: Vec<f64>,
    /// For a grouped palette: the groups that have a hue, the heaviest first.
    groups: Vec<(&'a [u8], Hue)>,
}

pub struct LegendEntry {
    pub label: String,
    pub colour: u32,
}

impl<'a> Colouring<'a> {
    pub fn new(palette: Palette, fixed: &'a ColourMap, profile: &'a Profile) -> Self {
        let groups = match palette {
            Palette::Grouped(grouping) => grouping.heaviest(profile),
            _ => Vec::new(),
        };
        let shares = if palette == Palette::Heat { shares_of_frames(profile) } else { Vec::new() };
        Self { palette, fixed, catalog: &profile.catalog, shares, groups }
    }

    /// The frame's label in the legend, and its hue.
    fn family(&self, id: FrameId, past_separator: bool) -> (&'a [u8], Hue) {
        let frame = self.catalog.frame(id);
        let Palette::Grouped(grouping) = self.palette else {
            let kind = self.palette.kind_of(self.catalog.name(id), &frame, past_separator);
            return (kind.label.as_bytes(), kind.hue);
        };
        let own = grouping.group_of(&frame).filter(|_| self.catalog.role(id) == Role::Code);
        self.groups.iter().copied().find(|&(group, _)| Some(group) == own).unwrap_or((OTHER.as_bytes(), GREY))
    }

    /// Within its hue, a frame's colour depends on its name alone. `past_separator` says that a [`SEPARATOR`]
    /// lies nearer the root.
    pub fn colour(&self, frame: FrameId, past_separator: bool) -> u32 {
        let (unmarked, _) = folded::split_mark(self.catalog.name(frame));
        match (self.fixed.0.get(self.catalog.name(frame)), self.shares.get(frame.index())) {
            (Some(fixed), _) => fixed.0,
            (None, Some(&share)) => HEAT.part_way(share),
            (None, None) => self.family(frame, past_separator).1.colour_of(unmarked),
        }
    }

    /// Where a legend has the frame's family; past its end if it has not.
    pub fn place_in_legend(&self, frame: FrameId, legend: &[LegendEntry]) -> usize {
        let label = text::printable(self.family(frame, false).0);
        legend.iter().position(|entry| entry.label == label).unwrap_or(legend.len())
    }

    /// The families of these frames, each given with whether it lies past a separator. Ordinary frames come
    /// last, and get no legend if there are no others.
    pub fn legend(&self, frames: impl Iterator<Item = (FrameId, bool)>) -> Vec<LegendEntry> {
        let mut families = Vec::new();
        for (frame, past_separator) in frames {
            let family = self.family(frame, past_separator);
            if !families.contains(&family) {
                families.push(family);
            }
        }
        let is_other = |label: &[u8]| label == OTHER.as_bytes();
        if families.iter().all(|(label, _)| is_other(label)) {
            return Vec::new();
        }
        families.sort_by_key(|&(label, _)| {
            let rank = self.groups.iter().position(|&(group, _)| group == label);
            (is_other(label), rank, label.to_ascii_lowercase())
        });
        let entry = |(label, hue): (&[u8], Hue)| LegendEntry {
            label: text::printable(label).into(),
            colour: hue.sample(),
        };
        families.into_iter().map(entry).collect()
    }
}

fn shares_of_frames(profile: &Profile) -> Vec<f64> {
    let group_of = Groups::new(Grouping::Frame).of(profile);
    let mut tally = Tally::default();
    tally.add(profile, profile.columns().chosen, &group_of);
    group_of.iter().map(|&group| tally.share(tally.cost(group).total).abs()).collect()
}
