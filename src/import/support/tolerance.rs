//! What `--strict` and `--lenient` make of the flaws in a profiler's text.

use std::fmt::Display;

use crate::error::{Error, Result};
use crate::import::options::Options;
use crate::io::{Input, Report, Skipped};

/// The warnings about one input.
pub struct Tolerance {
    file: String,
    report: Report,
    strict: bool,
    lenient: bool,
    skipped: Skipped,
}

impl Tolerance {
    pub fn new(input: &Input, options: &Options) -> Self {
        Self {
            file: input.name().to_owned(),
            report: input.report().clone(),
            strict: options.strict,
            lenient: options.lenient,
            skipped: Skipped::default(),
        }
    }

    /// Passes over a line that is no part of the profile, or fails on it under `--strict`.
    pub fn stray(&mut self, number: u64, line: &[u8], cause: &str) -> Result<()> {
        self.skipped.chatter(self.strict, number, line, cause)
    }

    /// Fails on a sign that weight is missing, or warns of it under `--lenient`.
    pub fn damage(&self, error: Error) -> Result<()> {
        if !self.lenient {
            return Err(error.hint("--lenient takes what is there"));
        }
        self.report.note(error.in_file(&self.file).brief());
        Ok(())
    }

    /// Warns, naming the file.
    pub fn note(&self, message: impl Display) {
        self.report.note(format!("{}: {message}", self.file));
    }

    /// Warns of the stray lines so far.
    pub fn show_strays(&mut self) {
        std::mem::take(&mut self.skipped).show(&self.file, &self.report);
    }
}
