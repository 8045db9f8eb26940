//! One input: a file, a pipe or a decoded stream, with look-ahead for telling its format.

use std::fs::File;
use std::io::{self, BufRead, Read, Seek};
use std::path::{Path, PathBuf};

use super::Report;
use super::buffer::Buffer;
use crate::error::{Error, Result};

/// How much of an input is looked at to tell its format and encoding.
pub const HEAD: usize = 64 << 10;

/// The most that a format which cannot stream may unpack to.
pub const MAX_WHOLE: usize = 1 << 30;

/// How input is cut up and shared out. None of it changes a result.
#[derive(Clone, Copy)]
pub struct Pace {
    /// Threads to use; `None` for one per core.
    pub jobs: Option<usize>,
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
    /// Counting cores reads several files, so small inputs never ask.
    pub fn threads(self) -> usize {
        self.jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, |n| n.get().min(16)))
    }
}

enum Source {
    /// A regular file, and how many bytes were left in it when it was opened.
    File(File, u64),
    Stream(Box<dyn Read + Send>),
}

impl Read for Source {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        loop {
            let result = match self {
                Self::File(file, _) => file.read(into),
                Self::Stream(stream) => stream.read(into),
            };
            if !matches!(&result, Err(error) if error.kind() == io::ErrorKind::Interrupted) {
                return result;
            }
        }
    }
}

pub struct Input {
    name: String,
    path: Option<PathBuf>,
    source: Source,
    /// Read from the source but not yet consumed: `buffer[start..end]`.
    buffer: Buffer,
    start: usize,
    end: usize,
    ended: bool,
    pace: Pace,
    report: Report,
    /// Whether reads count towards the progress line; only the innermost layer's do.
    counted: bool,
}

impl Input {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path, pace: Pace, report: &Report) -> Result<Self> {
        let is_stdin = path.as_os_str() == "-";
        let name = if is_stdin { "<stdin>".to_owned() } else { path.display().to_string() };
        let file = if is_stdin { stdin_as_file() } else { File::open(path) };
        let source = file.and_then(source_of).map_err(|error| Error::from(error).in_file(&name))?;
        let path = (!is_stdin && matches!(source, Source::File(..))).then(|| path.to_owned());
        Ok(Self { path, counted: true, ..Self::over(source, name, pace, report.clone()) })
    }

    /// Reads from anything else, such as another program's output.
    pub fn new(name: &str, reader: impl Read + Send + 'static, pace: Pace, report: &Report) -> Self {
        Self::over(Source::Stream(Box::new(reader)), name.to_owned(), pace, report.clone())
    }

    fn over(source: Source, name: String, pace: Pace, report: Report) -> Self {
        let live = pace.live && matches!(source, Source::Stream(_));
        let (buffer, pace) = (Buffer::default(), Pace { live, ..pace });
        Self {
            name,
            path: None,
            source,
            buffer,
            start: 0,
            end: 0,
            ended: false,
            pace,
            report,
            counted: false,
        }
    }

    /// The same input, seen through a decoder.
    pub(super) fn through<R: Read + Send + 'static>(
        self,
        wrap: impl FnOnce(Self) -> Result<R>,
    ) -> Result<Self> {
        let (name, pace, report) = (self.name.clone(), self.pace, self.report.clone());
        Ok(Self::new(&name, wrap(self)?, pace, &report))
    }

    /// What messages call this input.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where the bytes lie, if they are a named, regular, uncompressed file.
    #[cfg_attr(not(feature = "perf-data"), expect(dead_code, reason = "only that reader seeks"))]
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
        let all = self.ended && len < wanted;
        let head = &self.buffer[self.start..self.start + len];
        Ok((if all { head } else { &head[..memchr::memrchr(b'\n', head).map_or(0, |at| at + 1)] }, all))
    }

    fn read_more(&mut self) -> io::Result<()> {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        if self.end == self.buffer.len() {
            let first = match self.source {
                Source::File(_, len) => len.min(HEAD as u64 - 1) as usize + 1,
                Source::Stream(_) => HEAD,
            };
            self.buffer.make_room(first.max(2 * self.end), self.end);
        }
        let got = self.source.read(&mut self.buffer[self.end..])?;
        self.end += got;
        self.note_read(got);
        Ok(())
    }

    fn note_read(&mut self, got: usize) {
        self.ended = got == 0;
        if self.counted {
            self.report.bytes_read(got);
        }
    }

    /// All that is left, if it has been read already.
    pub(super) fn all_buffered(&self) -> Option<&[u8]> {
        self.ended.then(|| &self.buffer[self.start..self.end])
    }

    /// The file underneath and the offset of the next byte, if threads can read it side by side.
    #[cfg(unix)]
    pub(super) fn as_file(&self) -> Option<(&File, u64)> {
        let Source::File(file, 1..) = &self.source else { return None };
        let mut handle: &File = file;
        Some((file, handle.stream_position().ok()?.checked_sub((self.end - self.start) as u64)?))
    }

    /// All that is left, for a format that cannot stream; `format` names it in the refusal.
    pub fn read_whole(&mut self, format: &str) -> Result<Vec<u8>> {
        let mut whole = Vec::new();
        loop {
            let chunk = self.fill_buf()?;
            let len = chunk.len();
            if len == 0 {
                return Ok(whole);
            }
            if whole.len() + len > MAX_WHOLE {
                return Err(Error::new(format!(
                    "{format} is held whole, and this is over the limit of 1 GiB"
                )));
            }
            if whole.capacity() - whole.len() < len {
                let capacity = (whole.len() + len).next_power_of_two();
                let grown = whole.try_reserve_exact(capacity - whole.len());
                grown.map_err(|_| Error::new(format!("not enough memory to hold {format} whole")))?;
            }
            whole.extend_from_slice(chunk);
            self.consume(len);
        }
    }
}

impl Read for Input {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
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

fn source_of(mut file: File) -> io::Result<Source> {
    let metadata = file.metadata()?;
    if metadata.is_dir() {
        return Err(Error::new("this is a directory; name the profiles in it instead").into());
    }
    if metadata.is_file() {
        let left = metadata.len().saturating_sub(file.stream_position()?);
        return Ok(Source::File(file, left));
    }
    widen_pipe(&file);
    Ok(Source::Stream(Box::new(file)))
}

/// With the default 64 KiB, writer and reader spend much of their time waking each other.
#[cfg(target_os = "linux")]
fn widen_pipe(pipe: &File) {
    use std::os::fd::AsRawFd;
    // SAFETY: the descriptor is open, and this request takes no pointer. A refusal changes nothing.
    unsafe { libc::fcntl(pipe.as_raw_fd(), libc::F_SETPIPE_SZ, 1 << 20) };
}

#[cfg(not(target_os = "linux"))]
fn widen_pipe(_: &File) {}

#[cfg(unix)]
fn stdin_as_file() -> io::Result<File> {
    std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned().map(File::from)
}

#[cfg(windows)]
fn stdin_as_file() -> io::Result<File> {
    std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned().map(File::from)
}
