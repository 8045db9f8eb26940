//! Guessing whether text without a header has one weight column or two.

use ahash::AHashSet;

use super::line::{frames, is_skipped, last_word};
use crate::io::lines;
use crate::model::Weight;

const VOTERS: usize = 1000;

/// The guess never looks further than this, however long the lines are.
pub const MAX_TEXT: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Guess {
    One,
    Two,
    /// Nine lines in ten look like a diff. Holds the number of the first that does not.
    Unclear(u64),
}

/// Guesses from the whole lines in `text`. Without `all`, gives `None` where more lines could matter.
pub fn guess(text: &[u8], all: bool) -> Option<Guess> {
    let (mut ones, mut first_one, mut seen) = (0, None, 0);
    // Lines that end in exactly two numbers, with the word before them: that word may explain the first.
    let mut doubtful = Vec::new();
    let mut voters = Vec::new();
    for (number, line) in (1u64..).zip(lines(text)).filter(|(_, line)| !is_skipped(line)).take(VOTERS) {
        seen += 1;
        match closing_numbers(line, 3) {
            (0, _) => continue,
            (1, _) => {
                ones += 1;
                first_one.get_or_insert(number);
            }
            (2, word) => doubtful.push((number, word)),
            _ => {}
        }
        voters.push(line);
        if 10 * ones > VOTERS {
            return Some(Guess::One);
        }
    }
    if !all && seen < VOTERS {
        return None;
    }
    if 10 * ones <= voters.len() {
        let numbered = words_before_numbers(&voters);
        for (number, _) in doubtful.into_iter().filter(|(_, word)| numbered.contains(word)) {
            ones += 1;
            first_one = Some(first_one.map_or(number, |first| first.min(number)));
        }
    }
    Some(match first_one {
        None if !voters.is_empty() => Guess::Two,
        Some(line) if 10 * ones <= voters.len() => Guess::Unclear(line),
        _ => Guess::One,
    })
}

/// How many numbers end `text`, up to `most`, and the word of the last frame that precedes them.
fn closing_numbers(mut text: &[u8], most: usize) -> (usize, &[u8]) {
    let mut count = 0;
    while count < most
        && let Some((before, _)) = last_word(text).filter(|(_, word)| Weight::parse(word).is_some())
    {
        (text, count) = (before, count + 1);
    }
    (count, &text[memchr::memrchr3(b' ', b'\t', b';', text).map_or(0, |at| at + 1)..])
}

/// The words that precede a closing number in a frame that is not a leaf, as `line` in `f line 12;g 5`.
fn words_before_numbers<'a>(lines: &[&'a [u8]]) -> AHashSet<&'a [u8]> {
    let inner = lines.iter().flat_map(|line| frames(&line[..memchr::memrchr(b';', line).unwrap_or(0)]));
    let numbered = inner.filter(|frame| frame.last().is_some_and(u8::is_ascii_digit));
    numbered
        .map(|frame| closing_numbers(frame, 1))
        .filter(|&(n, word)| n == 1 && !word.is_empty())
        .map(|(_, word)| word)
        .collect()
}
