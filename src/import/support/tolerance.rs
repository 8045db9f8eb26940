//! What `--strict` and `--lenient` make of the flaws in a profiler's file.

use std::fmt::Display;
use std::io::BufRead;

use crate::error::{Error, Result};
use crate::import::options::Options;
use crate::io::{Input, Lines, OnHole, Report, Skipped, has_hole};

/// The warnings about one input.
pub struct Tolerance {
    file: String,
    report: Report,
    strict: bool,
    lenient: bool,
    skipped: Skipped,
    /// The number of the latest line from [`Tolerance::next_line`].
    last_line: u64,
    /// The number and the text of the latest line given to [`Tolerance::unfinished`].
    unfinished: Option<(u64, Vec<u8>)>,
}

impl Tolerance {
    pub fn new(input: &Input, options: &Options) -> Self {
        Self {
            file: input.name().to_owned(),
            report: input.report().clone(),
            strict: options.strict,
            lenient: options.lenient,
            skipped: Skipped::default(),
            last_line: 1,
            unfinished: None,
        }
    }

    /// Another tolerance for the same input, which has seen no line.
    pub fn fresh(&self) -> Self {
        Self {
            file: self.file.clone(),
            report: self.report.clone(),
            skipped: Skipped::default(),
            last_line: 1,
            unfinished: None,
            ..*self
        }
    }

    /// The next of `lines` and its number. A line in which zeros have replaced text is damage, and comes back empty.
    #[inline]
    pub fn next_line<'a>(&mut self, lines: &'a mut Lines<impl BufRead>) -> Result<Option<(u64, &'a [u8])>> {
        let Some((number, line)) = lines.next_line()? else { return Ok(None) };
        self.last_line = number;
        if has_hole(line) {
            OnHole::unless_lenient(self.lenient).tell(&self.file, number, &self.report)?;
            return Ok(Some((number, b"")));
        }
        Ok(Some((number, line)))
    }

    /// Passes over a line that is no part of the profile, or fails on it under `--strict`.
    pub fn stray(&mut self, number: u64, line: &[u8], cause: &str) -> Result<()> {
        self.skipped.chatter(self.strict, number, line, cause)
    }

    /// Like [`Tolerance::stray`], for a line that starts like a line of the profile. If no line follows,
    /// [`Tolerance::finish`] reports that the text is cut off.
    pub fn unfinished(&mut self, number: u64, line: &[u8], cause: &str) -> Result<()> {
        self.unfinished = Some((number, line.to_vec()));
        self.stray(number, line, cause)
    }

    /// Fails on a sign that weight is missing, or warns of it under `--lenient`.
    pub fn damage(&self, error: Error) -> Result<()> {
        if !self.lenient {
            return Err(error.hint("--lenient takes what is there"));
        }
        self.report.note(error.in_file(&self.file).brief());
        Ok(())
    }

    /// Like [`Tolerance::damage`], at the latest line.
    pub fn damage_here(&self, error: Error) -> Result<()> {
        self.damage(error.at_line(self.last_line))
    }

    /// Warns, naming the file.
    pub fn note(&self, message: impl Display) {
        self.report.note(format!("{}: {message}", self.file));
    }

    /// Warns of an error that the run outlives, and says what was done about it.
    pub fn note_error(&self, error: Error, outcome: &str) {
        self.report.note(format!("{}; {outcome}", error.in_file(&self.file).brief()));
    }

    /// Must be called at the end of the text. A last line that is unfinished is damage. Warns of the stray lines.
    pub fn finish(&mut self) -> Result<()> {
        if let Some((_, line)) = self.unfinished.take().filter(|&(number, _)| number == self.last_line) {
            self.damage_here(Error::new("the text is cut off in the middle of a line").excerpt(&line))?;
        }
        std::mem::take(&mut self.skipped).show(&self.file, &self.report);
        Ok(())
    }
}
