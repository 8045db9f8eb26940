//! What the tools that print tables share: their flags, and reading file by file.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::flags::OUTPUT;
use super::{Context, Status};
use crate::analysis::grouping::Grouping;
use crate::analysis::top::{Amount, Tally};
use crate::cli::{Flag, Value};
use crate::collect::{Ids, Root, SummedColumns, Wanted};
use crate::error::Result;
use crate::export::table::{Cell, Style};
use crate::io::Output;
use crate::load::{LoadedFile, Loader};
use crate::model::{Columns, Facts, Measure, Weight};
use crate::sys::text;

pub const FORMAT: Flag = Flag::new(
    "format",
    Value::Choice("FORMAT", &["table", "tsv", "json", "markdown"]),
    "Print a table (the default) or markdown for people, or tsv or json, with every number in full, for programs.",
);
pub const BY: Flag = Flag::new(
    "by",
    Value::Choice("GROUP", &["frame", "function", "line", "address", "file", "module", "thread", "process"]),
    "Make a row of each frame, function, source line, address, source file, module, thread or process. A frame \
     without a line or address keeps its name, and --tid tells threads of one name apart. perf's addresses are \
     those that objdump shows, if the binary is at hand. A process is named after its main thread, and \
     where runs are compared, its id is left out.",
);

pub const WIDTH: Flag = Flag::new(
    "width",
    Value::Text("COLUMNS"),
    "Shorten names so that the table fits this width. The default is $COLUMNS, else the terminal's width; with \
     0, or in a pipe without either, names stay whole.",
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

/// Like [`Context::write`], for tables that fit the width which the user gave.
pub fn write(context: &Context, write: impl FnOnce(&mut Output) -> Result<()>) -> Result<Status> {
    let mut output = output(context)?;
    write(&mut output)?;
    output.finish().map(|()| Status::Success)
}

/// Like [`Context::output`], with that width.
pub fn output(context: &Context) -> Result<Output> {
    output_at(context, context.args.path(&OUTPUT).as_deref())
}

pub fn output_at(context: &Context, path: Option<&Path>) -> Result<Output> {
    let given = context.args.parsed(&WIDTH, "a whole number")?;
    let mut output = Output::open(path, &context.report)?;
    output.set_width(given);
    Ok(output)
}

pub fn grouping(context: &Context) -> Option<Grouping> {
    context.args.choice(&BY).map(|choice| match choice {
        "function" => Grouping::Function,
        "line" => Grouping::Line,
        "address" => Grouping::Address,
        "file" => Grouping::File,
        "module" => Grouping::Module,
        "thread" => Grouping::Thread,
        "process" => Grouping::Process,
        _ => Grouping::Frame,
    })
}

/// One column with its count of samples, and the facts that the grouping needs.
pub fn wanted_for(loader: &Loader, grouping: Grouping) -> Wanted {
    let wanted = Wanted { counts: true, facts: grouping.kept_facts(), ..Wanted::ONE };
    match grouping {
        Grouping::Module => Wanted { required: Facts::MODULE, root: Some(Root::Hidden), ..wanted },
        Grouping::Thread => {
            // Where threads have only ids, those are their names.
            let required = Facts::THREAD.when(loader.naming.ids == Ids::None);
            Wanted { required, root: Some(Root::Alone), ..wanted }
        }
        Grouping::Process => Wanted { required: Facts::PID, root: Some(Root::Process), ..wanted },
        Grouping::Address => Wanted { root: Some(Root::Hidden), ..wanted },
        _ => wanted,
    }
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

/// Loads the files one at a time, since each has its own sampling period, and hands each to `take`. Returns the
/// chosen column, and fails if that does not measure the same in every file.
pub fn each_counted(
    loader: &Loader,
    files: &[PathBuf],
    wanted: Wanted,
    mut take: impl FnMut(&Path, &LoadedFile),
) -> Result<Columns> {
    let mut summed = SummedColumns::default();
    for file in files {
        let loaded = loader.load_alone(loader.open(file)?, wanted)?;
        let name = file.display().to_string();
        if !loaded.profile.is_empty() {
            summed.add(&loaded.profile.columns().only_chosen()).map_err(|error| error.in_file(&name))?;
        }
        summed.take_warning().inspect(|warning| loader.report.note(format!("{name}: {warning}")));
        take(file, &loaded);
    }
    Ok(summed.get().cloned().unwrap_or_default())
}

/// `20 samples`, or `1.63 s of cpu in 20 samples`; unless `counted`, just the weight.
pub fn describe(whole: Amount, counted: bool, measure: Measure) -> String {
    let samples = text::count(whole.samples as u64, "sample");
    let is_count = whole.weight == Weight::from(whole.samples as u64);
    match counted {
        true if is_count && ["", Columns::SAMPLES].contains(&measure.name) => samples,
        true => format!("{} in {samples}", measure.describe(whole.weight)),
        false if measure.name == Columns::SAMPLES => whole.weight.to_string(),
        false => measure.describe(whole.weight),
    }
}

/// The JSON fields of a whole profile. Without counts, `samples` is null.
pub fn totals(tally: &Tally) -> [(&'static str, Cell<'static>); 2] {
    let samples = if tally.lacks_counts { Cell::Empty } else { Cell::Number(tally.whole.samples) };
    [("total", Cell::Weight(tally.whole.weight)), ("samples", samples)]
}
