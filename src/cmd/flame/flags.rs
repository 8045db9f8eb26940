//! The flags of `stack-flame`, and the settings that they make.

use std::num::NonZeroUsize;
use std::ops::RangeInclusive;

use crate::cli::{Args, Flag, Group, Value};
use crate::cmd::flags::{BASE, OUTPUT, SOURCE};
use crate::cmd::inherited::Dialect;
use crate::error::Result;
use crate::export::flame::{self, DiffColours, Format, MinWidth, Palette, Settings};
use crate::export::output_for;
use crate::io::Pace;
use crate::model::tree::Order;

const FORMAT: Flag = Flag::new(
    "format",
    Value::Choice("FORMAT", &["svg", "html"]),
    "Write a picture (svg, the default), or a page to explore the profile in (html, the default with \
     -o NAME.html).",
);

const ORDER: Flag = Flag::new(
    "order",
    Value::Choice("ORDER", &["alnum", "heavy", "time", "input"]),
    "How to order siblings. As in `stack-sort`: alnum (the picture's default) by name, heavy (the page's) by \
     weight, time by first appearance. With input, lines stay as they are and only neighbours merge, which makes a flame chart; \
     the page of a file with times opens on that of its busiest thread.",
);
const FLAMECHART: Flag = Flag::switch("flamechart", "The same as --order input.");
const REVERSE: Flag =
    Flag::switch("reverse", "Reverse each stack, so that the graph merges from the leaves.");
const INVERTED: Flag = Flag::switch("inverted", "Draw an icicle graph, with the root at the top.").short('i');
const MINWIDTH: Flag = Flag::new(
    "minwidth",
    Value::Text("N[%]"),
    "Leave frames thinner than N pixels, or N percent, out of the still picture; 0 draws all. The default is \
     0.1 pixels, or more to keep the picture small. A browser reaches them by zooming.",
);
const MAX_DEPTH: Flag = Flag::new(
    "max-depth",
    Value::Text("N"),
    "Draw N levels of frames at most. The default is 1000. A browser goes on from there by zooming.",
);

pub const DIFF_COLOR: Flag = Flag::new(
    "diff-color",
    Value::Choice("KIND", &["inclusive", "self"]),
    "Colour by a frame's inclusive change (the default), or by that of its self weight alone.",
);
pub const NEGATE: Flag = Flag::switch("negate", "Swap the hues, so that growth is blue.");

const TITLE: Flag = Flag::new(
    "title",
    Value::Text("TEXT"),
    "The title. The default is the recorded command, or else the file's name.",
);
const SUBTITLE: Flag = Flag::new("subtitle", Value::Text("TEXT"), "A line under the title.");
const COUNTNAME: Flag = Flag::new(
    "countname",
    Value::Text("TEXT"),
    "What the weights count. The default is the input's own measure, in scaled units.",
);
const NAMETYPE: Flag =
    Flag::new("nametype", Value::Text("TEXT"), "What the frames are. The default is `Function:`.");
const WIDTH: Flag = Flag::new(
    "width",
    Value::Text("PIXELS"),
    "Fix the width of the picture. By default it fills a browser's window, and is 1200 wide as an image.",
);
const HEIGHT: Flag = Flag::new(
    "height",
    Value::Text("PIXELS"),
    "The height of a frame. The default is 16, and 18 in the page, or more for a larger font.",
);
const FONTTYPE: Flag =
    Flag::new("fonttype", Value::Text("FONT"), "The font family. By default frames are in a monospaced one.");
const FONTSIZE: Flag = Flag::new("fontsize", Value::Text("PIXELS"), "The font size. The default is 12.");
const COLORS: Flag = Flag::new(
    "colors",
    Value::Choice("PALETTE", Palette::NAMES),
    "The palette of a plain graph. The default is hot; module and package give hues to the heaviest of those.",
).short('c');
const BGCOLORS: Flag = Flag::new(
    "bgcolors",
    Value::Text("COLOR"),
    "The background. The gradients yellow, blue, green and grey follow the reader's light or dark scheme, as \
     the default does; a flat `#rrggbb` is the same for all.",
);

pub const SHAPE: Group =
    Group { title: "Shape", flags: &[FORMAT, ORDER, FLAMECHART, REVERSE, INVERTED, MINWIDTH, MAX_DEPTH] };
pub const DIFFS: Group = Group { title: "Differential graphs", flags: &[BASE, DIFF_COLOR, NEGATE] };
pub const TEXT: Group =
    Group { title: "Text", flags: &[TITLE, SUBTITLE, SOURCE, COUNTNAME, NAMETYPE, FONTTYPE, FONTSIZE] };
pub const LOOK: Group = Group { title: "Size and colour", flags: &[WIDTH, HEIGHT, COLORS, BGCOLORS] };

pub fn settings(args: &Args, dialect: Dialect, pace: Pace) -> Result<Settings> {
    let format = match args.choice(&FORMAT) {
        Some("html") => Format::Html,
        Some(_) => Format::Svg,
        None => match args.path(&OUTPUT).map(|path| output_for(&path)) {
            Some(Ok(named)) if named.name == flame::HTML.name => Format::Html,
            _ => Format::Svg,
        },
    };
    let default = Settings::new(format, pace);
    let max_depth = args.parsed::<NonZeroUsize>(&MAX_DEPTH, "a whole number from 1")?;
    let font_size = pixels(args, &FONTSIZE, 1.0..=1e3)?.unwrap_or(default.font_size);
    Ok(Settings {
        title: bytes(args, &TITLE),
        subtitle: bytes(args, &SUBTITLE).filter(|subtitle| !subtitle.is_empty()),
        count_name: bytes(args, &COUNTNAME),
        name_type: bytes(args, &NAMETYPE).unwrap_or(default.name_type),
        width: pixels(args, &WIDTH, 50.0..=1e6)?,
        row_height: pixels(args, &HEIGHT, 1.0..=1e3)?.unwrap_or(format.row_height(font_size)),
        font: bytes(args, &FONTTYPE),
        font_size,
        min_width: match args.parsed(&MINWIDTH, "pixels, or a percentage such as 0.5%")? {
            Some(MinWidth::Pixels(percent)) if dialect == Dialect::Inferno => {
                Some(MinWidth::Percent(percent))
            }
            width => width,
        },
        max_depth: max_depth.map_or(default.max_depth, usize::from),
        order: order(args),
        reversed: args.has(&REVERSE),
        inverted: args.has(&INVERTED),
        palette: args.choice(&COLORS).map_or(default.palette, Palette::named),
        background: args.parsed(&BGCOLORS, "yellow, blue, green, grey or #rrggbb")?.unwrap_or_default(),
        diff_colours: DiffColours {
            by_self: args.choice(&DIFF_COLOR) == Some("self"),
            negate: args.has(&NEGATE),
        },
        ..default
    })
}

fn order(args: &Args) -> Option<Order> {
    if args.last_of(&[&ORDER, &FLAMECHART]) == Some(FLAMECHART.long) {
        return Some(Order::Input);
    }
    Some(match args.choice(&ORDER)? {
        "input" => Order::Input,
        "heavy" => Order::Heavy,
        "time" => Order::Time,
        _ => Order::Alnum,
    })
}

fn bytes(args: &Args, flag: &Flag) -> Option<Vec<u8>> {
    args.value(flag).map(|value| value.as_encoded_bytes().to_vec())
}

fn pixels(args: &Args, flag: &Flag, range: RangeInclusive<f64>) -> Result<Option<f64>> {
    let Some(value) = args.value(flag) else { return Ok(None) };
    let what = format!("a number of pixels from {} to {}", range.start(), range.end());
    let pixels = flag.parse(value, &what)?;
    if range.contains(&pixels) { Ok(Some(pixels)) } else { Err(flag.refuse(value, &what)) }
}
