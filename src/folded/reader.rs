//! The library's way to read folded text.

use std::io::Read;

use super::line::Record;
use super::shape::Shape;
use crate::error::Result;
use crate::io::{Input, Lines, Pace, Report};
use crate::model::Weight;

/// Reads folded text a line at a time, by the same rules as the tools.
///
/// ```
/// let mut reader = stackutils::Reader::new(&b"main;parse 12\nmain 3\n"[..])?;
/// let mut leaves = Vec::new();
/// while let Some(record) = reader.next_record()? {
///     leaves.push((record.frames().last().unwrap().to_vec(), record.weight()));
/// }
/// assert_eq!(leaves, [(b"parse".to_vec(), 12.into()), (b"main".to_vec(), 3.into())]);
/// # Ok::<(), stackutils::Error>(())
/// ```
pub struct Reader {
    lines: Lines<Input>,
    shape: Shape,
    stack: Vec<u8>,
    weights: Vec<Weight>,
}

impl Reader {
    /// Reads far enough to settle the columns, from a header, an opening comment or the guess.
    pub fn new(source: impl Read + Send + 'static) -> Result<Self> {
        Self::open(source, None)
    }

    /// Like [`Reader::new`], for text known to have this many weight columns. With 0, each line counts 1.
    ///
    /// ```
    /// let mut reader = stackutils::Reader::with_columns(&b"pool 1 30\n"[..], 1)?;
    /// assert_eq!(reader.next_record()?.unwrap().stack(), b"pool 1");
    /// # Ok::<(), stackutils::Error>(())
    /// ```
    pub fn with_columns(source: impl Read + Send + 'static, columns: usize) -> Result<Self> {
        Self::open(source, Some(columns))
    }

    /// Like [`Reader::new`], for borrowed text, of which it takes a copy. [`Import`](crate::Import) reads from any
    /// borrowed source without one.
    ///
    /// ```
    /// let text = String::from("main 3\n");
    /// assert_eq!(stackutils::Reader::from_slice(text.as_bytes())?.next_record()?.unwrap().weight(), 3.into());
    /// # Ok::<(), stackutils::Error>(())
    /// ```
    pub fn from_slice(text: &[u8]) -> Result<Self> {
        Self::new(std::io::Cursor::new(text.to_vec()))
    }

    fn open(source: impl Read + Send + 'static, columns: Option<usize>) -> Result<Self> {
        let mut input = Input::new("", source, Pace::default(), &Report::default()).normalized()?;
        let shape = Shape::of(&mut input, columns)?;
        Ok(Self { lines: Lines::new(input), shape, stack: Vec::new(), weights: Vec::new() })
    }

    /// How many weights each record has.
    pub fn columns(&self) -> usize {
        self.shape.columns().count()
    }

    /// The `name/unit` words of the header; empty if there is none.
    pub fn column_names(&self) -> &[String] {
        self.shape.columns().words()
    }

    /// The next stack, or `None` at the end. After a malformed line, reading can go on with the next.
    pub fn next_record(&mut self) -> Result<Option<Record<'_>>> {
        while let Some((number, line)) = self.lines.next_line()? {
            if let Some(record) = self.shape.parse(line).map_err(|error| error.at_line(number))? {
                record.stack.clone_into(&mut self.stack);
                record.weights.clone_into(&mut self.weights);
                return Ok(Some(Record { stack: &self.stack, weights: &self.weights }));
            }
        }
        Ok(None)
    }
}
