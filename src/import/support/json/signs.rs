//! Telling JSON formats apart by the keys of the first object, in whatever order they come.

use bstr::ByteSlice;

use super::documents::opens_json;
use crate::error::Result;
use crate::io::{HEAD, Input, MAX_LINE};
use crate::wire::json::JsonReader;

/// How many lines of a captured terminal may come before the JSON.
const MAX_STRAY_LINES: usize = 100;
/// How far ahead a sign is looked for.
const MAX_LOOK_AHEAD: usize = 2 * MAX_LINE;

/// A key that tells a format.
///
/// Its path is the keys that lead to it from the first object, joined by dots. An array on the way stands for its
/// first item, so `samples.callchain` is in `{"samples":[{"callchain":[]}]}`.
#[derive(Clone, Copy)]
pub struct Sign {
    path: &'static str,
    /// The bracket that the value must open with.
    bracket: Option<u8>,
    is_weak: bool,
}

impl Sign {
    /// The key with any value.
    pub const fn key(path: &'static str) -> Self {
        Self { path, bracket: None, is_weak: false }
    }

    /// The key with an array as its value.
    pub const fn array(path: &'static str) -> Self {
        Self { bracket: Some(b'['), ..Self::key(path) }
    }

    /// For a key that is a common word. Weak signs tell a format only if two of them are found, and no strong sign.
    pub const fn weak(self) -> Self {
        Self { is_weak: true, ..self }
    }
}

/// Which of `formats` the input is in, each given by its signs. It looks as far ahead as it takes, and consumes
/// nothing. `None` is for what is not JSON, or is JSON of another kind. JSON that breaks before any sign is an error.
pub fn tell_by_signs<T: Copy>(
    input: &mut Input,
    formats: impl Iterator<Item = (T, &'static [Sign])>,
) -> Result<Option<T>> {
    let head = input.peek(HEAD)?;
    let Some(start) = json_start(head) else { return Ok(None) };
    let is_first = head[..start].trim_ascii().is_empty();
    let formats: Vec<_> = formats.collect();
    let of_format = |format: usize| formats[format].1.iter().map(move |&sign| SoughtSign { format, sign });
    let candidates: Vec<SoughtSign> = (0..formats.len()).flat_map(of_format).collect();
    let mut wanted = HEAD;
    loop {
        let mut head = input.peek(wanted)?;
        let is_all = head.len() < wanted;
        let mut search =
            SignSearch { json: JsonReader::new(&mut head, "JSON"), weak_signs: vec![0; formats.len()] };
        let outcome = search.first_object(start, &candidates);
        let by_weak_signs = search.weak_signs.iter().position(|&count| count >= 2);
        let is_cut_off = search.json.text.is_cut_off();
        match (outcome, by_weak_signs) {
            (Ok(Some(format)), _) | (_, Some(format)) => return Ok(Some(formats[format].0)),
            (Err(_), None) if is_cut_off && !is_all && wanted < MAX_LOOK_AHEAD => {
                wanted = (4 * wanted).min(MAX_LOOK_AHEAD);
            }
            (Err(error), None) if is_cut_off && is_all => return Err(error),
            // Other formats may hold a later line that merely starts like JSON.
            (Err(error), None) if !is_cut_off && is_first => return Err(error),
            _ => return Ok(None),
        }
    }
}

/// Where the first line starts that opens JSON.
fn json_start(head: &[u8]) -> Option<usize> {
    let mut rest = head;
    for _ in 0..=MAX_STRAY_LINES {
        rest = rest.trim_ascii_start();
        // A folded stack may start with brackets too. In JSON a quote follows them, or there are eight or more.
        let mut marks = rest.iter().filter(|byte| !byte.is_ascii_whitespace()).take(8);
        let is_json = marks.find(|byte| !b"[{".contains(byte)).is_none_or(|&byte| byte == b'"');
        if is_json && opens_json(rest)? {
            return Some(head.len() - rest.len());
        }
        rest = &rest[rest.find_byte(b'\n')?..];
    }
    None
}

/// A sign, with only the part of its path that is still to be found.
#[derive(Clone, Copy)]
struct SoughtSign {
    /// Its format's place among those that are asked.
    format: usize,
    sign: Sign,
}

impl SoughtSign {
    /// The candidate with `key` taken off the front of its path; `None` if the path starts with another key.
    fn inside(mut self, key: &[u8]) -> Option<Self> {
        let path = self.sign.path;
        self.sign.path = match path.as_bytes().strip_prefix(key)? {
            [] => "",
            [b'.', ..] => &path[key.len() + 1..],
            _ => return None,
        };
        Some(self)
    }
}

/// One pass over the text. Its methods return the format of the first sign that is not weak.
struct SignSearch<'a> {
    json: JsonReader<'a>,
    /// By format, how many have been found.
    weak_signs: Vec<usize>,
}

impl SignSearch<'_> {
    /// Searches the object at `start`, or the first one of the array there.
    fn first_object(&mut self, start: usize, candidates: &[SoughtSign]) -> Result<Option<usize>> {
        let json = &mut self.json;
        // Reading the stray lines, rather than cutting them off, gives errors the right line number.
        while json.text.offset() < start as u64 {
            json.text.demand_more()?;
            json.text.skip(json.text.rest().len().min(start - json.text.offset() as usize));
        }
        if json.peek()? == b'[' {
            json.array()?;
            // Some writers open with an empty object, so that they can put a comma before every other.
            while self.json.item()? {
                if !self.json.text.rest().trim_ascii_start().starts_with(b"{}") {
                    return self.object(candidates);
                }
                self.json.skip()?;
            }
            return Ok(None);
        }
        self.object(candidates)
    }

    /// Searches the next value if it is an object, and passes over any other. It recurses once for each key of a path.
    fn object(&mut self, candidates: &[SoughtSign]) -> Result<Option<usize>> {
        if candidates.is_empty() || self.json.peek()? != b'{' {
            return self.json.skip().map(|()| None);
        }
        self.json.object()?;
        while let Some(key) = self.json.key()? {
            let mut inner: Vec<SoughtSign> =
                candidates.iter().filter_map(|candidate| candidate.inside(key)).collect();
            let first_byte = self.json.peek()?;
            for found in inner.extract_if(.., |candidate| candidate.sign.path.is_empty()) {
                match found.sign {
                    Sign { bracket: Some(bracket), .. } if bracket != first_byte => {}
                    Sign { is_weak: true, .. } => self.weak_signs[found.format] += 1,
                    _ => return Ok(Some(found.format)),
                }
            }
            let told = if first_byte == b'[' { self.array(&inner)? } else { self.object(&inner)? };
            if told.is_some() {
                return Ok(told);
            }
        }
        Ok(None)
    }

    fn array(&mut self, mut candidates: &[SoughtSign]) -> Result<Option<usize>> {
        self.json.array()?;
        while self.json.item()? {
            if let Some(format) = self.object(std::mem::take(&mut candidates))? {
                return Ok(Some(format));
            }
        }
        Ok(None)
    }
}
