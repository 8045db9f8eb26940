//! Telling the JSON formats apart by the keys of the first object, in whatever order they come.

use bstr::ByteSlice;

use super::documents::opens_json;
use super::reader::Reader;
use super::window::Window;
use crate::error::{Error, Result};
use crate::io::{HEAD, Input, MAX_LINE};

/// How many lines of a captured terminal may come before the JSON.
const MAX_STRAY_LINES: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Perf,
    CpuProfile,
    Speedscope,
    Lines,
    Tree,
    Columns,
    /// JSON that breaks or goes on before any key has told.
    Undecided,
}

impl Shape {
    pub fn title(self) -> &'static str {
        match self {
            Self::Perf => "perf JSON",
            Self::CpuProfile => "cpuprofile JSON",
            Self::Speedscope => "speedscope JSON",
            Self::Lines => "JSON lines input",
            Self::Tree => "JSON tree",
            Self::Columns => "JSON columns input",
            Self::Undecided => "JSON",
        }
    }

    /// `None` for what is not JSON, or is JSON of another kind.
    pub fn of_head(head: &[u8]) -> Option<Self> {
        let start = json_start(head)?;
        let is_first = head[..start].trim_ascii().is_empty();
        match look(head, start) {
            (Ok(shape), _) => shape,
            // Other formats may hold a line that merely starts like JSON.
            (Err(_), is_cut_off) => (is_first || is_cut_off).then_some(Self::Undecided),
        }
    }

    /// Looks as far ahead as it takes. The answer is never `Undecided`.
    pub fn of(input: &mut Input) -> Result<Self> {
        let mut wanted = HEAD;
        loop {
            let head = input.peek(wanted)?;
            let start =
                json_start(head).ok_or_else(|| Error::new("this is not JSON: no line opens an object"))?;
            match look(head, start) {
                (Ok(Some(shape)), _) => return Ok(shape),
                (Err(error), is_cut_off) if !is_cut_off || head.len() < wanted => return Err(error),
                (Err(_), _) if wanted < 2 * MAX_LINE => wanted = (4 * wanted).min(2 * MAX_LINE),
                _ => {
                    return Err(Error::new("this looks like JSON, but of no known profile format")
                        .hint("`stack-collapse --help` lists the formats read"));
                }
            }
        }
    }
}

/// Where the first line starts that opens JSON.
fn json_start(head: &[u8]) -> Option<usize> {
    let mut rest = head;
    for _ in 0..=MAX_STRAY_LINES {
        rest = rest.trim_ascii_start();
        // A frame may start with a bracket or two, but not with a quote after them, nor with many.
        let mut marks = rest.iter().filter(|byte| !byte.is_ascii_whitespace()).take(8);
        let is_json = marks.find(|byte| !b"[{".contains(byte)).is_none_or(|&byte| byte == b'"');
        if is_json && opens_json(rest)? {
            return Some(head.len() - rest.len());
        }
        rest = &rest[rest.find_byte(b'\n')?..];
    }
    None
}

/// The shape of the JSON at `start`, and whether the text ended inside it.
fn look(mut head: &[u8], start: usize) -> (Result<Option<Shape>>, bool) {
    let mut json = Reader::new(Window::new(&mut head, Shape::Undecided.title()));
    let mut arrays = 0;
    let outcome = pass_over(&mut json, start).and_then(|()| first_object(&mut json, &mut arrays));
    // The names of our columns are common words, so it takes two of them and no better sign.
    let outcome = match outcome {
        Ok(None) | Err(_) if arrays >= 2 => Ok(Some(Shape::Columns)),
        Err(_) if arrays == 1 && json.text.is_cut_off() => Ok(Some(Shape::Columns)),
        outcome => outcome,
    };
    (outcome, json.text.is_cut_off())
}

/// Consumes stray lines, so that errors have the right line number.
fn pass_over(json: &mut Reader, mut len: usize) -> Result<()> {
    while len > 0 {
        json.text.demand_more()?;
        len -= json.text.take(len.min(json.text.rest().len())).len();
    }
    Ok(())
}

fn first_object(json: &mut Reader, arrays: &mut usize) -> Result<Option<Shape>> {
    if json.peek()? == b'[' {
        json.array()?;
        if !json.item()? || json.peek()? != b'{' {
            return json.skip().map(|()| None);
        }
    }
    json.object()?;
    while let Some(key) = json.key()?.map(<[u8]>::to_vec) {
        let told = match (&key[..], json.peek()?) {
            (b"linux-perf-json-version", _) | (b"callchain", b'[') => Some(Shape::Perf),
            (b"timeDeltas" | b"timestamps", b'[') => Some(Shape::CpuProfile),
            (b"stack" | b"weights", b'[') | (b"weight", b'0'..=b'9') => Some(Shape::Lines),
            (b"children" | b"c", b'[') => Some(Shape::Tree),
            (b"$schema", b'"') => json.string()?.contains_str("speedscope").then_some(Shape::Speedscope),
            (b"samples", b'[') => first_item_has(json, &["callchain"])?.then_some(Shape::Perf),
            (b"nodes", b'[') => {
                first_item_has(json, &["callFrame", "functionName"])?.then_some(Shape::CpuProfile)
            }
            (b"head", b'{') => has(json, &["children", "functionName"])?.then_some(Shape::CpuProfile),
            (b"profile", b'{') => has(json, &["nodes", "timeDeltas"])?.then_some(Shape::CpuProfile),
            (b"shared", b'{') => has(json, &["frames"])?.then_some(Shape::Speedscope),
            (b"profiles", b'[') => {
                first_item_has(json, &["samples", "weights", "events"])?.then_some(Shape::Speedscope)
            }
            (key, first) => {
                let is_column = matches!(key, b"frames" | b"frame" | b"parent" | b"self" | b"total");
                *arrays += usize::from(is_column && first == b'[');
                json.skip().map(|()| None)?
            }
        };
        if told.is_some() {
            return Ok(told);
        }
    }
    Ok(None)
}

/// Whether the next value is an object with one of these keys. If not, it is consumed.
fn has(json: &mut Reader, keys: &[&str]) -> Result<bool> {
    if json.peek()? != b'{' {
        return json.skip().map(|()| false);
    }
    json.object()?;
    while let Some(key) = json.key()? {
        if keys.iter().any(|wanted| wanted.as_bytes() == key) {
            return Ok(true);
        }
        json.skip()?;
    }
    Ok(false)
}

/// Like [`has`], for the first item of an array.
fn first_item_has(json: &mut Reader, keys: &[&str]) -> Result<bool> {
    json.array()?;
    let mut keys = Some(keys);
    while json.item()? {
        if has(json, keys.take().unwrap_or_default())? {
            return Ok(true);
        }
    }
    Ok(false)
}
