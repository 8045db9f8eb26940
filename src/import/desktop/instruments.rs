//! A call tree that was copied out of Instruments with Edit > Deep Copy.

use bstr::ByteSlice;

use super::quantity::{NANOSECONDS, Notation, Quantity, ThreeDigits, Units, split_number, unit_symbol};
use super::table::{find_header, is_message};
use crate::error::{Error, Result};
use crate::import::support::{Figures, IndentedTree, TreeRow};
use crate::import::{Format, Options};
use crate::io::{Input, Lines, Tolerance};
use crate::model::{Columns, Frame, SampleSink, Weight};

pub const FORMAT: Format = Format {
    name: "instruments",
    title: "a deep copy from Instruments",
    about: "Instruments' call tree, as text",
    recorded_by: "select the root of a call tree, Edit > Deep Copy, then `pbpaste > FILE`",
    measures: "time or cycles; alloc_space and alloc_objects",
    claims: |head| find_header(head, FIRST_TITLES).is_some_and(is_header),
    read,
    ..Format::TEXT
};

const FIRST_TITLES: &[&str] = &["Weight", "Running Time", "Bytes Used"];
const NAME_TITLE: &str = "\tSymbol Name";
const CYCLES: Units =
    &[("cycles", 1), ("Kc", 1_000), ("Mc", 1_000_000), ("Gc", 1_000_000_000), ("Tc", 1_000_000_000_000)];
#[rustfmt::skip]
const BYTES: Units = &[
    ("Bytes", 1), ("Byte", 1), ("bytes", 1), ("KB", 1 << 10), ("MB", 1 << 20), ("GB", 1 << 30), ("TB", 1 << 40),
    ("KiB", 1 << 10), ("MiB", 1 << 20), ("GiB", 1 << 30), ("TiB", 1 << 40),
];

fn is_header(line: &[u8]) -> bool {
    FIRST_TITLES.iter().any(|title| line.starts_with_str(title)) && line.contains_str(NAME_TITLE)
}

/// Which cells of a row hold what. The first is the weight with callees.
#[derive(Clone, Copy)]
struct CellLayout {
    name: usize,
    own: Option<usize>,
    allocations: Option<usize>,
}

struct InstrumentsReader {
    layout: CellLayout,
    notation: Notation,
    tree: IndentedTree,
    /// The depth of the rows that are roots.
    outermost: usize,
    /// The sum of the roots' weights with callees.
    stated: Weight,
    /// The sum of all rows' own weights.
    found: Weight,
    /// How far rounding may set `stated` and `found` apart.
    rounding: Weight,
    /// Whether the last row weighs more with callees than without, so that rows must follow.
    awaits_callees: bool,
}

fn read(input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let mut tolerance = options.tolerance(&input);
    let mut lines = Lines::new(input);
    let mut layout = None;
    let mut reader: Option<InstrumentsReader> = None;
    while let Some((number, line)) = tolerance.next_line(&mut lines)? {
        if is_header(line) {
            // Copies that were joined each have a header, and may differ in their columns.
            reader.take().map_or(Ok(()), |reader| reader.finish(&tolerance, sink))?;
            layout = Some(CellLayout::of(line));
        } else if let Some(layout) = layout.filter(|_| !line.is_empty() && !is_message(line)) {
            let outcome = match &mut reader {
                Some(reader) => reader.add(line, sink),
                None => InstrumentsReader::begin(layout, line, sink)
                    .and_then(|first| reader.insert(first).add(line, sink)),
            };
            outcome.map_err(|error| error.at_line(number).excerpt(line))?;
        }
    }
    reader.map_or(Ok(()), |reader| reader.finish(&tolerance, sink))
}

impl CellLayout {
    fn of(header: &[u8]) -> Self {
        let column = |titles: &[&str]| {
            header.split_str("\t").position(|cell| titles.iter().any(|title| cell.starts_with_str(title)))
        };
        Self {
            name: column(&["Symbol Name"]).unwrap_or(0),
            own: column(&["Self Weight", "Self (ms)"]),
            allocations: column(&["Count"]).filter(|_| header.starts_with(b"Bytes Used")),
        }
    }
}

impl InstrumentsReader {
    /// Declares the columns. Only the first row's unit tells time from cycles.
    fn begin(layout: CellLayout, row: &[u8], sink: &mut dyn SampleSink) -> Result<Self> {
        let symbol =
            split_number(row.trim_ascii_start(), ThreeDigits::Thousands).map(|(_, rest)| unit_symbol(rest));
        let is_in = |units: Units| units.iter().any(|(known, _)| Some(known.as_bytes()) == symbol);
        let (units, measure) = if is_in(CYCLES) {
            (CYCLES, ("cycles", "count"))
        } else if is_in(BYTES) {
            (BYTES, ("alloc_space", "bytes"))
        } else {
            (NANOSECONDS, ("time", "nanoseconds"))
        };
        let counts = layout.allocations.map(|_| ("alloc_objects", "count"));
        sink.begin(&Columns::named([measure].into_iter().chain(counts)).first_chosen())?;
        let figures = if layout.own.is_some() { Figures::Own } else { Figures::RoundedInclusive };
        Ok(Self {
            layout,
            notation: Notation { units, implied_unit: "ms", three_digits: ThreeDigits::Thousands },
            tree: IndentedTree::new(figures),
            outermost: usize::MAX,
            stated: Weight::ZERO,
            found: Weight::ZERO,
            rounding: Weight::ZERO,
            awaits_callees: false,
        })
    }

    fn finish(mut self, tolerance: &Tolerance, sink: &mut dyn SampleSink) -> Result<()> {
        self.check_whole().or_else(|error| tolerance.damage_here(error))?;
        self.tree.finish(sink)
    }

    /// Fails if rows are missing. That shows only with a column of own weights: without one, a row's own weight is
    /// whatever its callees leave over.
    fn check_whole(&self) -> Result<()> {
        let cause = if self.layout.own.is_some() && self.found + self.rounding < self.stated {
            "the rows weigh less than the root above them, so some are missing"
        } else if self.awaits_callees {
            "the text is cut off: the callees of its last row are missing"
        } else {
            return Ok(());
        };
        Err(Error::new(cause).hint("copy the whole tree with Edit > Deep Copy; --lenient reads these rows"))
    }

    fn add(&mut self, line: &[u8], sink: &mut dyn SampleSink) -> Result<()> {
        if line.contains_str(NAME_TITLE) {
            return Err(Error::new("this row runs into the header of another copy")
                .hint("name the copies as files of their own"));
        }
        let cell = |column: usize| {
            let cell = line.split(|&byte| byte == b'\t').nth(column);
            cell.ok_or_else(|| Error::new("this row has fewer cells than the header; is the text cut off?"))
        };
        let indented = cell(self.layout.name)?;
        let name = indented.trim_ascii_start();
        let depth = indented.len() - name.len();
        self.outermost = self.outermost.min(depth);
        let total = self.notation.read(cell(0)?)?;
        if depth == self.outermost {
            self.stated += total.value;
            self.rounding += total.precision.into();
        }
        let Quantity { value, precision } = match self.layout.own {
            Some(column) => self.notation.read(cell(column)?)?,
            None => total,
        };
        self.awaits_callees = value + precision.max(total.precision).into() < total.value;
        self.found += value;
        self.rounding += precision.into();
        let weights: &[Weight] = match self.layout.allocations {
            Some(column) => &[value, Notation::COUNT.read(cell(column)?)?.value],
            None => &[value],
        };
        let frame = Some(sink.frame(Frame::named(name)));
        self.tree.add(TreeRow { depth, frame, weights }, sink)
    }
}
