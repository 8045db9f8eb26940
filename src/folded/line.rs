//! One line of folded text: reading it, and writing it so that it reads back the same.

use std::borrow::Cow;

use memchr::{memchr, memchr3, memchr3_iter};

use crate::error::{Error, Result};
use crate::model::Weight;
use crate::sys::simd;
use crate::sys::text::{self, is_blank};

/// The frame that has no symbol.
pub const UNKNOWN: &[u8] = b"[unknown]";
/// The function that has no name.
pub const ANONYMOUS: &[u8] = b"(anonymous)";

/// A stack and its weights, borrowed from the reader.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    pub(crate) stack: &'a [u8],
    pub(crate) weights: &'a [Weight],
}

impl<'a> Record<'a> {
    /// The frames joined by `;`, root first.
    pub fn stack(&self) -> &'a [u8] {
        self.stack
    }

    /// The frames, root first. The empty stack has none.
    pub fn frames(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        frames(self.stack)
    }

    /// One weight for each column of the file.
    pub fn weights(&self) -> &'a [Weight] {
        self.weights
    }

    /// The weight in the last column, which is the default one.
    pub fn weight(&self) -> Weight {
        self.weights.last().copied().unwrap_or_default()
    }
}

/// The frames of a joined stack, root first.
#[inline]
pub fn frames(stack: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    let mut rest = (!stack.is_empty()).then_some(stack);
    std::iter::from_fn(move || {
        let text = rest?;
        let end = memchr(b';', text);
        rest = end.map(|at| &text[at + 1..]);
        Some(&text[..end.unwrap_or(text.len())])
    })
}

/// Whether a line is blank or a comment. Like all lines here, it comes without trailing blanks.
#[inline]
pub fn is_skipped(line: &[u8]) -> bool {
    matches!(line, [] | [b'#'] | [b'#', b' ', ..])
}

/// Whether a line ends in a weight.
pub fn is_record(line: &[u8]) -> bool {
    last_word(line).is_some_and(|(_, word)| Weight::parse(word).is_some())
}

/// Whether a line ends in a weight, or in what a program meant for one, such as `1,5` or `NaN`.
pub fn is_meant_as_record(line: &[u8]) -> bool {
    is_record(line) || last_word(line).is_some_and(|(_, word)| has_comma(word) || is_not_finite(word))
}

fn without_sign(word: &[u8]) -> &[u8] {
    word.strip_prefix(b"-").or(word.strip_prefix(b"+")).unwrap_or(word)
}

/// Whether a word is a number with a comma in it.
fn has_comma(word: &[u8]) -> bool {
    word.contains(&b',') && without_sign(word).split(|byte| matches!(byte, b',' | b'.')).all(text::is_digits)
}

fn is_not_finite(word: &[u8]) -> bool {
    ["nan", "inf", "infinity"].iter().any(|name| without_sign(word).eq_ignore_ascii_case(name.as_bytes()))
}

/// Splits `text` at its last run of blanks, into what precedes the run and the word that follows it.
#[inline]
pub(super) fn last_word(text: &[u8]) -> Option<(&[u8], &[u8])> {
    // No weight is this long, and the bound keeps a line without blanks from being searched whole.
    const LONGEST: usize = 400;
    let from_end = text.iter().rev().take(LONGEST).position(|&byte| is_blank(byte))?;
    let (before, word) = text.split_at(text.len() - from_end);
    let kept = before.iter().rposition(|&byte| !is_blank(byte)).map_or(0, |at| at + 1);
    Some((&before[..kept], word))
}

/// What precedes a closing integer, and its value. This is the fast path for the usual weight, one space
/// and up to 18 digits; anything else gives `None`, and is left to [`last_word`].
#[inline(always)]
fn last_integer(text: &[u8]) -> Option<(&[u8], u64)> {
    const PLACES: [u64; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
    let mut rest = text;
    let mut value = 0;
    // What the next digit to the left counts for.
    let mut place = 1u64;
    if let Some(&word) = text.last_chunk() {
        let (digits, closing) = simd::closing_digits(word);
        rest = &text[..text.len() - digits];
        value = closing;
        place = PLACES[digits];
    }
    while let [before @ .., digit @ b'0'..=b'9'] = rest
        && place < 10u64.pow(18)
    {
        rest = before;
        value += place * u64::from(digit - b'0');
        place *= 10;
    }
    let before = rest.strip_suffix(b" ").filter(|before| !before.last().copied().is_some_and(is_blank))?;
    (place > 1).then_some((before, value))
}

/// Reads the line's closing numbers into `weights`, and returns its stack.
#[inline(always)]
pub(super) fn parse<'a>(line: &'a [u8], weights: &mut [Weight]) -> Result<&'a [u8]> {
    let columns = weights.len();
    let mut rest = line;
    for (found, weight) in weights.iter_mut().rev().enumerate() {
        if let Some((before, whole)) = last_integer(rest) {
            *weight = whole.into();
            rest = before;
            continue;
        }
        let split = last_word(rest);
        match split.and_then(|(before, word)| Some((before, Weight::parse(word)?))) {
            Some((before, parsed)) => {
                *weight = parsed.map_err(|error| error.excerpt(line))?;
                rest = before;
            }
            None => return Err(not_a_weight(split.unwrap_or_default().1, found, columns).excerpt(line)),
        }
    }
    Ok(rest.strip_suffix(b";").unwrap_or(rest))
}

/// Says why `word` is no weight, on a line that has `found` weights after it.
#[cold]
fn not_a_weight(word: &[u8], found: usize, columns: usize) -> Error {
    if has_comma(word) {
        Error::new("the weight has a comma in it")
            .hint("write a decimal point and no thousands separator, as under LC_ALL=C")
    } else if is_not_finite(word) {
        Error::new(format!("the weight is {}, not a finite number", text::printable(word)))
    } else if found == 0 {
        Error::new("no weight at the end of the line")
            .hint("--lenient skips such lines; --columns 0 counts each line as 1")
    } else {
        Error::new(format!(
            "the line has {}, but the file has {columns} columns",
            text::count(found as u64, "weight")
        ))
        .hint("give the number of weight columns with --columns N")
    }
}

/// Whether a name holds what would end its frame or its line.
pub fn breaks_line(name: &[u8]) -> bool {
    memchr::memchr2(b';', b'\n', name).is_some()
}

/// A name as a frame, changed as by [`push_name`]. It is copied only if it must change.
pub fn fit_name(name: &[u8]) -> Cow<'_, [u8]> {
    let is_trimmed = !name.is_empty() && name.trim_ascii().len() == name.len();
    if is_trimmed && memchr3(b';', b'\n', b'\r', name).is_none() {
        return name.into();
    }
    let mut fit = Vec::with_capacity(name.len());
    push_name(&mut fit, name);
    fit.into()
}

/// Appends a name as a frame: `;` becomes `:`, a line break a space, and an empty name `[unknown]`.
pub fn push_name(out: &mut Vec<u8>, name: &[u8]) {
    let name = Some(name.trim_ascii()).filter(|name| !name.is_empty()).unwrap_or(UNKNOWN);
    let start = out.len();
    out.extend_from_slice(name);
    for at in memchr3_iter(b';', b'\n', b'\r', name) {
        out[start + at] = if name[at] == b';' { b':' } else { b' ' };
    }
}

/// Appends a whole line.
#[inline]
pub fn push_line(out: &mut Vec<u8>, stack: &[u8], weights: &[Weight]) {
    let start = out.len();
    out.extend_from_slice(stack);
    push_weights(out, start, weights);
}

/// Ends the line whose stack is `out[start..]`.
#[inline]
pub fn push_weights(out: &mut Vec<u8>, start: usize, weights: &[Weight]) {
    end_stack(out, start);
    for weight in weights {
        out.push(b' ');
        weight.push_to(out);
    }
    out.push(b'\n');
}

/// Like [`push_weights`] for `width` columns, which are 0 but for the `cells`. Those are in the order of their columns.
pub fn push_sparse_weights(out: &mut Vec<u8>, start: usize, width: usize, cells: &[(usize, Weight)]) {
    let push_zeros = |out: &mut Vec<u8>, count| out.extend(std::iter::repeat_n(*b" 0", count).flatten());
    end_stack(out, start);
    let mut written = 0;
    for &(column, weight) in cells {
        push_zeros(out, column - written);
        out.push(b' ');
        weight.push_to(out);
        written = column + 1;
    }
    push_zeros(out, width - written);
    out.push(b'\n');
}

#[inline]
fn end_stack(out: &mut Vec<u8>, start: usize) {
    // A reader drops blanks and one `;` before the weight, so a stack that ends in those gets a spare `;`.
    // It also takes a line that opens with `# ` for a comment, so no stack may.
    if matches!(&out[start..], [.., b' ' | b'\t' | b';'] | [b'#']) {
        out.push(b';');
    }
    if let [b'#', space @ b' ', ..] = &mut out[start..] {
        *space = b'_';
    }
}
