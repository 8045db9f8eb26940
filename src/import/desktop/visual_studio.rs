//! The call tree of Visual Studio's profiler as CSV: by instrumentation, by sampling, or from the CPU Usage tool.

use bstr::ByteSlice;

use super::quantity::Notation;
use super::table::{Cells, CsvTable, find_header};
use crate::error::{Error, Result};
use crate::import::support::{ExpansionLimit, Figures, IndentedTree, TreeRow};
use crate::import::{Format, Options};
use crate::io::Input;
use crate::model::{Columns, Facts, Frame, SampleSink, Weight};

pub const FORMAT: Format = Format {
    name: "visual-studio",
    title: "a Visual Studio call tree",
    about: "Visual Studio's profiler",
    recorded_by: "Export Report Data, with Call Tree as CSV",
    measures: "samples or calls, as it was recorded",
    provides: Facts::MODULE,
    claims,
    read,
    ..Format::TEXT
};

const FIRST_TITLES: &[&str] = &["Level", "Function Name"];

/// A column's title and the name of its measure. None of them includes callees.
const MEASURES: [(&str, &str); 3] = [
    ("Exclusive Samples", Columns::SAMPLES),
    ("Self CPU [unit, %]", Columns::SAMPLES),
    ("Number of Calls", "calls"),
];
const INCLUSIVE_SAMPLES: [&str; 2] = ["Inclusive Samples", "Total CPU [unit, %]"];

fn claims(head: &[u8]) -> bool {
    find_header(head, FIRST_TITLES).is_some_and(|header| {
        header.contains_str("Function Name")
            && (header.contains_str("Level") || header.contains_str("Self CPU"))
    })
}

fn read(input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let mut table = CsvTable::open(input, options, FIRST_TITLES)?;
    let name = table.column("Function Name").ok_or_else(|| table.lacks("function names"))?;
    let measure = MEASURES.iter().find_map(|&(title, measure)| Some((table.column(title)?, measure)));
    let (weight, measure) = measure.ok_or_else(|| table.lacks("exclusive samples or of calls"))?;
    let inclusive = INCLUSIVE_SAMPLES.iter().find_map(|title| table.column(title));
    let level = table.column("Level");
    let module = table.column("Module Name").or(table.column("Module"));
    let mut columns = Columns::named([(measure, "count")]);
    if measure == Columns::SAMPLES {
        columns.set_period(0, Weight::ONE);
    }
    sink.begin(&columns)?;
    let mut tree = IndentedTree::new(Figures::Own);
    let mut limit = ExpansionLimit::new(FORMAT.title);
    let mut outermost = usize::MAX;
    let mut stated = Weight::ZERO;
    let mut found = Weight::ZERO;
    table.for_each_row(name.max(weight) + 1, |cells| {
        let (depth, function) = depth_and_name(cells, level, name)?;
        // Unlike an indent, a level costs the file nothing.
        limit.earn(function.len());
        limit.spend(depth.saturating_sub(outermost))?;
        let weights = [Notation::COUNT.read(cells.get(weight))?.value];
        found += weights[0];
        outermost = outermost.min(depth);
        if let Some(column) = inclusive.filter(|_| depth == outermost) {
            stated += Notation::COUNT.read(cells.get(column))?.value;
        }
        let frame =
            Frame { module: module.map_or(b"", |column| cells.get(column)), ..Frame::named(function) };
        tree.add(TreeRow { depth, frame: Some(sink.frame(frame)), weights: &weights }, sink)
    })?;
    if found < stated {
        let cause = format!("the rows hold {found} of the tree's {stated} samples, so some are missing");
        let hint = "export the whole tree, expanded and not trimmed; --lenient reads these rows";
        table.tolerance.damage_here(Error::new(cause).hint(hint))?;
    }
    Ok(())
}

/// Without a column of levels, a name is drawn with a bar for each: `|| + main`.
fn depth_and_name(cells: &Cells, level: Option<usize>, name: usize) -> Result<(usize, &[u8])> {
    let name = cells.get(name);
    if let Some(level) = level {
        let depth = Notation::COUNT.read(cells.get(level))?.value.to_u64();
        let depth = depth.and_then(|depth| usize::try_from(depth).ok());
        return Ok((depth.ok_or_else(|| Error::new("this row's level is no number"))?, name));
    }
    let depth = name.iter().take_while(|&&byte| byte == b'|').count();
    match name[depth..].trim_ascii_start() {
        [b'+' | b'-', b' ', name @ ..] => Ok((depth, name)),
        _ => Err(Error::new("this row is not part of a call tree").hint("export the Call Tree view")),
    }
}
