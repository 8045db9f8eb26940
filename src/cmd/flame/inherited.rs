//! The flags that `stack-flame` has because flamegraph.pl or inferno-flamegraph has them.

use std::path::Path;

use crate::cli::{Args, Flag, Group, Value};
use crate::cmd::Context;
use crate::cmd::inherited::{Dialect, QUIET, VERBOSE};
use crate::error::{Error, Result};
use crate::export::flame::{Annotations, ColourMap, Palette, Rgb, Settings, Subject};
use crate::io::{Input, Output};
use crate::model::tree::Order;
use crate::model::{Merge, Stacks, Weight};

/// The file of `--cp`, in the working directory.
const PALETTE_FILE: &str = "palette.map";

const fn valued(long: &'static str, placeholder: &'static str, help: &'static str) -> Flag {
    Flag::new(long, Value::Text(placeholder), help).inherited()
}

const fn switch(long: &'static str, help: &'static str) -> Flag {
    Flag::switch(long, help).inherited()
}

const FACTOR: Flag = valued("factor", "FACTOR", "Multiply every weight by FACTOR.");
const TOTAL: Flag = valued(
    "total",
    "WEIGHT",
    "Take widths and shares of this total, so that several graphs have one scale. What the stacks lack of it is \
     the root's own weight.",
);
const ROOT_AT: Flag = valued(
    "root-at",
    "NAME",
    "Keep the stacks that hold a frame of this name, and make the innermost such frame the root. May be repeated. \
     inferno calls it --base.",
);
const NO_SORT: Flag = switch("no-sort", "Leave the lines in their order, and merge only neighbours.");
const NOTES: Flag = valued("notes", "TEXT", "Keep TEXT in the file, as its description.");
const NAMEATTR: Flag = Flag::new(
    "nameattr",
    Value::File("FILE"),
    "Give frames attributes. Each line of FILE has a name and then, after tabs, pairs such as `href=URL`, of \
     title, href, target, class and id.",
)
.inherited();
const CP: Flag =
    switch("cp", "Take colours from palette.map in the working directory, and add the new ones to it.");
const COLORDIFFUSION: Flag =
    switch("colordiffusion", "Colour each function by its share of the total, from pale to deep red.");
const NO_JAVASCRIPT: Flag =
    switch("no-javascript", "Write only the still picture, without its script and its data.");
const FONTWIDTH: Flag = valued(
    "fontwidth",
    "FACTOR",
    "The mean width of a character, as a part of the font's size. The default is 0.61.",
);
const UICOLOR: Flag = valued("uicolor", "COLOR", "The colour of the controls' text, as `#rrggbb`.");
const SEARCH_COLOR: Flag = valued("search-color", "COLOR", "The colour of the frames that a search matches.");
const STROKE_COLOR: Flag = valued("stroke-color", "COLOR", "The colour of the frames' outlines, or `none`.");

pub const INHERITED: Group = Group {
    title: "From flamegraph.pl and inferno",
    flags: &[
        FACTOR,
        TOTAL,
        ROOT_AT,
        NO_SORT,
        NOTES,
        NAMEATTR,
        CP,
        COLORDIFFUSION,
        NO_JAVASCRIPT,
        FONTWIDTH,
        UICOLOR,
        SEARCH_COLOR,
        STROKE_COLOR,
        QUIET,
        VERBOSE,
        switch("hash", "Changes nothing: colours always follow from names."),
        switch("deterministic", "Changes nothing, like --hash."),
        switch("random", "Changes nothing: the same input always gives the same file."),
        valued("encoding", "NAME", "Changes nothing: the file is always UTF-8."),
        switch("pretty-xml", "Changes nothing: each frame has a line of its own already."),
        switch(
            "truncate-text-right",
            "Changes nothing: a label loses its qualifiers first, and then its end.",
        ),
    ],
};

/// Adds to the settings what these flags say.
pub fn adjust(settings: &mut Settings, context: &Context) -> Result<()> {
    const COLOUR: &str = "a colour such as #e600e6";
    let args = &context.args;
    if args.has(&NO_SORT) && settings.order.is_none() {
        // The title is fixed first, since input order alone would make it `Flame Chart`.
        settings.title = settings.title.take().or(Some(settings.kind_of_graph(false)));
        settings.order = Some(Order::Input);
    }
    if args.has(&COLORDIFFUSION) {
        settings.palette = Palette::Heat;
    }
    if let Some(width) = args.value(&FONTWIDTH) {
        let what = "a number from 0.1 to 5";
        let factor = Some(FONTWIDTH.parse(width, what)?).filter(|factor| (0.1..=5.0).contains(factor));
        settings.glyph_factor = factor.ok_or_else(|| FONTWIDTH.refuse(width, what))?;
    }
    settings.notes = args.value(&NOTES).map(|notes| notes.as_encoded_bytes().to_vec());
    settings.has_script = !args.has(&NO_JAVASCRIPT);
    settings.accents.controls = args.parsed::<Rgb>(&UICOLOR, COLOUR)?;
    settings.accents.matches = args.parsed::<Rgb>(&SEARCH_COLOR, COLOUR)?;
    if args.value(&STROKE_COLOR).is_some_and(|colour| colour != "none") {
        settings.accents.outlines = args.parsed::<Rgb>(&STROKE_COLOR, COLOUR)?;
    }
    if let Some(path) = args.path(&NAMEATTR) {
        let in_file = |error: Error| error.in_file(&path.display().to_string());
        settings.annotations =
            Annotations::parse(&lines_of(&path, context)?, &context.report).map_err(in_file)?;
    }
    if args.has(&CP) && Path::new(PALETTE_FILE).exists() {
        let lines = lines_of(PALETTE_FILE.as_ref(), context)?;
        settings.colour_map = ColourMap::parse(&lines).map_err(|error| error.in_file(PALETTE_FILE))?;
    }
    Ok(())
}

fn lines_of(path: &Path, context: &Context) -> Result<Vec<Vec<u8>>> {
    Input::open(path, context.pace()?, &context.report)?.into_list()
}

/// Makes the changes to the profile that these flags ask for.
pub fn reshape(subject: &mut Subject, context: &Context) -> Result<()> {
    let args = &context.args;
    if args.has(&ROOT_AT) {
        subject.root_at(|name| args.all(&ROOT_AT).any(|root| root.as_encoded_bytes() == name))?;
    }
    // inferno's flame chart has the first line at the right.
    let is_in_order = subject.profile().stacks.merge() != Merge::All && subject.sliced.table.lanes.is_empty();
    if context.dialect == Dialect::Inferno && is_in_order && !args.has(&NO_SORT) {
        subject.reading = None;
        let profile = &mut subject.sliced.profile;
        let mut backwards = Stacks::new(profile.columns().count(), Merge::Nothing);
        for row in profile.rows().rev() {
            backwards.add(profile.stacks.frames(row), 0, profile.stacks.weights(row))?;
        }
        profile.stacks = backwards;
    }
    if let Some(total) = positive(args, &TOTAL)?
        && !subject.set_total(total)
    {
        context.report.note(format!("--total {total} is less than the stacks weigh, so it is ignored"));
    }
    positive(args, &FACTOR)?.map_or(Ok(()), |factor| subject.scale(factor))
}

fn positive(args: &Args, flag: &Flag) -> Result<Option<Weight>> {
    const WHAT: &str = "a number above 0";
    match args.parsed::<Weight>(flag, WHAT)? {
        Some(weight) if weight <= Weight::ZERO => {
            Err(flag.refuse(args.value(flag).unwrap_or_default(), WHAT))
        }
        weight => Ok(weight),
    }
}

/// Under `--cp`, writes the new palette.map. It replaces the old file only when the caller finishes the output.
pub fn next_palette_file(
    subject: &Subject,
    settings: &Settings,
    context: &Context,
) -> Result<Option<Output>> {
    if !context.args.has(&CP) {
        return Ok(None);
    }
    let mut output = Output::open(Some(PALETTE_FILE.as_ref()), &context.report)?;
    output.put(subject.colour_map(settings).text())?;
    Ok(Some(output))
}
