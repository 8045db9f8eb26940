//! The top level of a JSON input: objects one after another or in arrays, and stray lines among them.

use bstr::ByteSlice;
use memchr::memchr;

use crate::error::Result;
use crate::folded::is_record;
use crate::import::options::Options;
use crate::import::support::expansion_limit::ExpansionLimit;
use crate::import::support::runs::JoinedRuns;
use crate::io::{HEAD, Input, Tolerance};
use crate::model::{Run, SampleSink};
use crate::wire::json::{JsonReader, Limit};

/// What the importer of a JSON format works with.
pub struct JsonImport<'a> {
    pub json: JsonReader<'a>,
    pub options: &'a Options,
    pub sink: &'a mut dyn SampleSink,
    /// Whether the text may end where an item of an array at the top level could start.
    pub allows_open_array: bool,
    pub tolerance: Tolerance,
    /// The refusal of an input that is too big to be held whole.
    fits_whole: Result<()>,
    runs: JoinedRuns,
    expansion: ExpansionLimit,
    /// How much of the text the expansion limit has counted.
    earned: u64,
    /// How many arrays have been opened at the top level.
    pub arrays_opened: u64,
}

impl<'a> JsonImport<'a> {
    /// `format` is what messages call the text, as in "bad perf JSON at column 3".
    pub fn new(
        input: &'a mut Input,
        format: &'static str,
        options: &'a Options,
        sink: &'a mut dyn SampleSink,
    ) -> Self {
        Self {
            tolerance: options.tolerance(input),
            fits_whole: input.check_fits_whole(format),
            json: JsonReader::new(input, format),
            options,
            sink,
            allows_open_array: false,
            expansion: ExpansionLimit::new("JSON"),
            runs: JoinedRuns::default(),
            earned: 0,
            arrays_opened: 0,
        }
    }

    /// The sink, and the limit on what may be made from the text read so far.
    pub fn sink_and_expansion(&mut self) -> (&mut dyn SampleSink, &mut ExpansionLimit) {
        let offset = self.json.text.offset();
        self.expansion.earn(usize::try_from(offset - self.earned).unwrap_or(usize::MAX));
        self.earned = offset;
        (self.sink, &mut self.expansion)
    }

    /// Takes what the current object says of the run.
    pub fn add_run(&mut self, run: Run) {
        self.runs.add(run, self.sink);
    }

    /// Calls `read` at each object of a format that is held whole.
    pub fn each_whole(&mut self, read: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.fits_whole.clone()?;
        self.each(Limit::Whole, read)
    }

    /// Calls `read` at each object of a format that streams. With `--lenient`, the text may be cut off.
    pub fn each_streamed(&mut self, read: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        match self.each(Limit::Record, read) {
            Err(error) if self.json.text.is_cut_off() => {
                self.tolerance.damage(error.hint("--lenient keeps the samples before that"))
            }
            outcome => outcome,
        }
    }

    fn each(&mut self, limit: Limit, mut read: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let mut document = |import: &mut Self| {
            import.json.text.limit(limit);
            read(import).map(|()| import.json.text.limit(Limit::None))
        };
        while let Some(first) = self.json.peek_or_end()? {
            if !self.is_at_json()? {
                self.skip_stray_line()?;
            } else if first == b'[' {
                self.json.array()?;
                self.arrays_opened += 1;
                while self.has_another_item()? {
                    document(self)?;
                }
            } else {
                document(self)?;
            }
        }
        self.runs.finish(self.sink);
        self.tolerance.finish()
    }

    fn has_another_item(&mut self) -> Result<bool> {
        if !self.allows_open_array {
            return self.json.item();
        }
        if self.json.peek_or_end()?.is_some() && !self.json.item()? {
            return Ok(false);
        }
        match self.json.peek_or_end()? {
            // A writer that may be killed at any time puts a comma after each item.
            Some(b']') => self.json.text.skip(1),
            Some(_) => return Ok(true),
            None => {
                self.tolerance.note("the array is never closed, so the recording may have been cut short")
            }
        }
        Ok(false)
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

    fn skip_stray_line(&mut self) -> Result<()> {
        let text = &mut self.json.text;
        let mut len = 0;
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
        self.tolerance.stray(number, text.take(len).trim_ascii(), "this line is not JSON")
    }
}

/// Whether `text` opens an object or an array of them, rather than a message such as
/// `[ perf data convert: ... ]`. `None` if it ends too soon to tell.
pub(super) fn opens_json(text: &[u8]) -> Option<bool> {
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
