//! The whole profile as the script reads it: lines of JSON, deflated, in base64. The first line has all but the
//! stacks, and each further one a block of those. `script/model/payload.js` describes each field.

mod contents;
mod names;
mod pack;
mod page_facts;
mod stacks;
mod verdicts;

use self::contents::Contents;
use self::names::NameTable;
use self::stacks::StackColumns;
use super::settings::{Format, Settings};
use super::subject::Subject;
use crate::error::Result;
use crate::io::workers;
use crate::model::Row;

/// The rows of a block. The number is fixed, so that the output is the same for any number of threads.
const BLOCK_ROWS: usize = 1 << 15;

/// Each line is made and packed by one thread.
enum Line<'a> {
    Contents,
    Stacks(&'a [Row]),
}

/// Appends the elements that hold the payload, which suit SVG and HTML alike. `rows` are all of the profile's,
/// in an order of [`super::row_order`].
pub fn push(out: &mut String, subject: &Subject, rows: &[Row], settings: &Settings) -> Result<()> {
    let profile = &subject.profile;
    let is_page = settings.format == Format::Html;
    let table = NameTable::new(profile);
    let chosen = profile.columns().chosen;
    let columns =
        if is_page || subject.is_diff() { 0..profile.columns().count() } else { chosen..chosen + 1 };
    let has_sources = is_page && table.knows_lines();
    let number_of = |frame| if has_sources { table.frame_number(frame) } else { table.name_number(frame) };

    let pack_lines = |lines: &[Line], elements: &mut String| {
        for line in lines {
            match line {
                Line::Contents => pack::push_line(elements, &Contents::of(subject, &table, rows, settings)),
                Line::Stacks(block) => {
                    pack::push_line(elements, &StackColumns::of(profile, block, columns.clone(), number_of))
                }
            }
        }
    };
    let append = |elements: &mut String| {
        out.push_str(&std::mem::take(elements));
        Ok(())
    };
    // The script takes the number of columns from the first block, so an empty profile has one too.
    let blocks = rows.chunks(BLOCK_ROWS).chain(rows.is_empty().then_some(rows));
    let lines = Vec::from_iter([Line::Contents].into_iter().chain(blocks.map(Line::Stacks)));
    workers::map(&lines, 1, settings.pace, || pack_lines, append)
}
