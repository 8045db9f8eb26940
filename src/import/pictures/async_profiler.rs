//! The page of async-profiler, whose script draws each box with a call on a line of its own.
//!
//! | Version | Call | Box |
//! |---|---|---|
//! | 2 | `f(level,left,width,type,'name')` | |
//! | 3 and later | `f(key,level,shift,width)` | `shift` to the right of the left edge of the box before |
//! | | `u(key,width)` | on the box before, at its left edge |
//! | | `n(key,width)` | next to the box before |
//!
//! A missing width is that of the box before, and more numbers may follow. A key is eight times the name's index in
//! the list `cpool`, plus the type. The first character of a name in that list, less 32, is the length of the start
//! that it shares with the name before.

use bstr::ByteSlice;

use super::boxes::{DrawnFrame, FlameBox, Picture};
use crate::error::{Error, Result};
use crate::import::Options;
use crate::import::support::{ENTRY, ExpansionLimit};
use crate::io::{Input, lines};
use crate::model::{FrameKind, SampleSink, Weight};
use crate::sys::text;

/// `title` is what messages call the format.
pub fn read(
    mut input: Input,
    title: &'static str,
    options: &Options,
    sink: &mut dyn SampleSink,
) -> Result<()> {
    let tolerance = options.tolerance(&input);
    let document = input.read_whole(title)?;
    let mut limit = ExpansionLimit::for_size(title, document.len());
    let mut script = Script::default();
    for (number, line) in (1..).zip(lines(&document)) {
        let line = line.trim_ascii_start();
        let damaged = || Error::new("this line of the flame graph is damaged").excerpt(line).at_line(number);
        if line.contains(&0) {
            return Err(damaged());
        }
        if script.take(line).ok_or_else(damaged)? {
            limit.spend(ENTRY)?;
        } else if line.contains_str("</script>") && !script.picture.boxes.is_empty() {
            std::mem::take(&mut script).picture.report(&tolerance, &mut limit, sink)?;
        }
    }
    if script.picture.boxes.is_empty() && script.pool.is_empty() {
        Ok(())
    } else {
        Err(Error::new("this flame graph is cut off"))
    }
}

#[derive(Default)]
struct Script {
    picture: Picture,
    /// The names of `cpool`.
    pool: Vec<u32>,
    is_in_pool: bool,
}

impl Script {
    /// Whether the line is a name or a box. `None` if it is a damaged one.
    fn take(&mut self, line: &[u8]) -> Option<bool> {
        // The difference of a box comes before its call.
        let line = match line.strip_prefix(b"d=") {
            Some(rest) => {
                self.picture.is_differential = true;
                rest.split_once_str(";").map_or(&[][..], |(_, call)| call)
            }
            None => line,
        };
        match line {
            [b'\'', ..] if self.is_in_pool => self.take_name(line)?,
            [function @ (b'f' | b'u' | b'n'), b'(', arguments @ ..]
                if arguments.first().is_none_or(u8::is_ascii_digit) =>
            {
                let drawn = if self.pool.is_empty() {
                    self.named_box(arguments)
                } else {
                    self.keyed_box(*function, arguments)
                };
                self.picture.boxes.push(drawn?);
            }
            _ => {
                self.is_in_pool = line.ends_with(b"cpool = [") || self.is_in_pool && line.is_empty();
                // From version 4 on, this is also set for a graph that merely hangs from the top.
                self.picture.seems_reversed |=
                    matches!(line, b"let reverse = true;" | b"var reverse = true;" | b"let inverted = true;");
                return Some(false);
            }
        }
        Some(true)
    }

    fn take_name(&mut self, line: &[u8]) -> Option<()> {
        let (mut name, _) = split_string(line)?;
        if let Some(&previous) = self.pool.last() {
            let shared = usize::from(name.first()?.checked_sub(b' ')?);
            name.splice(..1, self.picture.names.get(previous).get(..shared)?.iter().copied());
        }
        self.pool.push(self.picture.names.intern(&name));
        Some(())
    }

    /// The types of version 2 changed their numbers between its releases, so they are not read.
    fn named_box(&mut self, arguments: &[u8]) -> Option<FlameBox> {
        let (figures, string) = arguments.split_at(arguments.find_byte(b'\'')?);
        let mut figures = figures.split_str(",").map(|figure| text::number(figure, 10));
        let (level, left, width) = (figures.next()??, figures.next()??, figures.next()??);
        let (name, _) = split_string(string).filter(|(_, rest)| rest.contains(&b')'))?;
        let frame = DrawnFrame { name: self.picture.names.intern(&name), ..DrawnFrame::default() };
        flame_box(level.try_into().ok()?, left.into(), width.into(), frame)
    }

    fn keyed_box(&self, function: u8, arguments: &[u8]) -> Option<FlameBox> {
        let previous = self.picture.boxes.last().copied().unwrap_or_default();
        let mut figures = arguments
            .split_once_str(")")?
            .0
            .split_str(",")
            .map(|figure| figure.to_str().ok()?.parse::<i64>().ok());
        let key = usize::try_from(figures.next()??).ok()?;
        let (level, left) = match function {
            b'u' => (previous.level + 1, previous.left),
            b'n' => (previous.level, previous.right),
            _ => (
                u32::try_from(figures.next()??).ok()? as usize,
                previous.left + Weight::signed(figures.next()??),
            ),
        };
        let width = match figures.next() {
            None | Some(Some(0)) => previous.weight,
            Some(width) => u64::try_from(width?).ok()?.into(),
        };
        let kind = match key % 8 {
            0 => FrameKind::Interpreted,
            1 | 2 | 6 => FrameKind::Jit,
            5 => FrameKind::Kernel,
            _ => FrameKind::Unknown,
        };
        flame_box(
            level,
            left,
            width,
            DrawnFrame { name: *self.pool.get(key / 8)?, kind, inlined: key % 8 == 2 },
        )
    }
}

fn flame_box(level: usize, left: Weight, width: Weight, frame: DrawnFrame) -> Option<FlameBox> {
    Some(FlameBox { level, left, right: left.try_add(width).ok()?, weight: width, frame })
}

/// The value of the string in single quotes that `text` opens with, and what follows it. Early versions escape only
/// quotes, so any other backslash stays.
fn split_string(text: &[u8]) -> Option<(Vec<u8>, &[u8])> {
    let mut rest = text.strip_prefix(b"'")?;
    let mut value = Vec::new();
    loop {
        rest = match rest {
            [b'\'', after @ ..] => return Some((value, after)),
            [b'\\', byte @ (b'\\' | b'\''), after @ ..] | [byte, after @ ..] => {
                value.push(*byte);
                after
            }
            [] => return None,
        };
    }
}
