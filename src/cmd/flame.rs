//! `stack-flame`.

use std::ops::RangeInclusive;

use super::flags::{GENERAL, HOLDS_STACKS};
use super::reading::{INPUT, NAMING, SAMPLE_INDEX, SELECTION};
use super::{Context, Status, Tool};
use crate::cli::{Args, Flag, Group, Spec, Value};
use crate::collect::Pick;
use crate::error::Result;
use crate::export::flame::{self, DiffColours, MinWidth, Palette, Settings};
use crate::io::Pace;
use crate::model::tree::Order;
use crate::model::{Columns, Merge, Profile};

const ORDER: Flag = Flag::new(
    "order",
    Value::Choice("ORDER", &["alnum", "heavy", "time", "input"]),
    "How to order siblings. As in `stack-sort`: alnum (the default) by name, heavy by weight, time by first \
     appearance. With input, lines stay as they are and only neighbours merge, which makes a flame chart.",
);
const FLAMECHART: Flag = Flag::switch("flamechart", "The same as --order input.");
const REVERSE: Flag =
    Flag::switch("reverse", "Reverse each stack, so that the graph merges from the leaves.");
const INVERTED: Flag = Flag::switch("inverted", "Draw an icicle graph, with the root at the top.");
const MINWIDTH: Flag = Flag::new(
    "minwidth",
    Value::Text("N[%]"),
    "Leave out frames thinner than N pixels, or N percent of the graph. The default is 0.1 pixels; 0 draws \
     all. Their weight stays in every total.",
);
const MAX_DEPTH: Flag = Flag::new(
    "max-depth",
    Value::Text("N"),
    "Draw N levels of frames at most. The default is 1000. The picture says when it is cut off.",
);

const BASE: Flag =
    Flag::new("base", Value::File("BEFORE"), "Draw how the input differs from the profile BEFORE.");
const DIFF_COLOR: Flag = Flag::new(
    "diff-color",
    Value::Choice("KIND", &["inclusive", "self"]),
    "Colour by a frame's inclusive change (the default), or by that of its self weight alone.",
);
const NEGATE: Flag = Flag::switch("negate", "Swap the hues, so that growth is blue.");

const TITLE: Flag =
    Flag::new("title", Value::Text("TEXT"), "The title. The default names the kind of graph.");
const SUBTITLE: Flag = Flag::new("subtitle", Value::Text("TEXT"), "A line under the title.");
const COUNTNAME: Flag = Flag::new(
    "countname",
    Value::Text("TEXT"),
    "What the weights count. The default is the input's own unit, else `samples`.",
);
const NAMETYPE: Flag =
    Flag::new("nametype", Value::Text("TEXT"), "What the frames are. The default is `Function:`.");
const WIDTH: Flag = Flag::new(
    "width",
    Value::Text("PIXELS"),
    "Fix the width of the picture. By default it fills a browser's window, and is 1200 wide as an image.",
);
const HEIGHT: Flag = Flag::new("height", Value::Text("PIXELS"), "The height of a frame. The default is 16.");
const FONTTYPE: Flag =
    Flag::new("fonttype", Value::Text("FONT"), "The font family. By default frames are in a monospaced one.");
const FONTSIZE: Flag = Flag::new("fontsize", Value::Text("PIXELS"), "The font size. The default is 12.");
const COLORS: Flag = Flag::new(
    "colors",
    Value::Choice("PALETTE", Palette::NAMES),
    "The palette of a plain graph. The default is hot.",
);
const BGCOLORS: Flag = Flag::new(
    "bgcolors",
    Value::Text("COLOR"),
    "The background. The gradients yellow, blue, green and grey follow the reader's light or dark scheme, as \
     the default does; a flat `#rrggbb` is the same for all.",
);
const HASH: Flag = Flag::switch("hash", "Key colours by function name. They always are.");

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "flame",
        summary: "draw a flame graph",
        usage: &["[OPTIONS] [FILE...]", "[OPTIONS] --base BEFORE [FILE...]"],
        about: "
Writes one SVG file that needs no network and reads well as an image, in a light or a dark scheme. A
function has the same colour in every run. Kernel, JIT and inlined frames, marked `_[k]`, `_[j]` and
`_[i]`, have hues of their own.

In a browser, point at a frame for its weights and click to zoom. The URL keeps the zoom and the
search.

    /, Ctrl-F   search by regular expression
    n, N        go to the next or previous match
    arrows      go to a neighbouring frame
    Enter       zoom to that frame
    Esc         reset the zoom, then the search

Two columns of weights, as `stack-diff` writes them, or --base make a differential graph. Widths are
the weights after. Colour is the change in a frame's share of the total, red for more and blue for
less, so that a longer run is not all red. Stacks that vanished have a panel of their own.",
        memory: HOLDS_STACKS,
        groups: &[
            Group { title: "Shape", flags: &[ORDER, FLAMECHART, REVERSE, INVERTED, MINWIDTH, MAX_DEPTH] },
            Group { title: "Differential graphs", flags: &[BASE, DIFF_COLOR, NEGATE] },
            Group { title: "Text", flags: &[TITLE, SUBTITLE, COUNTNAME, NAMETYPE, FONTTYPE, FONTSIZE] },
            Group { title: "Size and colour", flags: &[WIDTH, HEIGHT, COLORS, BGCOLORS, HASH] },
            SELECTION,
            NAMING,
            INPUT,
            GENERAL,
        ],
        examples: &[
            ("Draw a recording", "stack-flame perf.data -o flame.svg"),
            ("Draw what changed", "stack-flame --base before.folded after.folded -o diff.svg"),
            (
                "Draw samples in time order",
                "stack-collapse --timeline perf.data | stack-flame --order input -o chart.svg",
            ),
            (
                "See who calls the hottest functions",
                "stack-flame --reverse --inverted run.folded -o callers.svg",
            ),
        ],
    },
    run,
};

fn run(context: &Context) -> Result<Status> {
    let args = &context.args;
    let mut settings = settings(args, context.pace()?)?;
    let (mut profile, measured) = load(context, settings.order)?;
    if profile.columns().is_diff() {
        let own = args.choice(&DIFF_COLOR) == Some("self");
        settings.diff = Some(DiffColours { own, negate: args.has(&NEGATE) });
        if settings.order == Order::Input {
            context.report.note("a diff has no time order, so equal stacks are merged as by --order time");
            settings.order = Order::Time;
            let lines = std::mem::replace(&mut profile, Profile::new(Columns::unnamed(2), Merge::All));
            profile.absorb(&lines, 0, None)?;
        }
    } else if let Some(flag) = args.last_of(&[&DIFF_COLOR, &NEGATE]) {
        context.report.note(format!("--{flag} does nothing here, since the input is not a diff"));
    }
    if args.has(&REVERSE) {
        profile.stacks = profile.restacked(|stack| stack.reverse())?;
    }
    settings.title = bytes(args, &TITLE).unwrap_or_else(|| title(&settings).into());
    settings.unit = bytes(args, &COUNTNAME).unwrap_or_else(|| unit(&measured).into());
    context.write(|output| {
        output.refuse_terminal("SVG")?;
        flame::write(profile, &settings, output)
    })
}

/// The profile to draw, and the columns that its weights come from.
fn load(context: &Context, order: Order) -> Result<(Profile, Columns)> {
    let (loader, files, base) = (context.loader()?, context.files()?, context.args.path(&BASE));
    context.check_stdin_once(files.iter().chain(&base))?;
    if let Some(base) = base {
        return loader.load_diff(&[base], &files);
    }
    let merge = if order == Order::Input { Merge::Neighbours } else { Merge::All };
    let pick = if context.args.has(&SAMPLE_INDEX) { Pick::One } else { Pick::Carry };
    let profile = loader.load_merging(&files, pick, merge)?;
    let columns = profile.columns().clone();
    Ok((profile, columns))
}

fn unit(columns: &Columns) -> &str {
    match columns.name_and_unit(columns.chosen).filter(|_| !columns.is_diff()) {
        Some((name, "count")) => name,
        Some((_, unit)) => unit,
        None => Columns::SAMPLES,
    }
}

fn title(settings: &Settings) -> String {
    let kind = match settings.order {
        Order::Input => "Flame Chart",
        _ if settings.inverted => "Icicle Graph",
        _ => "Flame Graph",
    };
    format!("{}{kind}", if settings.diff.is_some() { "Differential " } else { "" })
}

/// All that does not depend on the input, so that a wrong flag is refused before a long read.
fn settings(args: &Args, pace: Pace) -> Result<Settings> {
    let order = match args.choice(&ORDER) {
        _ if args.last_of(&[&ORDER, &FLAMECHART]) == Some(FLAMECHART.long) => Order::Input,
        Some("input") => Order::Input,
        Some("heavy") => Order::Heavy,
        Some("time") => Order::Time,
        _ => Order::Alnum,
    };
    let max_depth = args.parsed::<std::num::NonZeroUsize>(&MAX_DEPTH, "a whole number from 1")?;
    Ok(Settings {
        title: Vec::new(),
        subtitle: bytes(args, &SUBTITLE).filter(|subtitle| !subtitle.is_empty()),
        unit: Vec::new(),
        name_type: bytes(args, &NAMETYPE).unwrap_or_else(|| "Function:".into()),
        width: pixels(args, &WIDTH, 50.0..=1e6)?.unwrap_or(1200.0),
        fluid: !args.has(&WIDTH),
        row_height: pixels(args, &HEIGHT, 1.0..=1e3)?.unwrap_or(16.0),
        font: bytes(args, &FONTTYPE),
        font_size: pixels(args, &FONTSIZE, 1.0..=1e3)?.unwrap_or(12.0),
        min_width: args
            .parsed(&MINWIDTH, "pixels, or a percentage such as 0.5%")?
            .unwrap_or(MinWidth::Pixels(0.1)),
        max_depth: max_depth.map_or(1000, usize::from),
        order,
        inverted: args.has(&INVERTED),
        palette: Palette::named(args.choice(&COLORS).unwrap_or("hot")),
        background: args.parsed(&BGCOLORS, "yellow, blue, green, grey or #rrggbb")?.unwrap_or_default(),
        diff: None,
        pace,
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
