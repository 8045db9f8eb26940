//! The tally of lines that a reader passed over.

use super::report::Report;
use crate::error::{Error, Result};
use crate::sys::text;

/// The lines of one file that were passed over: the first few in full, the rest as a count.
#[derive(Default)]
pub struct Skipped {
    first: Vec<BadLine>,
    count: u64,
    /// A line that no leniency can pass over, since what follows it would be misread.
    fatal: Option<BadLine>,
}

struct BadLine {
    line: u64,
    why: Error,
}

impl BadLine {
    fn into_error(self) -> Error {
        self.why.at_line(self.line)
    }
}

impl Skipped {
    const SHOWN: usize = 3;

    /// Counts a line. `why` is called only for the few that will be shown.
    pub fn push(&mut self, line: u64, why: impl FnOnce() -> Error) {
        self.count += 1;
        if self.first.len() < Self::SHOWN {
            self.first.push(BadLine { line, why: why() });
        }
    }

    /// Notes a line that ends the run even without `--strict`.
    pub fn push_fatal(&mut self, line: u64, why: Error) {
        self.fatal.get_or_insert(BadLine { line, why });
    }

    /// Counts a line that is no part of the profile. A line with a NUL byte also ends the run.
    pub fn push_stray(&mut self, number: u64, line: &[u8], cause: &str) {
        if line.contains(&0) {
            let why = Error::new("the text turns into UTF-16 or binary data here").excerpt(line);
            self.push_fatal(number, why.hint("name the parts as files of their own"));
        }
        self.push(number, || Error::new(cause).excerpt(line));
    }

    /// Like [`Skipped::push_stray`], but under `--strict` it fails on the line.
    pub fn chatter(&mut self, strict: bool, number: u64, line: &[u8], cause: &str) -> Result<()> {
        self.push_stray(number, line, cause);
        self.check(strict)
    }

    /// Takes over the tally of a block that follows `lines_before` other lines; if `strict`, fails on any.
    pub fn absorb(&mut self, block: &mut Self, lines_before: u64, strict: bool) -> Result<()> {
        self.count += std::mem::take(&mut block.count);
        let renumbered = |bad: BadLine| BadLine { line: lines_before + bad.line, ..bad };
        self.fatal = block.fatal.take().map(renumbered);
        let room = Self::SHOWN - self.first.len();
        self.first.extend(block.first.drain(..).take(room).map(renumbered));
        self.check(strict)
    }

    /// Fails on the earliest line that may not be passed over.
    fn check(&mut self, strict: bool) -> Result<()> {
        let first = (strict && !self.first.is_empty()).then(|| self.first.remove(0));
        let earliest = self.fatal.take().into_iter().chain(first).min_by_key(|bad| bad.line);
        earliest.map_or(Ok(()), |bad| Err(bad.into_error()))
    }

    /// Warns of the first few lines, and gives the count.
    pub fn show(self, file: &str, report: &Report) {
        for bad in self.first {
            report.note(bad.into_error().in_file(file).brief());
        }
        if self.count > 0 {
            report.note(format!("{file}: skipped {}", text::count(self.count, "line")));
        }
    }
}
