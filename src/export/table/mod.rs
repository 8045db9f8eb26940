//! The one table writer: aligned text and Markdown for people, TSV and JSON for programs.

mod aligned;
mod cell;

pub use cell::Cell;

use crate::error::Result;
use crate::io::Output;
use crate::wire::json;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Text,
    Markdown,
    Tsv,
    Json,
}

impl Style {
    /// People get percentages and a few words; programs get every number in full.
    pub fn is_for_people(self) -> bool {
        matches!(self, Self::Text | Self::Markdown)
    }

    /// Writes a line of cells, such as a heading. TSV and JSON have no room for one.
    pub fn write_line(self, output: &mut Output, cells: &[Cell]) -> Result<()> {
        if !self.is_for_people() {
            return Ok(());
        }
        let spell = |cell: &Cell| if self == Self::Markdown { cell.markdown() } else { cell.shown() };
        output.put(cells.iter().map(spell).collect::<String>() + "\n")
    }

    /// Like [`Style::write_line`], but text is broken at blanks to fit the output's width.
    pub fn write_paragraph(self, output: &mut Output, cells: &[Cell]) -> Result<()> {
        match output.width().filter(|_| self == Self::Text) {
            Some(width) => {
                output.put(aligned::wrapped(&cells.iter().map(Cell::shown).collect::<String>(), width))
            }
            None => self.write_line(output, cells),
        }
    }
}

struct Column<'a, R> {
    title: &'a str,
    cell: Box<dyn Fn(&R) -> Cell<'a> + 'a>,
    /// Gives way on a terminal that is too narrow for the names.
    spare: bool,
}

/// Rows, and how to get each column from one. Cells are made as they are written, never held.
pub struct Table<'a, R> {
    rows: &'a [R],
    columns: Vec<Column<'a, R>>,
}

impl<'a, R> Table<'a, R> {
    pub fn new(rows: &'a [R]) -> Self {
        Self { rows, columns: Vec::new() }
    }

    /// Adds a column. In JSON its title is the key; as text, the last column is the one that is shortened.
    pub fn column(&mut self, title: &'a str, cell: impl Fn(&R) -> Cell<'a> + 'a) -> &mut Self {
        self.columns.push(Column { title, cell: Box::new(cell), spare: false });
        self
    }

    /// Adds a column that a narrow terminal can do without. The one added last is dropped first.
    pub fn spare_column(&mut self, title: &'a str, cell: impl Fn(&R) -> Cell<'a> + 'a) -> &mut Self {
        self.columns.push(Column { title, cell: Box::new(cell), spare: true });
        self
    }

    /// Writes the table. In JSON it is an object with `fields` and then `rows`; other styles have no fields.
    pub fn write(&self, output: &mut Output, style: Style, fields: &[(&str, Cell)]) -> Result<()> {
        match style {
            Style::Text => aligned::write(self, output),
            Style::Markdown => self.write_markdown(output),
            Style::Tsv => self.write_tsv(output),
            Style::Json => self.write_json(output, fields),
        }
    }

    fn object(&self, row: &R) -> Cell<'a> {
        Cell::Object(self.columns.iter().map(|column| (column.title, (column.cell)(row))).collect())
    }

    fn is_numeric(&self, column: &Column<R>) -> bool {
        self.rows.iter().any(|row| (column.cell)(row).is_number())
    }

    fn joined(&self, separator: &str, text: impl Fn(&Column<'a, R>) -> String) -> String {
        self.columns.iter().map(text).collect::<Vec<_>>().join(separator)
    }

    fn write_markdown(&self, output: &mut Output) -> Result<()> {
        let rule = |column: &Column<R>| if self.is_numeric(column) { "---:" } else { ":---" }.to_owned();
        output.put(format!("| {} |\n", self.joined(" | ", |column| column.title.to_owned())))?;
        output.put(format!("| {} |\n", self.joined(" | ", rule)))?;
        self.rows.iter().try_for_each(|row| {
            output
                .put(format!("| {} |\n", self.joined(" | ", |column| (column.cell)(row).markdown_in_table())))
        })
    }

    fn write_tsv(&self, output: &mut Output) -> Result<()> {
        output.put(self.joined("\t", |column| column.title.to_owned()) + "\n")?;
        self.rows
            .iter()
            .try_for_each(|row| output.put(self.joined("\t", |column| (column.cell)(row).tsv()) + "\n"))
    }

    fn write_json(&self, output: &mut Output, fields: &[(&str, Cell)]) -> Result<()> {
        let mut opening = vec![b'{'];
        for (key, value) in fields {
            value.push_member(key, &mut opening);
            opening.push(b',');
        }
        opening.extend_from_slice(b"\"rows\":");
        output.put(opening)?;
        json::write_array(output, self.rows, |out, row| self.object(row).push_json(out))?;
        output.put("}\n")
    }
}
