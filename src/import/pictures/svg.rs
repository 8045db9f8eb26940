//! The SVG of flamegraph.pl, and of inferno, which py-spy and rbspy draw with.
//!
//! A frame is a `<title>` such as `parse (1,204 samples, 3.10%)`, and the `<rect>` after it. Its label may be cut short,
//! but its title is whole. The frames come in any order, and the one named `all` tells which way up the graph is.

use bstr::ByteSlice;
use quick_xml::events::{BytesStart, Event};

use super::boxes::{DrawnFrame, FlameBox, Picture};
use crate::error::{Error, Result};
use crate::import::Options;
use crate::import::support::ExpansionLimit;
use crate::io::Input;
use crate::model::{Columns, SampleSink, Weight};
use crate::sys::text;

/// `title` is what messages call the format.
pub fn read(
    mut input: Input,
    title: &'static str,
    options: &Options,
    sink: &mut dyn SampleSink,
) -> Result<()> {
    let tolerance = options.tolerance(&input);
    let bytes = input.read_whole(title)?;
    let mut limit = ExpansionLimit::for_size(title, bytes.len());
    let document = bytes.to_str_lossy();
    let mut rest = &*document;
    // The picture may stand in a page, and files that were joined have several.
    while let Some(start) = rest.as_bytes().find("<svg") {
        let mut xml = quick_xml::Reader::from_str(&rest[start..]);
        let drawing = Drawing::read(&mut xml);
        rest = rest.get(start + xml.buffer_position() as usize..).unwrap_or_default();
        let line = || document[..document.len() - rest.len()].lines().count().max(1) as u64;
        let drawing = drawing.map_err(|error| error.at_line(line()))?;
        if !drawing.rects.is_empty() {
            drawing.into_picture()?.report(&tolerance, &mut limit, sink)?;
        }
    }
    Ok(())
}

/// What one `<svg>` holds.
#[derive(Default)]
struct Drawing {
    rects: Vec<TitledRect>,
    /// The titles of all of them.
    titles: String,
    is_chart: bool,
}

#[derive(Default)]
struct TitledRect {
    /// Its place in [`Drawing::titles`].
    title: std::ops::Range<usize>,
    x: Weight,
    y: Weight,
    width: Weight,
    unit: LengthUnit,
}

/// What the place and the width of a rectangle are given in.
#[derive(Clone, Copy, Default, PartialEq)]
enum LengthUnit {
    /// With one decimal. The width is the distance between the rounded edges.
    #[default]
    Pixels,
    /// With four decimals, each rounded by itself.
    Percent,
    /// Those of the input, before any `--factor`.
    Samples,
}

impl Drawing {
    /// Reads from an opening `<svg>` to the tag that closes it.
    fn read(xml: &mut quick_xml::Reader<&[u8]>) -> Result<Self> {
        xml.config_mut().check_end_names = false;
        xml.config_mut().allow_dangling_amp = true;
        let mut drawing = Self::default();
        let mut open_svgs = 0;
        let mut title = None;
        let fault = |error| Error::new(format!("this flame graph is cut off or damaged: {error}"));
        loop {
            match xml.read_event().map_err(fault)? {
                Event::Start(tag) if tag.name().as_ref() == "svg" => open_svgs += 1,
                Event::Empty(tag) if tag.name().as_ref() == "svg" && open_svgs == 0 => return Ok(drawing),
                Event::End(tag) if tag.name().as_ref() == "svg" && open_svgs <= 1 => return Ok(drawing),
                Event::End(tag) if tag.name().as_ref() == "svg" => open_svgs -= 1,
                Event::Start(tag) if tag.name().as_ref() == "title" => {
                    let escaped = xml.read_text(tag.name()).map_err(fault)?;
                    let start = drawing.titles.len();
                    drawing.titles.push_str(unescape(&escaped)?.trim());
                    title = Some(start..drawing.titles.len());
                }
                Event::Start(tag) | Event::Empty(tag) if tag.name().as_ref() == "rect" => {
                    if let Some(title) = title.take() {
                        drawing.rects.push(TitledRect { title, ..TitledRect::read(&tag)? });
                    }
                }
                // The title of the whole picture is followed by other things than its box.
                Event::Start(tag) if tag.name().as_ref() != "a" => title = None,
                Event::Text(text) if text.contains('\0') => {
                    return Err(Error::new("part of this flame graph is overwritten with zero bytes"));
                }
                Event::Text(text) => drawing.is_chart |= &*text == "Flame Chart",
                Event::Eof => return Err(Error::new("this flame graph is cut off")),
                _ => {}
            }
        }
    }

    fn title(&self, rect: &TitledRect) -> &str {
        &self.titles[rect.title.clone()]
    }

    /// The rectangle of the whole profile, and its tooltip. A function named `all` has decimals in its percentage.
    fn whole(&self) -> Option<(&TitledRect, Tooltip<'_>)> {
        let named_all = self.rects.iter().filter_map(|rect| {
            let details = self.title(rect).strip_prefix("all (")?;
            let (count, rest) = details.split_once(' ')?;
            let (count_name, percentage) = rest.rsplit_once(", ")?;
            let tooltip =
                Tooltip { name: "", count: parse_count(count)?, count_name, is_differential: false };
            Some((percentage == "100%)", rect, tooltip))
        });
        named_all
            .max_by_key(|&(is_exact, rect, _)| (is_exact, rect.width))
            .map(|(_, rect, tooltip)| (rect, tooltip))
    }

    fn into_picture(self) -> Result<Picture> {
        let Some((whole, total)) = self.whole() else { return Ok(Picture::default()) };
        let distance = |rect: &TitledRect| rect.y.minus(whole.y).magnitude();
        let mut levels: Vec<Weight> = self.rects.iter().map(distance).collect();
        levels.sort_unstable();
        levels.dedup();
        let factor =
            (whole.unit == LengthUnit::Samples).then(|| factor(whole.width, total.count)).transpose()?;
        let mut picture = Picture {
            columns: columns(total.count_name),
            slack: match whole.unit {
                LengthUnit::Pixels => "0.1".parse()?,
                LengthUnit::Percent => "0.0002".parse()?,
                LengthUnit::Samples => Weight::ZERO,
            },
            has_rounded_widths: whole.unit == LengthUnit::Percent,
            has_rounded_weights: factor.is_none(),
            is_chart: self.is_chart,
            ..Picture::default()
        };
        for rect in &self.rects {
            let tooltip = match (Tooltip::parse(self.title(rect), total.count_name), factor) {
                (Some(tooltip), _) => tooltip,
                // `--nameattr` may have replaced it.
                (None, Some(_)) => Tooltip { name: self.title(rect), ..total },
                (None, None) => {
                    return Err(Error::new("a tooltip of this flame graph has no count")
                        .excerpt(self.title(rect).as_bytes()));
                }
            };
            picture.is_differential |= tooltip.is_differential;
            picture.boxes.push(FlameBox {
                level: levels.partition_point(|&level| level < distance(rect)),
                left: rect.x,
                right: rect.x + rect.width,
                weight: match factor {
                    Some(factor) => rect.width.times(factor)?,
                    None => tooltip.count,
                },
                frame: DrawnFrame {
                    name: picture.names.intern(tooltip.name.as_bytes()),
                    ..DrawnFrame::default()
                },
            });
        }
        Ok(picture)
    }
}

impl TitledRect {
    /// A picture that was zoomed and then saved keeps the first place of a rectangle in attributes of its own.
    fn read(tag: &BytesStart) -> Result<Self> {
        let mut y = None;
        // The value of the highest rank so far.
        let [mut x, mut width] = [None, None];
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(Error::new)?;
            let (place, rank) = match attribute.key.as_ref() {
                "y" => (&mut y, 0),
                "x" => (&mut x, 0),
                "width" => (&mut width, 0),
                "_orig_x" | "fg:orig_x" => (&mut x, 1),
                "_orig_width" | "fg:orig_width" => (&mut width, 1),
                "fg:x" => (&mut x, 2),
                "fg:w" => (&mut width, 2),
                _ => continue,
            };
            if place.as_ref().is_none_or(|&(earlier, _)| earlier < rank) {
                *place = Some((rank, attribute.value));
            }
        }
        let (Some((_, x)), Some((_, y)), Some((rank, width))) = (x, y, width) else {
            return Err(Error::new("a box of this flame graph has no place or no width"));
        };
        let unit = match rank {
            2 => LengthUnit::Samples,
            _ if width.ends_with('%') => LengthUnit::Percent,
            _ => LengthUnit::Pixels,
        };
        let length = |text: &str| text.trim_end_matches('%').parse().map(Weight::magnitude);
        Ok(Self { x: length(&x)?, y: length(&y)?, width: length(&width)?, unit, ..Self::default() })
    }
}

#[derive(Clone, Copy)]
struct Tooltip<'a> {
    name: &'a str,
    count: Weight,
    /// That of `--countname`.
    count_name: &'a str,
    is_differential: bool,
}

impl<'a> Tooltip<'a> {
    /// Reads `name (1,204 samples, 3.10%)`. A differential graph adds `; +0.52%`.
    fn parse(title: &'a str, count_name: &'a str) -> Option<Self> {
        let (rest, percentages) = title.strip_suffix("%)")?.rsplit_once(", ")?;
        let (name, count) = rest.strip_suffix(count_name)?.strip_suffix(' ')?.rsplit_once('(')?;
        let name = name.strip_suffix(' ').unwrap_or(name);
        Some(Self {
            name,
            count: parse_count(count)?,
            count_name,
            is_differential: percentages.contains(';'),
        })
    }
}

fn parse_count(count: &str) -> Option<Weight> {
    count.replace(',', "").parse().ok().filter(|count: &Weight| !count.is_negative())
}

/// The `--factor` that makes `shown` of `samples`: the one with the fewest digits that rounds to it.
fn factor(samples: Weight, shown: Weight) -> Result<Weight> {
    let ratio = shown.share_of(samples);
    let gives_shown =
        |factor: &Weight| samples.times(*factor).is_ok_and(|product| product.rounded() == shown);
    let mut shortened =
        (0..f64::DIGITS as usize).filter_map(|digits| format!("{ratio:.digits$e}").parse().ok());
    shortened.find(gives_shown).map_or_else(|| format!("{ratio:e}").parse(), Ok)
}

/// The default name of the counts is `samples`, whatever they count, so that tells nothing.
fn columns(count_name: &str) -> Columns {
    let unit = if count_name == "µs" { "us" } else { count_name };
    let columns = Columns::named([("time", unit)]);
    match columns.measure(0) {
        _ if count_name == Columns::SAMPLES => Columns::unnamed(1),
        measure if measure.nanoseconds().is_some() => columns,
        measure if measure.bytes().is_some() => Columns::named([("space", unit)]),
        _ => Columns::named([(count_name, "count")]),
    }
}

/// Replaces entities such as `&lt;`. A browser that saves a page writes one more than XML has.
fn unescape(escaped: &str) -> Result<std::borrow::Cow<'_, str>> {
    let entity =
        |name: &str| quick_xml::escape::resolve_xml_entity(name).or((name == "nbsp").then_some("\u{a0}"));
    quick_xml::escape::unescape_with(escaped, entity)
        .map_err(|error| Error::new(format!("bad tooltip `{}`: {error}", text::excerpt(escaped.as_bytes()))))
}
