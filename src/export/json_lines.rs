//! One JSON object for each stack.

use std::ops::ControlFlow;

use super::format::{Out, OutputFormat, Takes};
use crate::error::Result;
use crate::folded::Record;
use crate::load::stream::Filter;
use crate::load::{Feed, Loader};
use crate::model::Columns;
use crate::wire::json;

pub const FORMAT: OutputFormat = OutputFormat {
    name: "lines",
    about: "each stack as a line of JSON",
    takes: Takes::Lines(write),
    ..OutputFormat::TEXT
};

fn write(loader: &Loader, feed: Feed, out: Out) -> Result<()> {
    loader.stream(feed, JsonLines::new, |_, chunk| {
        out.write_all(&chunk.text)?;
        if loader.pace.live {
            out.flush()?;
        }
        Ok(ControlFlow::Continue(()))
    })
}

struct JsonLines {
    chosen: usize,
    /// What follows the weights on every line.
    closing: Vec<u8>,
}

impl JsonLines {
    fn new(columns: &Columns) -> Self {
        let mut closing = Vec::new();
        if columns.words().len() > 1 {
            closing.extend_from_slice(b",\"columns\":");
            json::push_array(&mut closing, columns.words(), |out, word| {
                json::push_string(out, word.as_bytes())
            });
        }
        closing.extend_from_slice(b"}\n");
        Self { chosen: columns.chosen, closing }
    }
}

impl Filter for JsonLines {
    #[inline]
    fn apply(&mut self, record: Record, out: &mut Vec<u8>) -> Result<bool> {
        out.extend_from_slice(b"{\"stack\":");
        if json::is_plain(record.stack) && !record.stack.is_empty() {
            out.extend_from_slice(b"[\"");
            for frame in record.frames() {
                out.extend_from_slice(frame);
                out.extend_from_slice(b"\",\"");
            }
            out.truncate(out.len() - b",\"".len());
            out.push(b']');
        } else {
            json::push_array(out, record.frames(), json::push_string);
        }
        out.extend_from_slice(b",\"weight\":");
        record.weights[self.chosen].push_to(out);
        if record.weights.len() > 1 {
            out.extend_from_slice(b",\"weights\":");
            json::push_array(out, record.weights, |out, weight| weight.push_to(out));
        }
        out.extend_from_slice(&self.closing);
        Ok(true)
    }
}
