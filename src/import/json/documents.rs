//! The top level of a JSON input: objects one after another or in arrays, and stray lines among them.

use bstr::ByteSlice;
use memchr::memchr;

use super::reader::Reader;
use super::window::{Limit, Window};
use crate::error::Result;
use crate::folded::is_record;
use crate::import::Options;
use crate::import::legacy::Sink;
use crate::import::support::expansion_limit::ExpansionLimit;
use crate::io::{HEAD, Input, Report, Skipped};

/// What a format's reader works with.
pub struct Import<'a, 's> {
    pub json: Reader<'a>,
    pub options: &'a Options,
    pub sink: &'a mut Sink<'s>,
    pub file: String,
    pub report: Report,
    pub expansion: ExpansionLimit,
    /// How much of the text the expansion limit has counted.
    earned: u64,
}

impl<'a, 's> Import<'a, 's> {
    pub fn new(
        input: &'a mut Input,
        format: &'static str,
        options: &'a Options,
        sink: &'a mut Sink<'s>,
    ) -> Self {
        let (file, report) = (input.name().to_owned(), input.report().clone());
        Self {
            json: Reader::new(Window::new(input, format)),
            options,
            sink,
            file,
            report,
            expansion: ExpansionLimit::new("JSON"),
            earned: 0,
        }
    }

    /// Pays, out of the text read so far, for what is about to be made from it.
    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        let read = self.json.text.offset() - std::mem::replace(&mut self.earned, self.json.text.offset());
        self.expansion.earn(usize::try_from(read).unwrap_or(usize::MAX));
        self.expansion.spend(bytes)
    }

    /// Calls `read` at each object of a format that is held whole.
    pub fn each_whole(&mut self, read: fn(&mut Self) -> Result<()>) -> Result<()> {
        self.each(Limit::Whole, read)
    }

    /// Calls `read` at each object of a format that streams. With `--lenient`, the text may be cut off.
    pub fn each_streamed(&mut self, read: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        match self.each(Limit::Record, read) {
            Err(error) if self.json.text.is_cut_off() && self.options.lenient => {
                self.report
                    .note(format!("{}; kept the samples before that", error.in_file(&self.file).brief()));
                Ok(())
            }
            Err(error) if self.json.text.is_cut_off() => {
                Err(error.hint("--lenient keeps the samples before that"))
            }
            outcome => outcome,
        }
    }

    fn each(&mut self, limit: Limit, mut read: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let mut skipped = Skipped::default();
        let mut document = |import: &mut Self| {
            import.json.text.limit(limit);
            read(import).map(|()| import.json.text.limit(Limit::None))
        };
        while let Some(first) = self.json.peek_or_end()? {
            if !self.is_at_json()? {
                self.skip_stray_line(&mut skipped)?;
            } else if first == b'[' {
                self.json.array()?;
                while self.json.item()? {
                    document(self)?;
                }
            } else {
                document(self)?;
            }
        }
        skipped.show(&self.file, &self.report);
        Ok(())
    }

    fn is_at_json(&mut self) -> Result<bool> {
        loop {
            match opens_json(self.json.text.rest()) {
                Some(answer) => return Ok(answer),
                None if self.json.text.rest().len() < HEAD && self.json.text.extend()? => {}
                None => return Ok(true),
            }
        }
    }

    fn skip_stray_line(&mut self, skipped: &mut Skipped) -> Result<()> {
        let (text, mut len) = (&mut self.json.text, 0);
        loop {
            let newline = memchr(b'\n', &text.rest()[len..]);
            len = newline.map_or(text.rest().len(), |at| len + at);
            if newline.is_some() || !text.extend()? {
                break;
            }
        }
        if may_hold_samples(text.rest()[..len].trim_ascii()) {
            return Err(text.fault("this line is neither a whole JSON object nor a message"));
        }
        let number = text.line();
        skipped.chatter(self.options.strict, number, text.take(len).trim_ascii(), "this line is not JSON")
    }
}

/// Whether `text` opens an object or an array of them, rather than a message such as
/// `[ perf data convert: ... ]`. `None` if it ends too soon to tell.
pub fn opens_json(text: &[u8]) -> Option<bool> {
    match text.split_first()? {
        (b'{', _) => Some(true),
        (b'[', rest) => rest.trim_ascii_start().first().map(|next| b"{[]\"".contains(next)),
        _ => Some(false),
    }
}

/// Whether a line outside any object is a piece of damaged JSON, or a folded stack.
fn may_hold_samples(line: &[u8]) -> bool {
    line.contains_str("\":")
        || line.contains(&0)
        || matches!(line, [b'"' | b',' | b']' | b'}', ..] | [.., b'}'] | b"null")
        || line.contains(&b';') && is_record(line)
}
