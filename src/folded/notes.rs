//! What a profile knows beyond its stacks and the names of its columns, as comments under the header.
//!
//! No note ends in a blank and a number, so a program that knows no comments cannot take one for a stack.

use bstr::ByteSlice;

use crate::io::lines;
use crate::model::{Columns, Counted, Run, Weight};
use crate::sys::text;

/// Lines such as `# heap/bytes: period=524288`, `# time/ns: exact` and `# run: wall=1500000000`.
pub fn notes(columns: &Columns, run: &Run) -> String {
    let mut notes = String::new();
    let by_names = Columns::from_words(columns.words());
    for (column, word) in columns.words().iter().enumerate() {
        let measure = columns.measure(column);
        match (measure.counted, measure.period) {
            (Counted::Exact, _) if by_names.measure(column).counted != Counted::Exact => {
                notes += &format!("# {word}: exact\n")
            }
            (Counted::Unknown, Some(period)) => notes += &format!("# {word}: period={period}\n"),
            _ => {}
        }
    }
    for (key, value) in [("status", run.status.filter(|&status| status != 0)), ("wall", run.wall)] {
        notes.extend(value.map(|value| format!("# run: {key}={value}\n")));
    }
    notes
}

/// Takes the [`notes`] from the start of a file, and the period from Austin's.
pub fn read_notes(head: &[u8], columns: &mut Columns) -> Run {
    if let Some(period) = stated_period(head).filter(|_| columns.count() == 1) {
        columns.set_period(0, period);
    }
    let mut run = Run::default();
    let after_header = lines(head).skip_while(|line| line.starts_with(b"#")).skip(1);
    let comments = after_header.map_while(|line| line.trim_ascii_end().strip_prefix(b"# "));
    for (subject, fact) in comments.filter_map(|comment| comment.rsplit_once_str(": ")) {
        let (key, value) = fact.split_once_str("=").unwrap_or((fact, b""));
        let period = value.to_str().ok().and_then(|value| value.parse().ok());
        match (columns.words().iter().position(|word| word.as_bytes() == subject), key, period) {
            (Some(column), b"exact", _) => columns.set_counted(column, Counted::Exact),
            (Some(column), b"period", Some(period)) => columns.set_period(column, period),
            _ if subject == b"run" => {
                run.number_mut(key).into_iter().for_each(|it| *it = text::number(value, 10))
            }
            _ => {}
        }
    }
    run
}

/// The microseconds between samples, from the comments that open Austin's profiles of time.
fn stated_period(head: &[u8]) -> Option<Weight> {
    let value = |key: &[u8]| {
        lines(head).take_while(|line| line.starts_with(b"# ")).find_map(|line| line.strip_prefix(key))
    };
    let is_time = matches!(value(b"# mode: ")?, b"wall" | b"cpu");
    text::number(value(b"# interval: ")?, 10).filter(|_| is_time).map(Weight::from)
}
