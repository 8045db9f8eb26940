//! A profile in memory as folded text.

use std::io::Write;

use super::line::push_weights;
use super::writer::Writer;
use crate::error::Result;
use crate::io::{Pace, workers};
use crate::model::{Profile, Row};

/// Appends a row's frames, joined by `;`.
#[inline]
pub fn push_stack(profile: &Profile, row: Row, out: &mut Vec<u8>) {
    let frames = profile.stacks.frames(row);
    for &frame in frames {
        profile.catalog.push_name(frame, out);
        out.push(b';');
    }
    out.truncate(out.len() - usize::from(!frames.is_empty()));
}

/// Like [`push_stack`], with one more frame at the root.
#[inline]
pub fn push_stack_under(root: &[u8], profile: &Profile, row: Row, out: &mut Vec<u8>) {
    out.extend_from_slice(root);
    if !profile.stacks.frames(row).is_empty() {
        out.push(b';');
        push_stack(profile, row, out);
    }
}

/// Brings rows that lie far apart into the cache, with the names of their leaves. Within a step no load waits for
/// another, so the processor fetches many at once.
pub fn warm_stacks(profile: &Profile, rows: &[Row]) {
    let stacks = Vec::from_iter(rows.iter().map(|&row| profile.stacks.frames(row)));
    let leaves = Vec::from_iter(stacks.into_iter().filter_map(|stack| stack.last().copied()));
    let names = Vec::from_iter(leaves.into_iter().map(|leaf| profile.catalog.name(leaf)));
    let ends = |name: &[u8]| name.first().zip(name.last()).map_or(0, |(first, last)| first ^ last);
    std::hint::black_box(names.into_iter().fold(0, |all, name| all ^ ends(name)));
}

/// Writes the given rows, making their text on all cores.
pub fn write_rows<W: Write + Send>(
    profile: &Profile,
    rows: &[Row],
    writer: &mut Writer<W>,
    pace: Pace,
) -> Result<()> {
    let format = |rows: &[Row], text: &mut Vec<u8>| {
        profile.stacks.warm(rows);
        for &row in rows {
            let start = text.len();
            push_stack(profile, row, text);
            push_weights(text, start, profile.stacks.weights(row));
        }
    };
    let write = |text: &mut Vec<u8>| writer.put_lines(profile.columns(), text, false).map(|()| text.clear());
    workers::map(rows, pace.block_size / usual_line_length(profile, rows), pace, || format, write)
}

/// An estimate from a few dozen rows, which is never 0.
fn usual_line_length(profile: &Profile, rows: &[Row]) -> usize {
    const WEIGHT_LENGTH: usize = 16;
    let some_rows = rows.iter().step_by(rows.len() / 64 + 1);
    let frames = some_rows.clone().flat_map(|&row| profile.stacks.frames(row));
    let length: usize = frames.map(|&frame| profile.catalog.name(frame).len() + 1).sum();
    length / some_rows.len().max(1) + WEIGHT_LENGTH
}
