//! Intel VTune's top-down report as CSV.

use super::quantity::{NANOSECONDS, Notation, ThreeDigits};
use super::table::{CsvTable, find_header};
use crate::error::Result;
use crate::import::support::{Figures, IndentedTree, TreeRow};
use crate::import::{Format, Options};
use crate::io::Input;
use crate::model::{Columns, Facts, Frame, SampleSink, Source};
use crate::sys::text;

pub const FORMAT: Format = Format {
    name: "vtune",
    title: "a VTune report",
    about: "Intel VTune's top-down tree",
    recorded_by: "`vtune -report top-down -call-stack-mode all -format csv -report-output FILE`",
    measures: "time, wait_time, cycles, instructions, as far as it has them",
    provides: Facts::all_of(&[Facts::MODULE, Facts::SOURCE]),
    claims: |head| find_header(head, FIRST_TITLES).is_some(),
    read,
    ..Format::TEXT
};

const FIRST_TITLES: &[&str] = &["Function Stack", "Source Function Stack"];
const SECONDS: Notation =
    Notation { units: NANOSECONDS, implied_unit: "s", three_digits: ThreeDigits::Fraction };

/// The title, name and unit of each column of weights that a report may have, and how its cells are read.
const MEASURES: [(&str, (&str, &str), Notation); 4] = [
    ("CPU Time:Self", ("time", "nanoseconds"), SECONDS),
    ("Wait Time:Self", ("wait_time", "nanoseconds"), SECONDS),
    ("Clockticks:Self", ("cycles", "count"), Notation::COUNT),
    ("Instructions Retired:Self", ("instructions", "count"), Notation::COUNT),
];

fn read(input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let mut table = CsvTable::open(input, options, FIRST_TITLES)?;
    let measures: Vec<_> = MEASURES
        .iter()
        .filter_map(|&(title, measure, notation)| Some((table.column(title)?, measure, notation)))
        .collect();
    let Some(last) = measures.iter().map(|&(column, ..)| column).max() else {
        return Err(table.lacks("self time").hint("add `-column \"CPU Time:Self\"` to the report's command"));
    };
    sink.begin(&Columns::named(measures.iter().map(|&(_, measure, _)| measure)).first_chosen())?;
    let module = table.column("Module");
    let file = table.column("Source File");
    let mut tree = IndentedTree::new(Figures::Own);
    let mut weights = Vec::new();
    table.for_each_row(last + 1, |cells| {
        weights.clear();
        for (column, _, notation) in &measures {
            weights.push(notation.read(cells.get(*column))?.value);
        }
        let known = |column: Option<usize>| {
            column.map(|column| cells.get(column)).filter(|cell| !matches!(*cell, b"" | b"[Unknown]"))
        };
        let name = cells.get(0);
        let is_total = cells.indent == 0 && name == b"Total";
        let address = name.strip_prefix(b"func@0x").and_then(|digits| text::number(digits, 16));
        let frame = Frame {
            module: known(module).unwrap_or_default(),
            source: known(file).map(|file| Source::new(file, 0)),
            address,
            ..Frame::named(name)
        };
        let frame = (!is_total).then(|| sink.frame(frame));
        tree.add(TreeRow { depth: cells.indent, frame, weights: &weights }, sink)
    })
}
