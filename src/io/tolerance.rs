//! The one place that decides what becomes of a flaw in an input.
//!
//! | Flaw | `--strict` | Default | `--lenient` |
//! |---|---|---|---|
//! | [`Tolerance::stray`]: text that is no part of the profile | error | skipped | skipped |
//! | [`Tolerance::malformed`]: a record that cannot be read | error | error | skipped |
//! | [`Tolerance::damage`]: a sign that weight is missing | error | error | warning |

use std::fmt::Display;
use std::io::BufRead;

use super::input::Input;
use super::lines::{Lines, has_hole};
use super::report::Report;
use crate::error::{Error, Result};
use crate::sys::text;

/// How many skipped lines are shown in full. The rest are only counted.
const SHOWN: usize = 3;

/// The flaws of one input, or of one block of it.
#[derive(Default)]
pub struct Tolerance {
    file: String,
    report: Report,
    strict: bool,
    lenient: bool,
    first_skipped: Vec<Error>,
    skipped: u64,
    /// The number of the latest line from [`Tolerance::next_line`], and of the latest that was not empty.
    line: u64,
    line_of_text: u64,
    /// The number, text and fault of an unfinished line, until it is known whether more text follows.
    unfinished: Option<(u64, Vec<u8>, &'static str)>,
}

impl Tolerance {
    pub fn new(input: &Input, strict: bool, lenient: bool) -> Self {
        let file = input.name().to_owned();
        Self { file, report: input.report().clone(), strict, lenient, ..Self::default() }
    }

    /// Another tolerance for the same input, which has seen no line.
    pub fn fresh(&self) -> Self {
        let Self { strict, lenient, .. } = *self;
        Self { file: self.file.clone(), report: self.report.clone(), strict, lenient, ..Self::default() }
    }

    /// The next of `lines` and its number. A line in which zeros have replaced text is damage, and comes back empty.
    #[inline]
    pub fn next_line<'a>(&mut self, lines: &'a mut Lines<impl BufRead>) -> Result<Option<(u64, &'a [u8])>> {
        let Some((number, line)) = lines.next_line()? else {
            // No text follows a line that is found unfinished only now.
            self.line_of_text = 0;
            return Ok(None);
        };
        self.line = number;
        if has_hole(line) {
            return self.damage_here(hole()).map(|()| Some((number, &[][..])));
        }
        if !line.is_empty() {
            self.line_of_text = number;
            if let Some((number, line, cause)) = self.unfinished.take() {
                self.stray(number, &line, cause)?;
            }
        }
        Ok(Some((number, line)))
    }

    /// Passes over a line that is no part of the profile, or fails on it under `--strict`. A zero byte always
    /// fails, since what follows it would be misread.
    pub fn stray(&mut self, number: u64, line: &[u8], cause: &'static str) -> Result<()> {
        let error = |cause| Error::new(cause).excerpt(line).at_line(number);
        if line.contains(&0) {
            let error = error("the text turns into UTF-16 or binary data here");
            return Err(error.hint("name the parts as files of their own"));
        }
        self.skip(!self.strict, || error(cause))
    }

    /// Takes a line that starts like one of the profile, and lacks its end. It is stray if more text follows, and
    /// otherwise damage: the text is cut off.
    pub fn unfinished(&mut self, number: u64, line: &[u8], cause: &'static str) -> Result<()> {
        if number < self.line_of_text {
            return self.stray(number, line, cause);
        }
        self.unfinished = Some((number, line.to_vec(), cause));
        Ok(())
    }

    /// Fails on a record that cannot be read, or passes over it under `--lenient`. The error names its line.
    pub fn malformed(&mut self, error: Error) -> Result<()> {
        self.skip(self.lenient, || error)
    }

    /// Counts a line, if that is allowed. `error` is called only for the few that will be shown.
    fn skip(&mut self, is_allowed: bool, error: impl FnOnce() -> Error) -> Result<()> {
        if !is_allowed {
            return Err(error());
        }
        self.skipped += 1;
        self.first_skipped.extend((self.first_skipped.len() < SHOWN).then(error));
        Ok(())
    }

    /// Like [`Tolerance::stray`], for a part of a binary file. `outcome` says what is done about it.
    pub fn stray_part(&self, error: Error, outcome: &str) -> Result<()> {
        if self.strict {
            return Err(error);
        }
        self.report.note(format!("{}; {outcome}", error.in_file(&self.file).brief()));
        Ok(())
    }

    /// Fails on a sign that weight is missing, or warns of it under `--lenient`.
    pub fn damage(&self, error: Error) -> Result<()> {
        if !self.lenient {
            return Err(error.hint("--lenient takes what is there"));
        }
        self.warn(error);
        Ok(())
    }

    /// Like [`Tolerance::damage`], at the latest line.
    pub fn damage_here(&self, error: Error) -> Result<()> {
        self.damage(error.at_line(self.line()))
    }

    /// The number of the latest line.
    pub fn line(&self) -> u64 {
        self.line.max(1)
    }

    /// Warns, naming the file.
    pub fn note(&self, message: impl Display) {
        self.warn(Error::new(message));
    }

    /// Like [`Tolerance::note`], for a message with a line.
    pub fn warn(&self, error: Error) {
        self.report.note(error.in_file(&self.file).brief());
    }

    /// Takes over the skipped lines of a block that follows `lines_before` other lines.
    pub(super) fn absorb(&mut self, block: Self, lines_before: u64) {
        self.skipped += block.skipped;
        self.first_skipped
            .extend(block.first_skipped.into_iter().map(|error| error.after_lines(lines_before)));
        self.first_skipped.truncate(SHOWN);
    }

    /// Must be called at the end of the text. Warns of the first few skipped lines, and gives their count.
    pub fn finish(&mut self) -> Result<()> {
        if let Some((number, line, _)) = self.unfinished.take() {
            self.damage(
                Error::new("the text is cut off in the middle of a line").excerpt(&line).at_line(number),
            )?;
        }
        std::mem::take(&mut self.first_skipped).into_iter().for_each(|error| self.warn(error));
        if let count @ 1.. = std::mem::take(&mut self.skipped) {
            self.note(format!("skipped {}", text::count(count, "line")));
        }
        Ok(())
    }
}

/// The error for a line that [`has_hole`].
pub(super) fn hole() -> Error {
    Error::new("the text is damaged: part of it is overwritten with zero bytes")
}
