//! What the tools that print tables share: their flags, and reading file by file.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::Context;
use crate::analysis::top::{Amount, Grouping, Tally};
use crate::cli::{Flag, Value};
use crate::error::Result;
use crate::export::table::{Cell, Style};
use crate::import::Loader;
use crate::model::{Columns, Pick, Profile, Weight};

pub const FORMAT: Flag = Flag::new(
    "format",
    Value::Choice("FORMAT", &["table", "tsv", "json", "markdown"]),
    "Print a table (the default) or markdown for people, or tsv or json, with every number in full, for programs.",
);
pub const BY: Flag = Flag::new(
    "by",
    Value::Choice("GROUP", &["frame", "function", "line", "file"]),
    "Make a row of each frame, function, source line or source file. A frame without a source line keeps its name.",
);

pub const NOT_COUNTS: &str = "the weights do not look like sample counts";
pub const GET_COUNTS: &str =
    "where a recording has counts, fold it with --weight samples, and do not scale it";

pub fn style(context: &Context) -> Style {
    match context.args.choice(&FORMAT) {
        Some("tsv") => Style::Tsv,
        Some("json") => Style::Json,
        Some("markdown") => Style::Markdown,
        _ => Style::Text,
    }
}

pub fn grouping(context: &Context) -> Option<Grouping> {
    context.args.choice(&BY).map(|choice| match choice {
        "function" => Grouping::Function,
        "line" => Grouping::Line,
        "file" => Grouping::File,
        _ => Grouping::Frame,
    })
}

/// A loader that asks profilers' formats for source lines if the grouping needs them.
pub fn loader_for(context: &Context, grouping: Grouping) -> Result<Loader> {
    let mut loader = context.loader()?;
    loader.options.lines = matches!(grouping, Grouping::Line | Grouping::File);
    Ok(loader)
}

/// A flag's percentage, with or without its sign, as a fraction of 1.
pub fn percentage(context: &Context, flag: &Flag, most: f64) -> Result<Option<f64>> {
    let parse = |value: &OsStr| {
        let percent =
            value.to_str().and_then(|text| text.strip_suffix('%').unwrap_or(text).parse::<f64>().ok());
        let percent = percent.filter(|percent| (0.0..=most).contains(percent));
        percent.map(|percent| percent / 100.0).ok_or_else(|| flag.refuse(value, "a percentage, such as 2.5"))
    };
    context.args.value(flag).map(parse).transpose()
}

/// Hands each file to `take` by itself, since each has its own period. The chosen columns must agree;
/// returns that column.
pub fn each_counted(
    loader: &Loader,
    files: &[PathBuf],
    mut take: impl FnMut(&Path, &Profile),
) -> Result<Columns> {
    let mut agreed = Columns::default();
    for file in files {
        let profile = loader.load(std::slice::from_ref(file), Pick::Counted)?;
        let chosen = profile.columns().select(&[profile.columns().chosen]);
        chosen.check_against(&agreed).map_err(|error| error.in_file(&file.display().to_string()))?;
        if agreed.words().is_empty() {
            agreed = chosen;
        }
        take(file, &profile);
    }
    Ok(agreed)
}

/// `20 samples`, or `20000 in 20 samples`, or just the weight.
pub fn describe(whole: Amount, counted: bool) -> String {
    let samples = format!("{} sample{}", whole.samples, if whole.samples == 1.0 { "" } else { "s" });
    match counted {
        false => whole.weight.to_string(),
        true if whole.weight == Weight::from(whole.samples as u64) => samples,
        true => format!("{} in {samples}", whole.weight),
    }
}

/// The JSON fields of a whole profile. Without counts, `samples` is null.
pub fn totals(tally: &Tally) -> [(&'static str, Cell<'static>); 2] {
    let samples = if tally.lacks_counts { Cell::Empty } else { Cell::Number(tally.whole.samples) };
    [("total", Cell::Weight(tally.whole.weight)), ("samples", samples)]
}
