//! Call trees that are exported as CSV: a header, perhaps after messages, then one row for each line.

use bstr::ByteSlice;

use crate::error::{Error, Result};
use crate::import::Options;
use crate::io::{Input, Lines, Tolerance, lines};
use crate::sys::text;

const DELIMITERS: &[u8] = b",;\t|";
/// How far into a file its header is looked for.
const HEADER_REACH: usize = 4 << 10;

/// The header among the first lines of a file: it opens with one of the `titles`, and then a delimiter.
pub fn find_header<'a>(head: &'a [u8], titles: &[&str]) -> Option<&'a [u8]> {
    lines(&head[..head.len().min(HEADER_REACH)]).find(|line| delimiter_after(line, titles).is_some())
}

fn delimiter_after(line: &[u8], titles: &[&str]) -> Option<u8> {
    let line = line.strip_prefix(b"\"").unwrap_or(line);
    let rest = titles.iter().find_map(|title| line.strip_prefix(title.as_bytes()))?;
    let next = rest.iter().find(|&&byte| byte != b'"' && byte != b' ')?;
    DELIMITERS.contains(next).then_some(*next)
}

/// The cells of one line.
pub struct Cells {
    #[cfg(feature = "readers")]
    parser: csv_core::Reader,
    delimiter: u8,
    text: Vec<u8>,
    /// Where each cell ends in `text`. Only the first `count` are in use.
    ends: Vec<usize>,
    count: usize,
    /// The blanks before the first cell's text, inside its quotes or outside.
    pub indent: usize,
}

impl Cells {
    fn new(delimiter: u8) -> Self {
        Self {
            #[cfg(feature = "readers")]
            parser: csv_core::ReaderBuilder::new().delimiter(delimiter).build(),
            delimiter,
            text: Vec::new(),
            ends: Vec::new(),
            count: 0,
            indent: 0,
        }
    }

    /// The text of a cell without the blanks around it; empty if the row has no such cell.
    pub fn get(&self, column: usize) -> &[u8] {
        if column >= self.count {
            return b"";
        }
        let start = column.checked_sub(1).map_or(0, |before| self.ends[before]);
        self.text[start..self.ends[column]].trim_ascii()
    }

    /// The number of cells up to the last that is not empty.
    fn filled(&self) -> usize {
        (0..self.count).rposition(|column| !self.get(column).is_empty()).map_or(0, |last| last + 1)
    }

    #[cfg(not(feature = "readers"))]
    fn split(&mut self, _: &[u8]) -> Result<()> {
        Err(Error::missing_feature("a table", "readers"))
    }

    #[cfg(feature = "readers")]
    fn split(&mut self, line: &[u8]) -> Result<()> {
        use csv_core::ReadRecordResult;

        const MAX_CELLS: usize = 1 << 14;
        let blanks = |text: &[u8]| text.iter().take_while(|&&byte| byte == b' ').count();
        let outer_indent = blanks(line);
        let line = &line[outer_indent..];
        self.text.resize(self.text.len().max(line.len() + 1), 0);
        self.ends.resize(self.ends.len().max(line.len().min(MAX_CELLS) + 2), 0);
        let (outcome, _, len, count) = self.parser.read_record(line, &mut self.text, &mut self.ends);
        if outcome != ReadRecordResult::InputEmpty {
            return Err(Error::new("this row holds a carriage return, or more cells than any table has"));
        }
        let (outcome, _, _, last) =
            self.parser.read_record(b"\n", &mut self.text[len..], &mut self.ends[count..]);
        if outcome != ReadRecordResult::Record {
            return Err(Error::new("this row ends inside quotes"));
        }
        self.count = count + last;
        self.indent = outer_indent + blanks(&self.text[..self.ends[0]]);
        Ok(())
    }

    /// Mends a row whose decimal commas were written without quotes, and so made `surplus` cells too many. Whole
    /// numbers come before the others in these tables, so the pairs are joined from the right.
    fn join_decimals(&mut self, mut surplus: usize) -> Result<()> {
        let mut joined: Vec<Vec<u8>> = Vec::new();
        for cell in (0..self.count).rev().map(|column| self.get(column)) {
            match joined.last_mut() {
                Some(fraction) if surplus > 0 && text::is_digits(fraction) && text::is_digits(cell) => {
                    *fraction = [cell, b",", fraction].concat();
                    surplus -= 1;
                }
                _ => joined.push(cell.to_vec()),
            }
        }
        if surplus > 0 || self.delimiter != b',' {
            return Err(Error::new("this row has more cells than the header"));
        }
        self.count = joined.len();
        self.text.clear();
        for (cell, end) in joined.iter().rev().zip(&mut self.ends) {
            self.text.extend_from_slice(cell);
            *end = self.text.len();
        }
        Ok(())
    }
}

pub struct CsvTable {
    lines: Lines<Input>,
    pub tolerance: Tolerance,
    header: Vec<u8>,
    /// The header's cells, in lower case and without blanks, since versions differ in those.
    titles: Vec<Vec<u8>>,
    cells: Cells,
}

impl CsvTable {
    /// Reads up to the header, whose first cell is one of `first_titles`.
    pub fn open(input: Input, options: &Options, first_titles: &[&str]) -> Result<Self> {
        let tolerance = options.tolerance(&input);
        let mut lines = Lines::new(input);
        while let Some((number, line)) = lines.next_line()? {
            let Some(delimiter) = delimiter_after(line, first_titles) else { continue };
            let mut cells = Cells::new(delimiter);
            cells.split(line).map_err(|error| error.at_line(number))?;
            let titles = (0..cells.filled()).map(|column| plain_title(cells.get(column))).collect();
            return Ok(Self { header: line.to_vec(), lines, tolerance, titles, cells });
        }
        Err(Error::new(format!("no header opens with `{}`", first_titles[0])))
    }

    pub fn column(&self, title: &str) -> Option<usize> {
        let title = plain_title(title.as_bytes());
        self.titles.iter().position(|known| *known == title)
    }

    /// The error for a header that lacks what `wanted` describes.
    pub fn lacks(&self, wanted: &str) -> Error {
        Error::new(format!("this table has no column of {wanted}")).excerpt(&self.header)
    }

    /// Calls `each` with every row, which has at least `needed` cells. Errors get the line.
    pub fn for_each_row(&mut self, needed: usize, mut each: impl FnMut(&Cells) -> Result<()>) -> Result<()> {
        let Self { lines, tolerance, header, titles, cells } = self;
        // Blanks at the end of a line are gone, and with them the tabs before empty cells.
        let needed = if cells.delimiter == b'\t' { needed } else { titles.len() };
        while let Some((number, line)) = tolerance.next_line(lines)? {
            let is_empty = line.iter().all(|&byte| byte == cells.delimiter || byte == b' ' || byte == b'"');
            if is_empty || line == header || is_message(line) {
                continue;
            }
            let mut read = || {
                cells.split(line)?;
                if cells.count < needed {
                    return Err(Error::new("this row has fewer cells than the header; is the file cut off?"));
                }
                if cells.count > titles.len() && cells.filled() > titles.len() {
                    cells.join_decimals(cells.filled() - titles.len())?;
                }
                each(cells)
            };
            read().map_err(|error| error.at_line(number).excerpt(line))?;
        }
        Ok(())
    }
}

fn plain_title(title: &[u8]) -> Vec<u8> {
    title.replace(" ", "").to_ascii_lowercase()
}

/// Whether a line is progress that VTune printed around its report, or the fence around pasted Markdown.
pub fn is_message(line: &[u8]) -> bool {
    line.starts_with(b"vtune: ") || line.starts_with(b"amplxe: ") || line == b"```"
}
