//! `stack-flame`.

mod flags;
mod inherited;

use self::flags::{DIFF_COLOR, DIFFS, LOOK, NEGATE, SHAPE, TEXT};
use super::flags::{BASE, GENERAL, HOLDS_STACKS};
use super::reading::{INPUT, NAMING, SELECTION};
use super::{Context, Status, Tool, pipeline};
use crate::cli::Spec;
use crate::collect::{OtherColumns, Wanted};
use crate::error::{Error, Result};
use crate::export::OutputFormat;
use crate::export::flame::{self, Format, Palette, Settings, Subject};
use crate::io::Output;
use crate::model::tree::Order;
use crate::model::{Facts, Merge, Profile};

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "flame",
        summary: "draw a flame graph",
        usage: &["[OPTIONS] [FILE...]", "[OPTIONS] --base BEFORE [FILE...]"],
        ends_flags_at_operand: false,
        about: "
Writes one file that holds the whole profile and needs no network. The SVG reads well as an image, in a
light or a dark scheme, and a browser lets you zoom to every frame and search exactly. The HTML page adds
a table of functions, their callers, callees and hot lines, a map of time, and the choice of threads and
measures. The URL keeps the view.

    /, Ctrl-F   search by regular expression
    n, N        go to the next or previous match
    arrows      go to a neighbouring frame
    Enter       zoom to that frame
    c, s        copy its name, or its stack
    Esc         reset the zoom, then the search

Two columns of weights, as `stack-diff` writes them, or --base make a differential graph. Widths are
the weights after. Colour is the change in a frame's share of the total, red for more and blue for
less, so that a longer run is not all red. Stacks that vanished have a panel of their own; the page has a
table of what changed.",
        memory: HOLDS_STACKS,
        groups: &[SHAPE, DIFFS, TEXT, LOOK, inherited::INHERITED, SELECTION, NAMING, INPUT, GENERAL],
        examples: &[
            ("Draw a recording", "stack-flame perf.data -o flame.svg"),
            ("Explore it in a browser", "stack-flame perf.data -o profile.html"),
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
    let mut settings = flags::settings(&context.args, context.dialect, context.pace()?)?;
    inherited::adjust(&mut settings, context)?;
    if settings.format == Format::Html && !settings.has_script {
        return Err(Error::new("the HTML page needs its script, so --no-javascript is for SVG alone"));
    }
    let mut subject = load(context, &settings)?;
    let is_diff = subject.profile.columns().is_diff();
    if is_diff && settings.order == Some(Order::Input) {
        context.report.note("a diff has no time order, so equal stacks are merged as by --order time");
        settings.order = Some(Order::Time);
        let mut merged = Profile::new(subject.profile.columns().clone(), Merge::All);
        merged.absorb(&subject.profile, 0, None)?;
        subject.profile = merged;
    }
    if let Some(flag) = context.args.last_of(&[&DIFF_COLOR, &NEGATE]).filter(|_| !is_diff) {
        context.report.note(format!("--{flag} does nothing here, since the input is not a diff"));
    }
    inherited::reshape(&mut subject, &settings, context)?;
    let palette_file = inherited::next_palette_file(&subject, &settings, context)?;
    let status = context.write(|output| {
        output_format(&settings).check_output(output)?;
        flame::write(subject, &settings, output)
    })?;
    palette_file.map_or(Ok(()), Output::finish).map(|()| status)
}

fn output_format(settings: &Settings) -> &'static OutputFormat {
    if settings.format == Format::Html { &flame::HTML } else { &flame::SVG }
}

fn load(context: &Context, settings: &Settings) -> Result<Subject> {
    let files = context.files()?;
    let base = context.args.path(&BASE);
    context.check_stdin_once(files.iter().chain(&base))?;
    let loader = context.loader()?;
    let is_page = settings.format == Format::Html;
    let mut wanted = output_format(settings).wanted;
    wanted.facts |= Facts::MODULE.when(matches!(settings.palette, Palette::Grouped(_)));
    let mut subject = if let Some(base) = &base {
        let wanted = Wanted { others: OtherColumns::None, counts: true, ..wanted };
        let before = loader.load(std::slice::from_ref(base), wanted)?;
        let after = loader.load(&files, wanted)?;
        loader.note_if_unlike(before.columns(), after.columns());
        Subject::diff(before, after)?
    } else if settings.order == Some(Order::Input) {
        loader.load(&files, Wanted { merge: Merge::Neighbours, ..wanted })?.into()
    } else if is_page {
        loader.load_sliced(&files, wanted, Subject::MAX_EXTRA_SLICES)?.into()
    } else {
        loader.load(&files, wanted)?.into()
    };
    subject.during = loader.selection.during;
    subject.pipeline =
        pipeline::reading(&context.args, base.as_deref(), &files, subject.profile.columns().is_diff());
    Ok(subject)
}
