//! JSON lines: an object for each stack.

use super::names::Names;
use crate::error::Result;
use crate::folded;
use crate::import::support::json::{JsonImport, ReadDecimals};
use crate::model::{Columns, FrameId, Interner, OwnFormat, Sample, Weight};

pub fn read(import: &mut JsonImport) -> Result<()> {
    let mut lines = Lines::default();
    import.each_streamed(|import| lines.record(import))
}

#[derive(Default)]
struct Lines {
    names: Names,
    stack: Vec<FrameId>,
    weights: Vec<Weight>,
    /// The names of this record's columns.
    column_names: Interner<u8>,
    /// The number of columns that the sink was last told of, and their names.
    declared_width: usize,
    declared_column_names: Interner<u8>,
}

impl Lines {
    fn record(&mut self, import: &mut JsonImport) -> Result<()> {
        let JsonImport { json, sink, .. } = import;
        let mut weight = None;
        let mut has_stack = false;
        self.weights.clear();
        self.column_names.clear();
        json.object()?;
        while let Some(key) = json.key()? {
            match key {
                b"stack" => {
                    has_stack = true;
                    self.stack.clear();
                    let mut push = |name: &[u8]| {
                        let name = self.names.add(*sink, name);
                        self.stack.push(self.names.frame(name));
                    };
                    if json.peek()? == b'"' {
                        folded::frames(json.string()?).for_each(push);
                    } else {
                        json.items(|json| json.string().map(&mut push))?;
                    }
                }
                b"weight" => weight = Some(json.weight()?),
                b"weights" => {
                    self.weights.clear();
                    if !json.null()? {
                        json.items(|json| json.weight().map(|weight| self.weights.push(weight)))?;
                    }
                }
                b"columns" => {
                    if !json.null()? {
                        json.items(|json| json.string().map(|word| _ = self.column_names.push(word)))?;
                    }
                }
                _ => json.skip()?,
            }
        }
        if !has_stack {
            return Err(json.text.fault("the object has no \"stack\""));
        }
        self.settle_weights(import, weight)?;
        self.add(import).map_err(|error| error.at_line(import.json.text.line()))
    }

    fn settle_weights(&mut self, import: &mut JsonImport, weight: Option<Weight>) -> Result<()> {
        let text = &mut import.json.text;
        if self.weights.is_empty() {
            self.weights.push(weight.ok_or_else(|| text.fault("the object has no \"weight\""))?);
            self.column_names.clear();
        } else if weight.is_some_and(|weight| !self.weights.contains(&weight)) {
            return Err(text
                .fault("\"weight\" is none of the \"weights\"")
                .hint("after changing one of the two, delete the other, as with jq's `del(.weights)`"));
        } else if ![0, self.weights.len()].contains(&self.column_names.len()) {
            return Err(text.fault("\"columns\" and \"weights\" differ in length"));
        }
        Ok(())
    }

    fn add(&mut self, import: &mut JsonImport) -> Result<()> {
        let width = self.weights.len();
        if width != self.declared_width || !self.column_names.iter().eq(self.declared_column_names.iter()) {
            let is_named = self.column_names.len() > 0;
            let mut columns = if is_named {
                Columns::from_words(self.column_names.iter())
            } else {
                Columns::unnamed(width)
            };
            columns.stored_as = Some(OwnFormat::Json);
            import.sink.begin(&columns)?;
            self.declared_width = width;
            self.declared_column_names = self.column_names.clone();
        }
        import.sink.sample(&Sample::new(&self.stack, &self.weights))
    }
}
