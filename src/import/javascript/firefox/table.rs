//! A table of numbers: an array for each column in the processed format, or a `schema` and rows in Gecko's.

use crate::error::Result;
use crate::wire::json::JsonReader;

/// The columns that are of use in any table.
const COLUMNS: [&str; 25] = [
    "stack",
    "time",
    "timeDeltas",
    "weight",
    "threadCPUDelta",
    "prefix",
    "prefixOffset",
    "frame",
    "func",
    "location",
    "address",
    "line",
    "column",
    "category",
    "implementation",
    "inlineDepth",
    "flags",
    "lib",
    "name",
    "resource",
    "fileName",
    "source",
    "lineNumber",
    "columnNumber",
    "filename",
];

/// Cells are `f64`, as they were to their writer. NaN stands for one that is no number.
#[derive(Default)]
pub struct NumberTable {
    columns: Vec<(&'static str, Vec<f64>)>,
    /// In a table of samples, the unit of the column `weight`.
    pub weight_type: Vec<u8>,
}

#[derive(Clone, Copy)]
pub struct NumberColumn<'a>(&'a [f64]);

impl NumberTable {
    pub fn read(json: &mut JsonReader) -> Result<Self> {
        let mut table = Self::default();
        let mut schema = Vec::new();
        let mut rows = GeckoRows::default();
        json.object()?;
        while let Some(key) = json.key()? {
            match key {
                b"schema" => schema = read_schema(json)?,
                b"data" => rows.ends = json.list(|json| rows.read_row(json))?,
                b"weightType" => table.weight_type = json.owned_string()?,
                key => match known_column(key) {
                    Some(name) => table.add_column(name, json.list(read_cell)?),
                    None => json.skip()?,
                },
            }
        }
        for (name, place) in schema {
            json.text.charge(rows.ends.len() * size_of::<f64>())?;
            table.add_column(name, rows.column(place));
        }
        Ok(table)
    }

    /// Of columns with the same name only the first is kept, so that [`NumberTable::column`] has few to search.
    fn add_column(&mut self, name: &'static str, cells: Vec<f64>) {
        if self.columns.iter().all(|(known, _)| *known != name) {
            self.columns.push((name, cells));
        }
    }

    /// An empty column if there is none of this name.
    pub fn column(&self, name: &str) -> NumberColumn<'_> {
        NumberColumn(self.columns.iter().find(|(known, _)| *known == name).map_or(&[], |(_, cells)| cells))
    }
}

impl NumberColumn<'_> {
    pub fn len(self) -> usize {
        self.0.len()
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn get(self, row: usize) -> Option<f64> {
        self.0.get(row).copied().filter(|cell| !cell.is_nan())
    }

    /// A cell that is an index or another whole number. Both `null` and -1 mean that there is none.
    #[inline]
    pub fn index(self, row: usize) -> Option<usize> {
        self.get(row).filter(|&cell| cell >= 0.0).map(|cell| cell as usize)
    }
}

#[derive(Default)]
struct GeckoRows {
    cells: Vec<f64>,
    /// Where each row ends in `cells`. A row may leave out its last cells.
    ends: Vec<usize>,
}

impl GeckoRows {
    /// Appends a row's cells, and returns where it ends.
    fn read_row(&mut self, json: &mut JsonReader) -> Result<usize> {
        json.items(|json| read_cell(json).and_then(|cell| json.text.hold(&mut self.cells, cell)))?;
        Ok(self.cells.len())
    }

    fn column(&self, place: usize) -> Vec<f64> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts
            .zip(&self.ends)
            .map(|(&start, &end)| self.cells[start..end].get(place).copied().unwrap_or(f64::NAN))
            .collect()
    }
}

fn known_column(key: &[u8]) -> Option<&'static str> {
    COLUMNS.into_iter().find(|name| name.as_bytes() == key)
}

/// The place in a row of each column that is of use.
fn read_schema(json: &mut JsonReader) -> Result<Vec<(&'static str, usize)>> {
    let mut schema = Vec::new();
    json.object()?;
    while let Some(known) = json.key()?.map(known_column) {
        match known {
            Some(name) => schema.push((name, json.integer()?)),
            None => json.skip()?,
        }
    }
    Ok(schema)
}

#[inline(always)]
fn read_cell(json: &mut JsonReader) -> Result<f64> {
    if json.is_at_number()? { json.float() } else { json.skip().map(|()| f64::NAN) }
}
