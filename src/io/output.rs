//! Where results go: standard output, or a file that is replaced only when the run has succeeded.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use super::Report;
use super::draft::Draft;
use crate::error::{Error, Result};
use crate::sys::text;

const BUFFER: usize = 64 << 10;

/// Buffered output. Its errors name the destination; nothing is complete before [`Output::finish`].
pub struct Output {
    writer: BufWriter<File>,
    name: String,
    terminal: bool,
    /// Whether control bytes are shown as `\xNN`, so that no name can drive the terminal.
    guarded: bool,
    report: Report,
    draft: Option<Draft>,
}

impl Output {
    /// Opens `path`, or standard output for `-` or none.
    pub fn open(path: Option<&Path>, report: &Report) -> Result<Self> {
        let path = path.filter(|path| path.as_os_str() != "-");
        let name = path.map_or("<stdout>".to_owned(), |path| path.display().to_string());
        let opened = path.map_or_else(|| stdout_as_file().map(|file| (file, None)), Draft::open);
        let (file, draft) = opened.map_err(|error| Error::from(error).in_file(&name))?;
        let terminal = file.is_terminal();
        Ok(Self {
            writer: BufWriter::with_capacity(BUFFER, file),
            name,
            terminal,
            guarded: terminal,
            report: report.clone(),
            draft,
        })
    }

    pub fn is_terminal(&self) -> bool {
        self.terminal
    }

    /// How many characters fit on a line, if this is a terminal. `COLUMNS` overrides what it reports.
    pub fn terminal_width(&self) -> Option<usize> {
        let stated = || std::env::var("COLUMNS").ok()?.parse().ok().filter(|&width| width > 0);
        self.terminal.then(|| stated().or_else(|| reported_width(self.writer.get_ref())).unwrap_or(80))
    }

    /// Lets escape codes through to a terminal. The caller then makes names printable itself.
    pub fn allow_colour(&mut self) {
        self.guarded = false;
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

    pub fn put(&mut self, bytes: impl AsRef<[u8]>) -> Result<()> {
        Ok(self.write_all(bytes.as_ref())?)
    }

    /// Flushes, and puts the file in its place.
    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        let replaced = self.draft.take().map_or(Ok(()), |draft| draft.replace_target(self.writer.get_ref()));
        Ok(replaced.map_err(|error| self.named(error))?)
    }

    fn write_guarded(&mut self, bytes: &[u8]) -> io::Result<usize> {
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
        let written = if self.guarded { self.write_guarded(bytes) } else { self.writer.write(bytes) };
        written.map_err(|error| self.named(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush().map_err(|error| self.named(error))
    }
}

#[cfg(unix)]
fn reported_width(terminal: &File) -> Option<usize> {
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: the descriptor is open, and this request writes one `winsize` or nothing.
    unsafe { libc::ioctl(std::os::fd::AsRawFd::as_raw_fd(terminal), libc::TIOCGWINSZ, &raw mut size) };
    (size.ws_col > 0).then_some(size.ws_col.into())
}

#[cfg(not(unix))]
fn reported_width(_: &File) -> Option<usize> {
    None
}

#[cfg(unix)]
fn stdout_as_file() -> io::Result<File> {
    std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned().map(File::from)
}

#[cfg(windows)]
fn stdout_as_file() -> io::Result<File> {
    std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned().map(File::from)
}
