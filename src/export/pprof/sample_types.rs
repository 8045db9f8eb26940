//! Names for sample types that every reader accepts.
//!
//! Pyroscope refuses a `-` in one, joins them with `:` into the name of a series, and may take one for the name of a
//! metric. So each is written as an identifier, and a comment keeps the name that it had.

use crate::model::Columns;
use crate::sys::hash::{HashMap, HashSet};
use crate::sys::text;
use crate::wire::pprof::renaming_comment;

pub struct TypeNames<'a> {
    /// The names that are no identifiers, and what each is written as.
    renamed: HashMap<&'a str, String>,
    pub comments: Vec<String>,
}

impl<'a> TypeNames<'a> {
    pub fn new(columns: &'a Columns) -> Self {
        let names = (0..columns.count()).map(|column| columns.measure(column).name);
        let mut taken: HashSet<String> = names.clone().map(str::to_owned).collect();
        let mut types = Self { renamed: HashMap::default(), comments: Vec::new() };
        for (column, name) in names.enumerate() {
            let mut written = text::identifier(name);
            if written == name || types.renamed.contains_key(name) {
                continue;
            }
            while !taken.insert(written.clone()) {
                written = format!("{written}_{column}");
            }
            types.comments.push(renaming_comment(&written, name));
            types.renamed.insert(name, written);
        }
        types
    }

    pub fn written(&self, name: &str) -> String {
        self.renamed.get(name).cloned().unwrap_or_else(|| text::identifier(name))
    }
}
