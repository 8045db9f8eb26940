//! Where results go: standard output, or a file that is replaced only when the run has succeeded.

use std::fs::{File, Metadata};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use super::atomic_file::AtomicFile;
use super::compression::Compressor;
use super::input::input_name;
use super::report::Report;
use super::source::standard_stream;
use crate::error::{Error, Result};
use crate::sys::text;

const BUFFER: usize = 64 << 10;

/// Buffered output. Its errors name the destination; nothing is complete before [`Output::finish`].
pub struct Output {
    writer: BufWriter<Compressor>,
    /// The file under the encoder.
    file: File,
    name: String,
    terminal: bool,
    given_width: Option<usize>,
    /// Whether control bytes are shown as `\xNN`, so that no name can drive the terminal.
    escapes_controls: bool,
    report: Report,
    atomic_file: Option<AtomicFile>,
}

impl Output {
    /// Opens `path`, or standard output for `-` or none. A name that ends in `.gz`, `.zst` or `.xz` compresses.
    pub fn open(path: Option<&Path>, report: &Report) -> Result<Self> {
        let path = path.filter(|path| path.as_os_str() != "-");
        let name = path.map_or("<stdout>".to_owned(), |path| path.display().to_string());
        let opened =
            path.map_or_else(|| standard_stream(io::stdout()).map(|file| (file, None)), AtomicFile::open);
        let (file, atomic_file) = opened.map_err(|error| Error::from(error).in_file(&name))?;
        let terminal = file.is_terminal();
        let encoder = Compressor::for_name(path, file.try_clone()?).map_err(|error| error.in_file(&name))?;
        Ok(Self {
            writer: BufWriter::with_capacity(BUFFER, encoder),
            file,
            name,
            terminal,
            given_width: None,
            escapes_controls: terminal,
            report: report.clone(),
            atomic_file,
        })
    }

    pub fn is_terminal(&self) -> bool {
        self.terminal
    }

    pub fn is_compressed(&self) -> bool {
        !matches!(self.writer.get_ref(), Compressor::Plain(_))
    }

    /// Overrides the width of a line, if one is given. 0 means no limit.
    pub fn set_width(&mut self, width: Option<usize>) {
        self.given_width = width;
    }

    /// How many characters fit on a line: the width that was set, else `COLUMNS`, else a terminal's own.
    pub fn width(&self) -> Option<usize> {
        let stated = || std::env::var("COLUMNS").ok()?.parse().ok().filter(|&width| width > 0);
        let reported = || self.terminal.then(|| reported_width(&self.file).unwrap_or(80));
        self.given_width.or_else(stated).or_else(reported).filter(|&width| width > 0)
    }

    /// Lets escape codes through to a terminal. The caller then makes names printable itself.
    pub fn allow_colour(&mut self) {
        self.escapes_controls = false;
    }

    /// For output that is not text; `what` names it.
    pub fn refuse_terminal(&self, what: &str) -> Result<()> {
        if self.terminal {
            return Err(
                Error::new(format!("will not write {what} to a terminal")).hint("use -o FILE, or a pipe")
            );
        }
        Ok(())
    }

    /// For a tool that writes while it reads: fails if one of `inputs` (`-` is standard input) is the very
    /// file being written, as after `*.folded > all.folded`. With `-o` that cannot happen.
    pub fn refuse_as_input(&self, inputs: &[PathBuf]) -> Result<()> {
        let Some(output_id) = regular_file_id(self.file.metadata()) else { return Ok(()) };
        for path in inputs {
            let is_stdin = path.as_os_str() == "-";
            let metadata = if is_stdin { standard_stream(io::stdin())?.metadata() } else { path.metadata() };
            if regular_file_id(metadata) == Some(output_id) {
                let error = Error::new("this input is also the output").in_file(&input_name(path));
                return Err(error.hint("use -o FILE, which replaces the file only at the end"));
            }
        }
        Ok(())
    }

    pub fn put(&mut self, bytes: impl AsRef<[u8]>) -> Result<()> {
        Ok(self.write_all(bytes.as_ref())?)
    }

    /// Flushes, and puts the file in its place.
    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        self.writer.get_mut().finish().map_err(|error| self.named(error))?;
        let replaced = self.atomic_file.take().map_or(Ok(()), |atomic_file| atomic_file.commit(&self.file));
        Ok(replaced.map_err(|error| self.named(error))?)
    }

    /// Writes up to the first tab or newline, which are the only control bytes let through.
    fn write_escaped(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (text, layout) = bytes.split_at(memchr::memchr2(b'\n', b'\t', bytes).unwrap_or(bytes.len()));
        let layout = &layout[..layout.len().min(1)];
        self.writer.write_all(text::printable(text).as_bytes())?;
        self.writer.write_all(layout)?;
        Ok(text.len() + layout.len())
    }

    fn named(&self, error: io::Error) -> io::Error {
        if error.kind() == io::ErrorKind::Interrupted {
            return error;
        }
        Error::from(error).in_file(&self.name).into()
    }
}

impl Write for Output {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.terminal {
            self.report.clear_progress();
        }
        let written =
            if self.escapes_controls { self.write_escaped(bytes) } else { self.writer.write(bytes) };
        written.map_err(|error| self.named(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush().map_err(|error| self.named(error))
    }
}

#[cfg(unix)]
fn reported_width(terminal: &File) -> Option<usize> {
    let columns = rustix::termios::tcgetwinsize(terminal).ok()?.ws_col;
    (columns > 0).then_some(columns.into())
}

#[cfg(not(unix))]
fn reported_width(_: &File) -> Option<usize> {
    None
}

/// The device and inode of a regular file.
#[cfg(unix)]
fn regular_file_id(metadata: io::Result<Metadata>) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    metadata.ok().filter(Metadata::is_file).map(|metadata| (metadata.dev(), metadata.ino()))
}

#[cfg(not(unix))]
fn regular_file_id(_: io::Result<Metadata>) -> Option<(u64, u64)> {
    None
}
