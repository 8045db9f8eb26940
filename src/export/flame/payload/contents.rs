//! The payload's first line, with what the picture and the page both need.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Serialize;

use super::names::NameTable;
use super::page_facts::PageFacts;
use crate::export::flame::annotations::Annotation;
use crate::export::flame::colour::{ColourMap, Colouring, Grouping, LegendEntry, Palette, SEPARATOR};
use crate::export::flame::settings::{DiffColours, Format, MinWidth, Settings};
use crate::export::flame::subject::Subject;
use crate::export::flame::unit::Unit;
use crate::model::tree::Order;
use crate::model::{Profile, Row};
use crate::sys::text::printable;

#[derive(Serialize)]
pub struct Contents<'a> {
    title: String,
    subtitle: Option<Cow<'a, str>>,
    look: Look<'a>,
    measures: Vec<Unit>,
    measure: usize,
    diff: Option<DiffColours>,
    names: Vec<Cow<'a, str>>,
    colourings: Vec<NameColours>,
    /// By the number of the name.
    annotations: BTreeMap<u32, &'a Annotation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    page: Option<PageFacts<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Look<'a> {
    name_type: Cow<'a, str>,
    order: Option<&'static str>,
    reversed: bool,
    inverted: bool,
    width: Option<f64>,
    row_height: f64,
    font: Cow<'a, str>,
    font_size: f64,
    glyph_width: f64,
    min_pixels: f64,
    min_share: f64,
    max_depth: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct NameColours {
    by: &'static str,
    colours: Vec<u32>,
    waker_colours: Option<Vec<u32>>,
    legend: Vec<LegendEntry>,
}

impl<'a> Contents<'a> {
    /// `rows` are the profile's in the order of the payload's stacks.
    pub fn of(subject: &'a Subject, table: &NameTable, rows: &[Row], settings: &'a Settings) -> Self {
        let profile = &subject.profile;
        let chosen = profile.columns().chosen;
        let is_page = settings.format == Format::Html;
        let measures =
            if is_page && !subject.is_diff() { 0..profile.columns().count() } else { chosen..chosen + 1 };
        let palettes =
            if is_page { palettes_to_offer(settings.palette, table) } else { vec![settings.palette] };
        Self {
            title: printable(&settings.title(subject.is_diff())).into(),
            subtitle: settings.subtitle.as_deref().map(printable),
            look: Look::of(settings),
            measure: chosen - measures.start,
            measures: measures.map(|column| Unit::of(subject, column, settings)).collect(),
            diff: subject.is_diff().then_some(settings.diff_colours),
            names: table.first_of_name.iter().map(|&frame| printable(profile.catalog.name(frame))).collect(),
            colourings: palettes
                .into_iter()
                .map(|palette| NameColours::of(palette, settings, profile, table))
                .collect(),
            annotations: settings
                .annotations
                .iter()
                .filter_map(|(name, annotation)| Some((table.find(name)?, annotation)))
                .collect(),
            page: is_page.then(|| PageFacts::of(subject, table, rows)),
        }
    }
}

/// The user's palette, and then the others that the page can switch to.
fn palettes_to_offer(chosen: Palette, table: &NameTable) -> Vec<Palette> {
    let knows_modules = table.frames.iter().any(|&frame| !table.catalog.frame(frame).module.is_empty());
    let others = [
        matches!(chosen, Palette::Grouped(_)).then(Palette::default),
        knows_modules.then_some(Palette::Grouped(Grouping::Module)),
        Some(Palette::Grouped(Grouping::Package)),
    ];
    [chosen].into_iter().chain(others.into_iter().flatten().filter(|&other| other != chosen)).collect()
}

impl<'a> Look<'a> {
    fn of(settings: &'a Settings) -> Self {
        Self {
            name_type: printable(&settings.name_type),
            order: settings.order.map(|order| match order {
                Order::Alnum => "alnum",
                Order::Heavy | Order::HeavyByName => "heavy",
                Order::Time => "time",
                Order::Input => "input",
            }),
            reversed: settings.reversed,
            inverted: settings.inverted,
            width: settings.width,
            row_height: settings.row_height,
            font: printable(settings.label_font()),
            font_size: settings.font_size,
            glyph_width: settings.glyph_width(),
            min_pixels: if let Some(MinWidth::Pixels(pixels)) = settings.min_width { pixels } else { 0.0 },
            min_share: if let Some(MinWidth::Percent(percent)) = settings.min_width {
                percent / 100.0
            } else {
                0.0
            },
            max_depth: settings.max_depth,
        }
    }
}

impl NameColours {
    fn of(palette: Palette, settings: &Settings, profile: &Profile, table: &NameTable) -> Self {
        // The user's colour map overrides only the palette that the user chose.
        let unfixed = ColourMap::default();
        let fixed = if palette == settings.palette { &settings.colour_map } else { &unfixed };
        let colouring = Colouring::new(palette, fixed, profile);
        let frames = || table.first_of_name.iter().copied();
        let colours =
            |past_separator| frames().map(|frame| colouring.colour(frame, past_separator)).collect();
        let is_separator = |frame| profile.catalog.name(frame) == SEPARATOR;
        let has_wakers = palette == Palette::Chain && frames().any(is_separator);
        let placed = frames().flat_map(|frame| [(frame, false), (frame, has_wakers)]);
        Self {
            by: if let Palette::Grouped(grouping) = palette { grouping.name() } else { "function" },
            colours: colours(false),
            waker_colours: has_wakers.then(|| colours(true)),
            legend: colouring.legend(placed),
        }
    }
}
