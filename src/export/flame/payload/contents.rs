//! The payload's first line, with what the picture and the page both need.

use super::frames::NameTable;
use super::json::{Array, Json, Stored, ToJson, by_number, object};
use super::page_facts;
use crate::analysis::grouping::{self, Groups};
use crate::analysis::top::Tally;
use crate::export::flame::annotations::Annotation;
use crate::export::flame::colour::{ColourMap, Colouring, Grouping, LegendEntry, Palette, SEPARATOR};
use crate::export::flame::label::Label;
use crate::export::flame::settings::{Format, MinWidth, Settings};
use crate::export::flame::subject::Subject;
use crate::export::flame::unit::{Unit, Units};
use crate::model::tree::Order;
use crate::model::{Columns, Counted, FrameId, Id, OwnFormat, Profile, Run, Weight};
use crate::sys::text::printable;
use crate::wire::flame::{EXACT, VERSION, key};
use crate::wire::json::Members;

pub fn line(subject: &Subject, table: &NameTable, settings: &Settings) -> Json {
    let profile = subject.profile();
    let is_page = settings.format == Format::Html;
    let carried = subject.carried_columns(settings);
    let mut columns = profile.columns().select(&Vec::from_iter(carried.clone()));
    columns.chosen = profile.columns().chosen - carried.start;
    // Each measure of a diff has its column before, and then the one that counts.
    let sides = if subject.is_diff() { 2 } else { 1 };
    let measures = carried.clone().skip(sides - 1).step_by(sides);
    let names = || table.first_of_name.iter().map(|&frame| profile.catalog.name(frame));
    let palettes = if is_page { palettes_to_offer(settings.palette, table) } else { vec![settings.palette] };
    let of_lanes = [Grouping::Module, Grouping::Package].map(Palette::Grouped).into_iter();
    let of_lanes =
        of_lanes.filter(|_| !subject.sliced.table.lanes.is_empty()).find(|own| palettes.contains(own));
    let colouring =
        |&palette: &Palette| colouring(palette, Some(palette) == of_lanes, settings, profile, table);
    let origin = OwnFormat::NAMES.iter().find(|(format, _)| *format == columns.stored_as);
    let diff =
        object! { "bySelf" => settings.diff_colours.by_self, "negate" => settings.diff_colours.negate };
    object! {
        key::VERSION => VERSION,
        key::COLUMNS => Array((0..carried.len()).map(|at| column(subject, table, &columns, at))),
        key::ORIGIN => origin.map(|&(_, word)| word),
        key::MEASURE => columns.chosen / sides,
        key::DIFF => subject.is_diff().then_some(diff),
        key::RUN => (profile.run != Run::default()).then(|| run(&profile.run)),
        key::NAMES => Array(names().map(Stored)),
        key::FRAMES => table.has_frames.then(|| table.frames_json()),
        "title" => printable(&subject.title(settings)),
        "subtitle" => settings.subtitle.as_deref().map(printable),
        "look" => look(settings),
        "measures" => Array(measures.map(|column| measure(subject, column, settings))),
        "total" => subject.total,
        "labels" => Array(names().map(Label::of)),
        "colourings" => Array(palettes.iter().map(colouring)),
        "annotations" => annotations(settings, table),
        "page" => is_page.then(|| page_facts::of(subject, table)),
    }
}

fn column(subject: &Subject, table: &NameTable, columns: &Columns, at: usize) -> Json {
    let measure = subject.measure_of_side(at).unwrap_or(columns.measure(at));
    let counted = match measure.counted {
        Counted::By(column) if !subject.is_diff() => Some(Json::of(column)),
        Counted::Exact => Some(Json::of(EXACT)),
        _ => None,
    };
    let stating = match &subject.sides {
        Some(sides) => sides.profiles.get(at),
        None => Some(subject.profile()).filter(|_| at == columns.chosen),
    };
    let stating = stating.filter(|profile| !profile.stated_totals.is_empty());
    object! {
        key::NAME => measure.name,
        key::UNIT => measure.unit,
        key::PERIOD => measure.period,
        key::COUNTED => counted,
        key::TOTALS => stating.map(|profile| stated_totals(profile, table)),
    }
}

/// By the number of the name, the total that `stack-top` gives each function that has only one name.
fn stated_totals(profile: &Profile, table: &NameTable) -> Json {
    let groups = Groups::new(grouping::Grouping::Function).of(profile);
    let mut tally = Tally::default();
    tally.add(profile, profile.columns().chosen, &groups);
    let named = |frame: FrameId| Some((groups[frame.index()], table.find(profile.catalog.name(frame))?));
    let mut names = Vec::from_iter(profile.catalog.frames().filter_map(named));
    names.sort_unstable();
    names.dedup();
    by_number(names.chunk_by(|a, b| a.0 == b.0).filter_map(|of_function| match *of_function {
        [(group, name)] => Some((name.into(), tally.cost(group).total.weight)),
        _ => None,
    }))
}

fn measure(subject: &Subject, column: usize, settings: &Settings) -> Json {
    let profile = subject.profile();
    let Units { unit, before } = Units::of(subject, column, settings);
    let own_columns = if subject.is_diff() { column - 1..=column } else { column..=column };
    let is_empty =
        |(_, weights): (_, &[Weight])| weights[own_columns.clone()].iter().all(|&w| w == Weight::ZERO);
    object! {
        "name" => &*subject.selector(column),
        "unit" => unit,
        "unitBefore" => before,
        "isEmpty" => profile.stacks.iter().all(is_empty),
        "hasSigns" => profile.has_negative(column),
    }
}

fn run(run: &Run) -> Json {
    let mut out = vec![b'{'];
    if !run.command.is_empty() {
        Array(run.command.iter().map(|word| Stored(word))).push_json(Members(&mut out).key(Run::COMMAND_KEY));
    }
    run.numbers().into_iter().for_each(|(key, number)| Members(&mut out).integer(key, Some(number)));
    out.push(b'}');
    Json(out)
}

/// By the number of the name.
fn annotations(settings: &Settings, table: &NameTable) -> Json {
    by_number(settings.annotations.iter().filter_map(|(name, Annotation { title, href, target, .. })| {
        let [title, href, target] = [title, href, target].map(Option::as_deref);
        Some((table.find(name)?.into(), object! { "title" => title, "href" => href, "target" => target }))
    }))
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

fn look(settings: &Settings) -> Json {
    let order = settings.order.map(|order| match order {
        Order::Alnum => "alnum",
        Order::Heavy | Order::HeavyByName => "heavy",
        Order::Time => "time",
        Order::Input => "input",
    });
    let (min_pixels, min_percent) = match settings.min_width {
        Some(MinWidth::Pixels(pixels)) => (pixels, 0.0),
        Some(MinWidth::Percent(percent)) => (0.0, percent),
        None => (0.0, 0.0),
    };
    object! {
        "nameType" => printable(&settings.name_type),
        "order" => order,
        "reversed" => settings.reversed,
        "inverted" => settings.inverted,
        "width" => settings.width,
        "rowHeight" => settings.row_height,
        "font" => printable(settings.label_font()),
        "fontSize" => settings.font_size,
        "glyphWidth" => settings.glyph_width(),
        "minPixels" => min_pixels,
        "minShare" => min_percent / 100.0,
        "maxDepth" => settings.max_depth,
    }
}

fn colouring(
    palette: Palette,
    is_of_lanes: bool,
    settings: &Settings,
    profile: &Profile,
    table: &NameTable,
) -> Json {
    // The user's colour map overrides only the palette that the user chose.
    let unfixed = ColourMap::default();
    let fixed = if palette == settings.palette { &settings.colour_map } else { &unfixed };
    let colouring = &Colouring::new(palette, fixed, profile);
    let frames = || table.first_of_name.iter().copied();
    let colours = |past_separator| Array(frames().map(move |frame| colouring.colour(frame, past_separator)));
    let is_separator = |frame| profile.catalog.name(frame) == SEPARATOR;
    let has_wakers = palette == Palette::Chain && frames().any(is_separator);
    let legend = colouring.legend(frames().flat_map(|frame| [(frame, false), (frame, has_wakers)]));
    let family = |frame| colouring.place_in_legend(frame, &legend);
    let entry =
        |LegendEntry { label, colour }: &LegendEntry| object! { "label" => &**label, "colour" => *colour };
    object! {
        "by" => if let Palette::Grouped(grouping) = palette { grouping.name() } else { "function" },
        "colours" => colours(false),
        "wakerColours" => has_wakers.then(|| colours(true)),
        "legend" => Array(legend.iter().map(entry)),
        "families" => is_of_lanes.then(|| Array(frames().map(family))),
    }
}

impl ToJson for Unit {
    fn push_json(self, out: &mut Vec<u8>) {
        let unit = object! {
            "suffix" => &*self.suffix,
            "singular" => &*self.singular,
            "nanoseconds" => self.scale().nanoseconds(),
            "bytes" => self.scale().bytes(),
        };
        unit.push_json(out);
    }
}

/// Only what differs from the name itself is written.
impl ToJson for Label {
    fn push_json(self, out: &mut Vec<u8>) {
        out.push(b'{');
        if self.was_marked {
            self.whole.as_str().push_json(Members(out).key("whole"));
        }
        self.plain.as_deref().inspect(|plain| plain.push_json(Members(out).key("plain")));
        if !self.starts.is_empty() {
            Array(self.starts).push_json(Members(out).key("starts"));
        }
        self.source.inspect(|&source| Array(source).push_json(Members(out).key("source")));
        out.push(b'}');
    }
}
