//! Our own JSON lines: an object for each stack.

use super::documents::Import;
use super::own_frame;
use crate::error::Result;
use crate::folded;
use crate::import::legacy::FrameId;
use crate::model::{Columns, Interner, Origin, Weight};

pub fn read(import: &mut Import) -> Result<()> {
    let mut lines = Lines::default();
    import.each_streamed(|import| lines.record(import))
}

#[derive(Default)]
struct Lines {
    stack: Vec<FrameId>,
    weights: Vec<Weight>,
    /// The names of this record's columns.
    words: Interner<u8>,
    /// The number and names of the columns that the sink was last told of.
    declared: (usize, Interner<u8>),
}

impl Lines {
    fn record(&mut self, import: &mut Import) -> Result<()> {
        let Import { json, sink, .. } = import;
        let (mut weight, mut has_stack) = (None, false);
        self.weights.clear();
        self.words.clear();
        json.object()?;
        while let Some(key) = json.key()? {
            match key {
                b"stack" => {
                    has_stack = true;
                    self.stack.clear();
                    if json.peek()? == b'"' {
                        self.stack.extend(folded::frames(json.string()?).map(|name| own_frame(sink, name)));
                    } else {
                        json.items(|json| json.string().map(|name| self.stack.push(own_frame(sink, name))))?;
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
                        json.items(|json| json.string().map(|word| _ = self.words.push(word)))?;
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

    fn settle_weights(&mut self, import: &mut Import, weight: Option<Weight>) -> Result<()> {
        let text = &mut import.json.text;
        if self.weights.is_empty() {
            self.weights.push(weight.ok_or_else(|| text.fault("the object has no \"weight\""))?);
            self.words.clear();
        } else if weight.is_some_and(|weight| !self.weights.contains(&weight)) {
            return Err(text
                .fault("\"weight\" is none of the \"weights\"")
                .hint("after changing one of the two, delete the other, as with jq's `del(.weights)`"));
        } else if ![0, self.weights.len()].contains(&self.words.len()) {
            return Err(text.fault("\"columns\" and \"weights\" differ in length"));
        }
        Ok(())
    }

    fn add(&mut self, import: &mut Import) -> Result<()> {
        let width = self.weights.len();
        if width != self.declared.0 || !self.words.iter().eq(self.declared.1.iter()) {
            let is_named = self.words.len() > 0;
            let columns =
                if is_named { Columns::from_words(self.words.iter()) } else { Columns::unnamed(width) };
            import.sink.begin(&columns, Origin::OwnJson)?;
            self.declared = (width, self.words.clone());
        }
        import.sink.add(&self.stack, &self.weights)
    }
}
