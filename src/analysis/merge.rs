//! Writing many profiles so that they stay apart: as the columns of one, or each under a root frame.

use std::io::Write;

use crate::error::Result;
use crate::folded::{self, Writer};
use crate::io::{Pace, workers};
use crate::model::{Columns, Counted, Id, Part, Profile, Row, Weight};
use crate::sys::hash::HashMap;

/// A thread writes at most so many lines at a time, with at most so many weights.
const BATCH_LINES: usize = 512;
const BATCH_WEIGHTS: usize = 1 << 18;

/// A part, and the name of its root frame.
pub type Labelled = (Vec<u8>, Part);

/// Writes the parts one after another, each under its root frame. `stacks` has their rows.
pub fn write_labelled<W: Write + Send>(
    stacks: &Profile,
    parts: &[Labelled],
    columns: &Columns,
    writer: &mut Writer<W>,
    pace: Pace,
) -> Result<()> {
    let batches = Vec::from_iter(parts.iter().flat_map(|(root, part)| {
        (0..part.rows().len()).step_by(BATCH_LINES).map(move |first| (root, part, first))
    }));
    let format = |batches: &[(&Vec<u8>, &Part, usize)], text: &mut Vec<u8>| {
        let mut weights = Vec::new();
        for &(root, part, first) in batches {
            let rows = &part.rows()[first..part.rows().len().min(first + BATCH_LINES)];
            folded::warm_stacks(stacks, rows);
            for (place, &row) in (first..).zip(rows) {
                let start = text.len();
                folded::push_stack_under(root, stacks, row, text);
                weights.clear();
                weights.extend(part.weights(place));
                folded::push_weights(text, start, &weights);
            }
        }
    };
    let write = |text: &mut Vec<u8>| writer.put_lines(columns, text, false).map(|()| text.clear());
    workers::map(&batches, 1, pace, || format, write)
}

/// Writes each row of `stacks` with the weights of every part. A part's rows must be sorted.
pub fn write_side_by_side<W: Write + Send>(
    stacks: &Profile,
    parts: &[(String, Part)],
    writer: &mut Writer<W>,
    pace: Pace,
) -> Result<()> {
    let columns = side_by_side_columns(parts);
    let new_worker = || {
        // By line: its weights, each with its column. With thousands of files most are 0, and are not visited.
        let mut cells: Vec<Vec<(usize, Weight)>> = vec![Vec::new(); BATCH_LINES];
        let width = columns.count();
        move |rows: &[Row], text: &mut Vec<u8>| {
            let Some((&first, &last)) = rows.first().zip(rows.last()) else { return };
            let mut first_column = 0;
            for (_, part) in parts {
                let skipped = part.rows().partition_point(|&row| row < first);
                for (place, row) in
                    (skipped..).zip(&part.rows()[skipped..]).take_while(|&(_, &row)| row <= last)
                {
                    cells[row.index() - first.index()].extend((first_column..).zip(part.weights(place)));
                }
                first_column += part.columns.count();
            }
            for (&row, cells) in rows.iter().zip(&mut cells) {
                let start = text.len();
                folded::push_stack(stacks, row, text);
                folded::push_sparse_weights(text, start, width, cells);
                cells.clear();
            }
        }
    };
    let write = |text: &mut Vec<u8>| writer.put_lines(&columns, text, false).map(|()| text.clear());
    let lines = (BATCH_WEIGHTS / columns.count().max(1)).min(BATCH_LINES);
    workers::map(&Vec::from_iter(stacks.rows()), lines, pace, new_worker, write)
}

/// A single measure takes the name of its file, and its count becomes `NAME_samples`. Other columns keep their own
/// names, after that of the file if another file has one of them too.
fn side_by_side_columns(parts: &[(String, Part)]) -> Columns {
    let own = Vec::from_iter(parts.iter().map(|(_, part)| part.columns.or_made_up()));
    let is_one_measure = |columns: &Columns| match columns.count() {
        2 => columns.measure(1).counted == Counted::By(0),
        count => count == 1,
    };
    let mut uses = HashMap::<&str, usize>::default();
    for word in own.iter().filter(|columns| !is_one_measure(columns)).flat_map(Columns::words) {
        *uses.entry(word).or_default() += 1;
    }
    let mut named = Vec::new();
    for ((file, _), columns) in parts.iter().zip(&own) {
        let is_shared = |word: &String| uses.get(word.as_str()) > Some(&1);
        let is_ambiguous = columns.words().iter().any(is_shared);
        for column in 0..columns.count() {
            let measure = columns.measure(column);
            let name = match column + 1 == columns.count() {
                true if is_one_measure(columns) => file.clone(),
                false if is_one_measure(columns) => format!("{file}_{}", Columns::SAMPLES),
                _ if is_ambiguous => format!("{file}_{}", measure.name),
                _ => measure.name.to_owned(),
            };
            named.push((name, measure.unit));
        }
    }
    Columns::named(named)
}
