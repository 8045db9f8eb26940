//! `stack-flame`.

mod flags;
mod inherited;

use std::path::PathBuf;

use self::flags::{DIFF_COLOR, DIFFS, LOOK, NEGATE, SHAPE, TEXT};
use super::flags::{BASE, GENERAL, HOLDS_STACKS};
use super::inherited::Dialect;
use super::reading::{INPUT, NAMING, SELECTION};
use super::{Context, Status, Tool, pipeline};
use crate::cli::Spec;
use crate::collect::{OtherColumns, Wanted};
use crate::error::{Error, Result};
use crate::export::OutputFormat;
use crate::export::flame::{self, Format, Palette, Settings, Subject};
use crate::io::Output;
use crate::load::Loader;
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
a table of functions, their callers, callees and hot lines, a lane and a flame chart for each thread, and
the choice of measures. The URL keeps the view, and every tool reads either file back.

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
                "Open on a thread's flame chart, with the source",
                "stack-flame --order input --source . perf.data -o chart.html",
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
    let files = context.files()?;
    let loader = context.loader()?;
    let sources = context.sources(&loader, &files)?;
    if settings.format == Format::Svg && sources.is_some() {
        return Err(Error::new("only the HTML page shows source").hint("give --format html, or -o NAME.html"));
    }
    let mut subject = load(context, &loader, files, &settings)?;
    let is_diff = subject.is_diff();
    if is_diff && settings.order == Some(Order::Input) {
        context.report.note("a diff has no time order, so equal stacks are merged as by --order time");
        settings.order = Some(Order::Time);
        let mut merged = Profile::new(subject.profile().columns().clone(), Merge::All);
        merged.absorb(subject.profile(), 0, None)?;
        subject.sliced = merged.into();
    }
    if let Some(flag) = context.args.last_of(&[&DIFF_COLOR, &NEGATE]).filter(|_| !is_diff) {
        context.report.note(format!("--{flag} does nothing here, since the input is not a diff"));
    }
    inherited::reshape(&mut subject, context)?;
    if let Some(mut sources) = sources {
        sources.ages.learn(subject.profile());
        subject.embed_source(&sources, &context.report);
    }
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

fn load(context: &Context, loader: &Loader, files: Vec<PathBuf>, settings: &Settings) -> Result<Subject> {
    let base = context.args.path(&BASE);
    context.check_stdin_once(files.iter().chain(&base))?;
    let is_page = settings.format == Format::Html;
    let mut wanted = output_format(settings).wanted;
    wanted.facts |= Facts::MODULE.when(matches!(settings.palette, Palette::Grouped(_)));
    if settings.order == Some(Order::Input) && base.is_none() {
        wanted.merge = Merge::Neighbours;
    }
    let mut subject = match &base {
        Some(base) => {
            let others =
                if is_page && !loader.selection.every_measure { wanted.others } else { OtherColumns::None };
            let wanted = Wanted { others, counts: true, ..wanted };
            let before = loader.load(std::slice::from_ref(base), wanted)?;
            let after = loader.load(&files, wanted)?;
            loader.note_if_unlike(before.columns(), after.columns());
            let is_named = loader.selection.measure.is_some() || loader.selection.weighs_by_count;
            if is_page && !is_named {
                Subject::diff_of_every_measure(before, after)
            } else {
                Subject::diff(before, after)
            }?
        }
        None if is_page => loader.load_sliced(&files, wanted)?.into(),
        None => loader.load(&files, wanted)?.into(),
    };
    subject.during = loader.selection.during;
    // A pipe cannot be read a second time, and the page's flags cannot be added to a pipeline.
    if files.iter().chain(&base).all(|path| path != "-" && path.is_file()) {
        let commands = pipeline::reading(&context.args, base.as_deref(), &files, subject.is_diff());
        subject.reading = <[_; 1]>::try_from(commands).ok().map(|[command]| command);
        let sides = base.as_ref().map(std::slice::from_ref).into_iter().chain([&files[..]]);
        let names = Vec::from_iter(sides.map(file_names)).join(" → ");
        subject.file_names = (context.dialect == Dialect::Own).then(|| names.into_bytes());
    }
    Ok(subject)
}

/// `run.folded`, or `run.folded and 2 more`.
fn file_names(files: &[PathBuf]) -> String {
    let first = files.first().and_then(|path| path.file_name()).unwrap_or_default().display();
    if files.len() > 1 { format!("{first} and {} more", files.len() - 1) } else { first.to_string() }
}
