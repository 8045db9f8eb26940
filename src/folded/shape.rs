//! How one file of folded text is laid out, settled from its opening lines.

use super::guess::{self, Guess};
use super::line::{self, Record, is_skipped};
use super::spaced;
use crate::error::{Error, Result};
use crate::io::{HEAD, Input, Tolerance, lines};
use crate::model::{Columns, OwnFormat, Weight};
use crate::sys::text;

pub(super) const ONE_COLUMN: &[u8] = b"# one column";
pub(super) const TWO_COLUMNS: &[u8] = b"# two columns";

/// Parses the lines of one file. Each thread works on a clone.
#[derive(Clone)]
pub struct Shape {
    columns: Columns,
    /// The value of `--columns`, which overrules comments. With 0, lines carry no weight and each counts 1.
    given: Option<usize>,
    /// The weights of the line that was parsed last.
    weights: Vec<Weight>,
}

impl Shape {
    /// Settles the separator and the columns without consuming input. `given` is `--columns`.
    pub fn of(input: &mut Input, given: Option<usize>) -> Result<Self> {
        spaced::close_up(input)?;
        let mut wanted = HEAD;
        loop {
            let is_last_look = input.pace().live || wanted >= guess::MAX_TEXT;
            let (head, is_all) = input.peek_lines(wanted)?;
            if let Some(mut columns) = Self::settle(head, is_all || is_last_look, given)? {
                columns.stored_as = Some(OwnFormat::Folded);
                let weights = vec![Weight::ONE; columns.count()];
                return Ok(Self { columns, given, weights });
            }
            wanted *= 2;
        }
    }

    /// The columns by a header, else by `given`, a comment or the guess, in that order. Unless `is_all`, gives
    /// `None` where more text could matter.
    fn settle(head: &[u8], is_all: bool, given: Option<usize>) -> Result<Option<Columns>> {
        if given == Some(0) {
            return Ok(Some(Columns::default()));
        }
        let first = lines(head).find(|line| !is_skipped(line));
        if first.is_none() && !is_all {
            return Ok(None);
        }
        let header = first.and_then(parse_header);
        let stated = lines(head).take_while(|line| is_skipped(line)).find_map(stated_columns);
        Ok(match (header, given) {
            (Some(header), Some(given)) if header.count() != given => {
                return Err(Error::new(format!(
                    "--columns is {given}, but the header names {}",
                    header.describe()
                )));
            }
            (Some(header), _) => Some(header),
            (None, given) => match given.or(stated) {
                Some(count) => Some(Columns::unnamed(count)),
                None => guess::guess(head, is_all).map(guessed).transpose()?,
            },
        })
    }

    /// Whether text opens as only folded text does: with a header, or a comment that counts the columns.
    pub fn is_declared(head: &[u8]) -> bool {
        let mut lines = lines(head).filter(|line| !line.is_empty());
        let first = lines.next().unwrap_or_default();
        // perf's text can open with a lone `pid/tid` or `kworker/0:1`, and jemalloc's with `heap_v2/1`, but then
        // an indented line follows that is no stack.
        let is_detail =
            |line: &[u8]| line.starts_with(b"\t") || line.starts_with(b" ") && !line::is_record(line);
        let stacks_follow = !lines.next().is_some_and(is_detail);
        stated_columns(first).is_some() || parse_header(first).is_some() && stacks_follow
    }

    /// Whether a line that [`Shape::parse`] refused is a header or comment that changes the columns.
    fn changes_columns(line: &[u8]) -> bool {
        stated_columns(line).is_some() || parse_header(line).is_some_and(|header| header.count() > 1)
    }

    pub fn columns(&self) -> &Columns {
        &self.columns
    }

    /// Calls `each` with the line number, record and offset of each stack in a block. Returns the number of lines.
    #[inline]
    pub fn walk(
        &mut self,
        block: &[u8],
        tolerance: &mut Tolerance,
        mut each: impl FnMut(u64, Record, usize) -> Result<()>,
    ) -> Result<u64> {
        let mut number = 0;
        for line in lines(block) {
            number += 1;
            let at = line.as_ptr().addr() - block.as_ptr().addr();
            match self.parse(line) {
                Ok(Some(record)) => each(number, record, at).map_err(|error| error.at_line(number))?,
                Ok(None) => {}
                // No leniency can pass over this, since what follows would be misread.
                Err(error) if Self::changes_columns(line) => return Err(error.at_line(number)),
                Err(error) => tolerance.malformed(error.at_line(number))?,
            }
        }
        Ok(number)
    }

    /// Parses a line that has no trailing blanks. `None` is a line without a stack: blank, comment or header.
    #[inline(always)]
    pub fn parse<'a>(&'a mut self, line: &'a [u8]) -> Result<Option<Record<'a>>> {
        if is_skipped(line) {
            let differs =
                stated_columns(line).is_some_and(|count| count != self.weights.len() && self.given.is_none());
            return if differs { Err(changed_columns(line)) } else { Ok(None) };
        }
        let written_weights = if self.given == Some(0) { 0 } else { self.weights.len() };
        match line::parse(line, &mut self.weights[..written_weights]) {
            Ok(stack) => Ok(Some(Record { stack, weights: &self.weights })),
            Err(error) => self.pass_repeated_header(line, error).map(|()| None),
        }
    }

    /// Files that were joined repeat their header, which is harmless as long as it is the same. Any other
    /// line that did not parse fails, with `error` unless it changes the columns.
    #[cold]
    fn pass_repeated_header(&self, line: &[u8], error: Error) -> Result<()> {
        match parse_header(line) {
            Some(header) if header.words() == self.columns.words() => Ok(()),
            _ if Self::changes_columns(line) => Err(changed_columns(line)),
            _ => Err(error),
        }
    }
}

/// The columns that a line names, if it is a header: nothing but `name/unit` words.
fn parse_header(line: &[u8]) -> Option<Columns> {
    let words = text::words(line);
    let is_name = |word: &[u8]| {
        let mut parts = word.split(|&byte| byte == b'/');
        !word.contains(&b';') && parts.clone().count() == 2 && parts.all(|part| !part.is_empty())
    };
    // Compact JSON is one word too, and may have one slash in it.
    let is_json = line.windows(2).any(|pair| pair == b"{\"");
    (!line.is_empty() && !is_json && words.clone().all(is_name)).then(|| Columns::from_words(words))
}

fn guessed(guess: Guess) -> Result<Columns> {
    match guess {
        Guess::One => Ok(Columns::unnamed(1)),
        Guess::Two => Ok(Columns::unnamed(2)),
        Guess::Unclear(line) => {
            Err(Error::new("nearly every line ends in two weights, but this one does not")
                .at_line(line)
                .hint("say how many weight columns there are with --columns 1 or --columns 2"))
        }
    }
}

/// The number of columns that a line states, if it is one of the two comments that do.
fn stated_columns(comment: &[u8]) -> Option<usize> {
    [ONE_COLUMN, TWO_COLUMNS].iter().position(|&known| known == comment).map(|at| at + 1)
}

fn changed_columns(line: &[u8]) -> Error {
    Error::new("this line changes the columns")
        .excerpt(line)
        .hint("keep the parts in files of their own, and pick a column with --sample-index")
}
