//! One input: a file, a pipe or a decoded stream, with look-ahead for telling its format.

use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};

use super::buffer::Buffer;
use super::report::Report;
use super::source::{ByteSource, standard_stream};
use crate::error::{Error, Result};

/// How much of an input is looked at to tell its format and encoding.
pub const HEAD: usize = 64 << 10;

/// The most that a format which cannot stream may unpack to.
pub const MAX_WHOLE: usize = 1 << 30;

/// Bytes to be read once, in order. Its errors do not name it, apart from those of [`Input::open`].
pub struct Input {
    name: String,
    path: Option<PathBuf>,
    source: ByteSource,
    /// Read from the source but not yet consumed: `buffer[start..end]`.
    buffer: Buffer,
    start: usize,
    end: usize,
    ended: bool,
    pace: Pace,
    report: Report,
    /// Whether reads count towards the progress line; only the innermost layer's do.
    counts_as_progress: bool,
    /// How many lines of the file came before these bytes.
    pub(super) lines_before: u64,
    /// How many bytes a stream will give in all, if it says so.
    pub(super) stated_len: Option<u64>,
}

impl Input {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path, pace: Pace, report: &Report) -> Result<Self> {
        let is_stdin = path.as_os_str() == "-";
        let name = input_name(path);
        let file = if is_stdin { standard_stream(io::stdin()) } else { File::open(path) };
        let source = file.and_then(ByteSource::of).map_err(|error| Error::from(error).in_file(&name))?;
        let path = (!is_stdin && matches!(source, ByteSource::File(..))).then(|| path.to_owned());
        Ok(Self { path, counts_as_progress: true, ..Self::over(source, name, pace, report.clone()) })
    }

    /// Reads from anything else, such as another program's output.
    pub fn new(name: &str, reader: impl Read + Send + 'static, pace: Pace, report: &Report) -> Self {
        Self::over(ByteSource::Stream(Box::new(reader)), name.to_owned(), pace, report.clone())
    }

    fn over(source: ByteSource, name: String, pace: Pace, report: Report) -> Self {
        let live = pace.live && matches!(source, ByteSource::Stream(_));
        Self {
            name,
            path: None,
            source,
            buffer: Buffer::default(),
            start: 0,
            end: 0,
            ended: false,
            pace: Pace { live, ..pace },
            report,
            counts_as_progress: false,
            lines_before: 0,
            stated_len: None,
        }
    }

    /// The same input, as the rest of a file whose first `lines` have been read. Workers count lines from there.
    pub fn after_lines(self, lines: u64) -> Self {
        Self { lines_before: lines, ..self }
    }

    /// The same input, seen through a decoder.
    pub(super) fn through<R: Read + Send + 'static>(
        self,
        wrap: impl FnOnce(Self) -> Result<R>,
    ) -> Result<Self> {
        let name = self.name.clone();
        let pace = self.pace;
        let report = self.report.clone();
        Ok(Self::new(&name, wrap(self)?, pace, &report))
    }

    /// What messages call this input.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where the bytes lie, if they are a named, regular, uncompressed file.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub fn pace(&self) -> Pace {
        self.pace
    }

    /// Stops treating the input as live, so that a look ahead waits for all it asks for.
    pub fn be_patient(&mut self) {
        self.pace.live = false;
    }

    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The next `wanted` bytes, without consuming them. Fewer come only at the end of the input,
    /// or from a live pipe that has delivered a whole line.
    pub fn peek(&mut self, wanted: usize) -> Result<&[u8]> {
        let mut searched = self.start;
        while self.end - self.start < wanted && !self.ended {
            if self.pace.live && self.buffer[searched..self.end].contains(&b'\n') {
                break;
            }
            let held = self.end - self.start;
            self.read_more()?;
            searched = self.start + held;
        }
        Ok(&self.buffer[self.start..self.end.min(self.start + wanted)])
    }

    /// The whole lines among the next `wanted` bytes, and whether they are all that is left.
    pub fn peek_lines(&mut self, wanted: usize) -> Result<(&[u8], bool)> {
        let len = self.peek(wanted)?.len();
        let is_all = self.ended && len < wanted;
        let head = &self.buffer[self.start..self.start + len];
        let lines_len = if is_all { len } else { memchr::memrchr(b'\n', head).map_or(0, |at| at + 1) };
        Ok((&head[..lines_len], is_all))
    }

    /// Reads once from the source, behind the bytes that are held, growing the buffer if they fill it.
    fn read_more(&mut self) -> io::Result<()> {
        self.buffer.copy_within(self.start..self.end, 0);
        self.end -= self.start;
        self.start = 0;
        if self.end == self.buffer.len() {
            let first_size = match &self.source {
                ByteSource::File(file) => (file.stated_len + 1).min(HEAD as u64) as usize,
                ByteSource::Stream(_) => HEAD,
            };
            self.buffer.make_room(first_size.max(2 * self.end), self.end);
        }
        let got = self.source.read(&mut self.buffer[self.end..])?;
        self.end += got;
        self.note_read(got);
        Ok(())
    }

    fn note_read(&mut self, got: usize) {
        self.ended = got == 0;
        if self.counts_as_progress {
            self.report.bytes_read(got);
        }
    }

    /// All that is left, if it has been read already.
    pub(super) fn all_buffered(&self) -> Option<&[u8]> {
        self.ended.then(|| &self.buffer[self.start..self.end])
    }

    /// The file underneath and the offset of the next byte, if threads can read it side by side.
    #[cfg(unix)]
    pub(super) fn as_file(&self) -> Option<(&super::source::RegularFile, u64)> {
        let ByteSource::File(file) = &self.source else { return None };
        let offset = file.position - (self.end - self.start) as u64;
        (offset < file.stated_len).then_some((file, offset))
    }

    /// Fills `into` with the next bytes, and gives their number, which is less only at the end of the input.
    pub fn fill(&mut self, into: &mut [u8]) -> Result<usize> {
        let mut filled = (&self.buffer[self.start..self.end]).read(into)?;
        self.consume(filled);
        #[cfg(unix)]
        if let ByteSource::File(file) = &mut self.source {
            let len =
                file.stated_len.saturating_sub(file.position).min((into.len() - filled) as u64) as usize;
            if let pieces @ 2.. = len / super::source::PIECE {
                file.read_on_threads(&mut into[filled..][..len], self.pace.threads().min(pieces))?;
                self.note_read(len);
                filled += len;
            }
        }
        while filled < into.len()
            && let got @ 1.. = self.read(&mut into[filled..])?
        {
            filled += got;
        }
        Ok(filled)
    }

    /// Refuses an input that is known to be too big for a format that cannot stream; `format` names it.
    pub fn check_fits_whole(&self, format: &str) -> Result<()> {
        let known_len = match &self.source {
            ByteSource::File(file) => {
                file.stated_len.saturating_sub(file.position) + (self.end - self.start) as u64
            }
            ByteSource::Stream(_) => self.stated_len.unwrap_or(0),
        };
        if known_len > MAX_WHOLE as u64 { Err(too_big(format)) } else { Ok(()) }
    }

    /// All that is left, for a format that cannot stream; `format` names it in the refusal.
    pub fn read_whole(&mut self, format: &str) -> Result<Vec<u8>> {
        self.check_fits_whole(format)?;
        let mut whole = Vec::new();
        loop {
            let chunk = self.fill_buf()?;
            let len = chunk.len();
            if len == 0 {
                return Ok(whole);
            }
            if whole.len() + len > MAX_WHOLE {
                return Err(too_big(format));
            }
            // Powers of two reach the limit exactly, where doubling any other size would overshoot it.
            whole.reserve_exact((whole.len() + len).next_power_of_two() - whole.len());
            whole.extend_from_slice(chunk);
            self.consume(len);
        }
    }
}

fn too_big(format: &str) -> Error {
    Error::new(format!("{format} is held whole, and this is over the limit of 1 GiB"))
}

impl Read for Input {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        // A large read skips the copy through our buffer.
        if self.start == self.end && !self.ended && into.len() >= HEAD / 4 {
            let got = self.source.read(into)?;
            self.note_read(got);
            return Ok(got);
        }
        let got = self.fill_buf()?.read(into)?;
        self.consume(got);
        Ok(got)
    }
}

impl BufRead for Input {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.start == self.end && !self.ended {
            self.read_more()?;
        }
        Ok(&self.buffer[self.start..self.end])
    }

    fn consume(&mut self, bytes: usize) {
        self.start = self.end.min(self.start + bytes);
    }
}

/// What messages call the input at `path`.
pub(super) fn input_name(path: &Path) -> String {
    if path.as_os_str() == "-" { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// The most threads that are used unless the user asks for more.
const MAX_DEFAULT_THREADS: usize = 16;

/// How input is cut up and shared among threads. None of it changes a result.
#[derive(Clone, Copy)]
pub struct Pace {
    /// Threads to use; `None` for one per core.
    pub jobs: Option<usize>,
    /// Roughly how many bytes a thread parses at a time.
    pub block_size: usize,
    /// Work on what a pipe has delivered rather than wait for a full block.
    pub live: bool,
}

impl Default for Pace {
    fn default() -> Self {
        // A block should still be in the core's own cache when it is parsed.
        Self { jobs: None, block_size: 256 << 10, live: false }
    }
}

impl Pace {
    /// How many threads to use. Counting cores reads several files, so ask only once the input proves large.
    pub fn threads(self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        self.jobs.unwrap_or_else(|| cores().min(MAX_DEFAULT_THREADS))
    }
}
