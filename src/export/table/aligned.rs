//! Tables as aligned text. They fit the output's width, if it has one.

use std::iter::repeat_n;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{Cell, Column, Table};
use crate::error::Result;
use crate::io::Output;
use crate::sys::text::bytes_within;

const GAP: usize = 2;
/// The bytes that are reserved for a line.
const USUAL_LINE: usize = 160;
/// Spare columns give way until the last one has this much room, or all that it needs.
const ROOM_WANTED: usize = 30;
/// Less than this tells nothing of a name, so the line is left to wrap instead.
const ROOM_AT_LEAST: usize = 8;

struct Placed<'t, 'a, R> {
    column: &'t Column<'a, R>,
    width: usize,
    to_the_right: bool,
}

pub fn write<R>(table: &Table<R>, output: &mut Output) -> Result<()> {
    let Some((last, others)) = table.columns.split_last() else { return Ok(()) };
    let widest = |column: &Column<R>, width: &dyn Fn(Cell) -> usize| {
        table.rows.iter().map(|row| width((column.cell)(row))).fold(text_width(column.title), usize::max)
    };
    let place = |column| Placed {
        column,
        width: widest(column, &|cell| text_width(&cell.shown())),
        to_the_right: table.is_numeric(column),
    };
    let mut placed: Vec<_> = others.iter().map(place).collect();
    let room = output.width().map(|width| {
        let wanted = widest(last, &|cell| cell.indent().len() + cell.shown().width().min(ROOM_WANTED));
        make_room(&mut placed, width, wanted)
    });
    output.put(line(&placed, last, room, |column| Cell::word(column.title)))?;
    table.rows.iter().try_for_each(|row| output.put(line(&placed, last, room, |column| (column.cell)(row))))
}

fn text_width(printable: &str) -> usize {
    if printable.is_ascii() { printable.len() } else { printable.width() }
}

/// Drops spare columns as needed, and returns what is left of `width` for the last column.
fn make_room<R>(placed: &mut Vec<Placed<R>>, width: usize, wanted: usize) -> usize {
    loop {
        let room = width.saturating_sub(placed.iter().map(|placed| placed.width + GAP).sum());
        match placed.iter().rposition(|placed| placed.column.spare) {
            Some(spare) if room < wanted => drop(placed.remove(spare)),
            _ => return room,
        }
    }
}

fn line<'a, R>(
    placed: &[Placed<'_, 'a, R>],
    last: &Column<'a, R>,
    room: Option<usize>,
    cell: impl Fn(&Column<'a, R>) -> Cell<'a>,
) -> String {
    let mut line = String::with_capacity(USUAL_LINE);
    for Placed { column, width, to_the_right } in placed {
        let text = cell(column).shown();
        let padding = width - text_width(&text);
        let before = if *to_the_right { padding } else { 0 };
        line.extend(repeat_n(' ', before));
        line.push_str(&text);
        line.extend(repeat_n(' ', padding - before + GAP));
    }
    let cell = cell(last);
    let indent = cell.indent();
    let text = cell.shown();
    if text.is_empty() {
        return line.trim_end().to_owned() + "\n";
    }
    let room = room.map_or(usize::MAX, |room| room.saturating_sub(indent.len()).max(ROOM_AT_LEAST));
    line + &indent + &shortened(text, room) + "\n"
}

/// The lines of `text`, each broken at blanks to fit `width`. A word that is wider by itself is shortened.
pub fn wrapped(text: &str, width: usize) -> String {
    let mut out = String::new();
    for line in text.split('\n') {
        let mut used = 0;
        for word in line.split(' ').map(|word| shortened(word.to_owned(), width.max(ROOM_AT_LEAST))) {
            if used > 0 {
                let fits = used + 1 + text_width(&word) <= width;
                out.push(if fits { ' ' } else { '\n' });
                used = if fits { used + 1 } else { 0 };
            }
            used += text_width(&word);
            out += &word;
        }
        out.push('\n');
    }
    out
}

/// Cuts the middle out, since both ends of a name tell it from others.
fn shortened(text: String, room: usize) -> String {
    if text.len() <= room || text.width() <= room {
        return text;
    }
    let width = |character: char| character.width().unwrap_or(0);
    let head = bytes_within(text.chars(), room / 2, width);
    let tail = bytes_within(text[head..].chars().rev(), (room - 1) / 2, width);
    format!("{}…{}", &text[..head], &text[text.len() - tail..])
}
