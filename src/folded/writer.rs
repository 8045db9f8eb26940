//! Writing folded text that can never be misread.

use std::io::Write;

use super::guess::{self, Guess};
use super::line;
use super::shape::{ONE_COLUMN, TWO_COLUMNS};
use crate::error::{Error, Result};
use crate::io::{HEAD, looks_encoded};
use crate::model::{Columns, Weight};

/// Writes folded text.
///
/// It holds the first lines back until it knows how a reader would guess their columns, and opens
/// with a comment where that guess would be wrong. Call [`Writer::finish`], or they are lost.
///
/// ```
/// let mut writer = stackutils::Writer::new(Vec::new());
/// writer.write(["main", "fill<[u8; 4]>"], &[7.into()])?;
/// assert_eq!(writer.finish()?, b"main;fill<[u8: 4]> 7\n");
/// # Ok::<(), stackutils::Error>(())
/// ```
pub struct Writer<W: Write> {
    out: W,
    columns: Option<Columns>,
    /// The comments that follow the header.
    notes: String,
    /// Whole lines that are not written yet.
    held: Vec<u8>,
    /// How many bytes to hold before the next write, or the next attempt at the guess.
    hold_limit: usize,
    /// Whether the opening line, or the lack of one, is settled and written.
    is_opened: bool,
}

impl<W: Write> Writer<W> {
    /// A writer without a header. The first stack sets the number of columns.
    pub fn new(out: W) -> Self {
        Self {
            out,
            columns: None,
            notes: String::new(),
            held: Vec::new(),
            hold_limit: HEAD,
            is_opened: false,
        }
    }

    /// A writer that opens with a header of `name/unit` words, such as `cpu/nanoseconds`.
    ///
    /// ```
    /// let mut writer = stackutils::Writer::with_column_names(Vec::new(), &["samples", "cpu/nanoseconds"]);
    /// writer.write(["main"], &[1.into(), 250.into()])?;
    /// let text = writer.finish()?;
    /// let reader = stackutils::Reader::new(std::io::Cursor::new(text))?;
    /// assert_eq!(reader.columns(), 2);
    /// assert_eq!(reader.column_names(), ["samples/count", "cpu/nanoseconds"]);
    /// # Ok::<(), stackutils::Error>(())
    /// ```
    pub fn with_column_names(out: W, names: &[&str]) -> Self {
        Self { columns: (!names.is_empty()).then(|| Columns::from_words(names)), ..Self::new(out) }
    }

    /// Writes one stack, root first. In a name, `;` becomes `:` and a line break a space.
    pub fn write(
        &mut self,
        frames: impl IntoIterator<Item = impl AsRef<[u8]>>,
        weights: &[Weight],
    ) -> Result<()> {
        let columns = self.columns.get_or_insert_with(|| Columns::unnamed(weights.len().max(1))).count();
        if weights.len() != columns {
            return Err(Error::new(format!("expected {columns} weights, but got {}", weights.len())));
        }
        weights.iter().try_for_each(|weight| weight.within_limit().map(drop))?;
        self.put(weights, |out| {
            for (depth, frame) in frames.into_iter().enumerate() {
                out.extend((depth > 0).then_some(b';'));
                line::push_name(out, frame.as_ref());
            }
        })
    }

    /// Writes what is held back, flushes, and returns the destination.
    pub fn finish(mut self) -> Result<W> {
        self.flush()?;
        Ok(self.out)
    }

    /// Sets the columns, which must be done before the first line.
    pub(crate) fn set_columns(&mut self, columns: &Columns) {
        self.columns = Some(columns.clone());
    }

    /// Sets the comments to write under a header, which must be done before the first line.
    pub(crate) fn set_notes(&mut self, notes: &str) {
        notes.clone_into(&mut self.notes);
    }

    /// Writes one line, whose stack `push_stack` appends.
    pub(crate) fn put(&mut self, weights: &[Weight], push_stack: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        let start = self.held.len();
        push_stack(&mut self.held);
        line::push_weights(&mut self.held, start, weights);
        self.drain_if_full()
    }

    /// Writes whole lines that [`line::push_line`] made; if `at_once`, without holding any back.
    pub(crate) fn put_lines(&mut self, columns: &Columns, lines: &[u8], at_once: bool) -> Result<()> {
        self.columns.get_or_insert_with(|| columns.clone());
        if self.is_opened && self.held.is_empty() {
            self.out.write_all(lines)?;
        } else {
            self.held.extend_from_slice(lines);
        }
        if at_once { self.flush() } else { self.drain_if_full() }
    }

    /// Writes everything now, judging the guess by the lines so far.
    fn flush(&mut self) -> Result<()> {
        self.drain(true)?;
        Ok(self.out.flush()?)
    }

    fn drain_if_full(&mut self) -> Result<()> {
        if self.held.len() >= self.hold_limit { self.drain(false) } else { Ok(()) }
    }

    /// Writes the held lines. Unless `is_all`, it holds on to them while more could change the opening line.
    fn drain(&mut self, is_all: bool) -> Result<()> {
        // A header without a line under it would be a profile without samples, which is an error.
        if !self.is_opened && !self.held.is_empty() {
            let Some(opening) = self.opening(is_all) else {
                self.hold_limit = (2 * self.held.len()).min(guess::MAX_TEXT);
                return Ok(());
            };
            self.out.write_all(&opening)?;
            self.is_opened = true;
            self.hold_limit = HEAD;
        }
        self.out.write_all(&self.held)?;
        self.held.clear();
        Ok(())
    }

    /// The header or comment to open with, if any; `None` while it is too early to tell.
    fn opening(&self, is_all: bool) -> Option<Vec<u8>> {
        let columns = self.columns.clone().unwrap_or_default();
        let (right_guess, comment) = match columns.count() {
            1 if !columns.headed => (Guess::One, ONE_COLUMN),
            2 if !columns.headed => (Guess::Two, TWO_COLUMNS),
            _ => return Some((columns.or_made_up().words().join(" ") + "\n" + &self.notes).into_bytes()),
        };
        // Look no further than a reader would.
        let guess = match self.held.get(..guess::MAX_TEXT) {
            Some(seen) => guess::guess(&seen[..memchr::memrchr(b'\n', seen).unwrap_or(0)], true)?,
            None => guess::guess(&self.held, is_all)?,
        };
        Some(if guess == right_guess && !looks_encoded(&self.held) {
            Vec::new()
        } else {
            [comment, b"\n"].concat()
        })
    }
}
