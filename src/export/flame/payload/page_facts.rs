//! The part of the payload's first line that only the page needs: verdicts, source and the command.

use super::frames::NameTable;
use super::json::{Array, Json, by_number, object};
use super::verdicts;
use crate::export::flame::source::Excerpt;
use crate::export::flame::subject::Subject;
use crate::model::Interner;
use crate::sys::text::printable;

pub fn of(subject: &Subject, table: &NameTable) -> Json {
    let measures = if subject.is_diff() { subject.profile().columns().count() / 2 } else { 0 };
    object! {
        "comparisons" => Array((0..measures).map(|measure| verdicts::of(subject, measure, table))),
        "reading" => subject.reading.as_ref().map(|words| Array(words.iter().map(String::as_str))),
        "during" => subject.during.map(|range| object! { "from" => range.start, "to" => range.end }),
        "source" => source(subject, table),
    }
}

/// By the number of the file.
fn source(subject: &Subject, table: &NameTable) -> Json {
    let files = if subject.source.is_empty() { Interner::default() } else { table.files() };
    by_number((0..).zip(files.iter()).filter_map(|(at, file)| Some((at, excerpt(subject.source.get(file)?)))))
}

fn excerpt(Excerpt { origin, lines }: &Excerpt) -> Json {
    object! {
        "remark" => origin.remark(),
        "lines" => by_number(lines.iter().map(|(line, text)| (*line, printable(text)))),
    }
}
