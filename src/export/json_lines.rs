//! One JSON object for each stack.

use crate::folded::Record;
use crate::model::Columns;
use crate::wire::json;

pub struct JsonLines {
    chosen: usize,
    /// What follows the weights on every line.
    closing: Vec<u8>,
}

impl JsonLines {
    pub fn new(columns: &Columns) -> Self {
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

    #[inline]
    pub fn push(&self, record: Record, out: &mut Vec<u8>) {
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
    }
}
