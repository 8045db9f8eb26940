//! Guessing whether text without a header has one weight column or two.

use super::line::{frames, is_skipped, last_word};
use crate::io::lines;
use crate::model::Weight;
use crate::sys::hash::HashSet;

/// How many lines, not counting blank ones and comments, the guess looks at.
const MAX_LINES: usize = 1000;

/// The guess never looks further than this, however long the lines are.
pub const MAX_TEXT: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Guess {
    One,
    Two,
    /// Nine lines in ten look like a diff. Holds the line number of the first that does not.
    Unclear(u64),
}

/// Guesses from the whole lines in `text`. Unless `is_all`, gives `None` where more lines could matter.
pub fn guess(text: &[u8], is_all: bool) -> Option<Guess> {
    let mut lines_seen = 0;
    let mut weighted_lines = Vec::new();
    // The numbers of the lines that end in one weight.
    let mut one_weight = Vec::new();
    let is_over_a_tenth = |part: &[u64], lines: usize| 10 * part.len() > lines;
    // Lines that end in exactly two numbers, each with the word before them. If that word precedes a number in
    // inner frames too, as in `f line 12`, the first number belongs to the name.
    let mut doubtful = Vec::new();
    for (number, line) in (1u64..).zip(lines(text)).filter(|(_, line)| !is_skipped(line)).take(MAX_LINES) {
        lines_seen += 1;
        match closing_numbers(line, 3) {
            (0, _) => continue,
            (1, _) => one_weight.push(number),
            (2, word) => doubtful.push((number, word)),
            _ => {}
        }
        weighted_lines.push(line);
        if is_over_a_tenth(&one_weight, MAX_LINES) {
            return Some(Guess::One);
        }
    }
    if !is_all && lines_seen < MAX_LINES {
        return None;
    }
    if !is_over_a_tenth(&one_weight, weighted_lines.len()) {
        let numbered = words_before_numbers(&weighted_lines);
        one_weight
            .extend(doubtful.iter().filter(|(_, word)| numbered.contains(word)).map(|(number, _)| number));
    }
    Some(match one_weight.iter().copied().min() {
        None if !weighted_lines.is_empty() => Guess::Two,
        Some(line) if !is_over_a_tenth(&one_weight, weighted_lines.len()) => Guess::Unclear(line),
        _ => Guess::One,
    })
}

/// How many numbers end `text`, up to `most`, and the word of the last frame that precedes them.
fn closing_numbers(mut text: &[u8], most: usize) -> (usize, &[u8]) {
    let mut count = 0;
    while count < most
        && let Some((before, _)) = last_word(text).filter(|(_, word)| Weight::parse(word).is_some())
    {
        text = before;
        count += 1;
    }
    let word_start = memchr::memrchr3(b' ', b'\t', b';', text).map_or(0, |at| at + 1);
    (count, &text[word_start..])
}

/// The words that precede a closing number in a frame that is not a leaf, as `line` in `f line 12;g 5`.
fn words_before_numbers<'a>(lines: &[&'a [u8]]) -> HashSet<&'a [u8]> {
    let inner = lines.iter().flat_map(|line| frames(&line[..memchr::memrchr(b';', line).unwrap_or(0)]));
    let numbered = inner.filter(|frame| frame.last().is_some_and(u8::is_ascii_digit));
    numbered
        .map(|frame| closing_numbers(frame, 1))
        .filter(|&(count, word)| count == 1 && !word.is_empty())
        .map(|(_, word)| word)
        .collect()
}
