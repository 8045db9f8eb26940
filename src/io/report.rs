//! Standard error: notes, the progress line, and the tally of skipped lines.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::sys::text;

const QUIET_START: Duration = Duration::from_secs(1);
const REDRAW: Duration = Duration::from_millis(200);
const ERASE_LINE: &str = "\r\x1b[K";

/// A tool's voice on standard error. Clones share one progress line; the default says nothing.
#[derive(Clone, Default)]
pub struct Report(Option<Arc<Voice>>);

struct Voice {
    tool: String,
    terminal: bool,
    progress: Mutex<Progress>,
    said: Mutex<Vec<&'static str>>,
}

struct Progress {
    due: Instant,
    shown: bool,
    bytes_read: u64,
}

impl Voice {
    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Replaces the progress line, if one shows, with `text`.
    fn print(progress: &mut Progress, text: &str) {
        let erase = if std::mem::take(&mut progress.shown) { ERASE_LINE } else { "" };
        // With standard error gone there is nowhere left to complain.
        let _ = io::stderr().write_all(format!("{erase}{text}").as_bytes());
    }
}

impl Report {
    pub fn new(tool: &str) -> Self {
        let progress = Progress { due: Instant::now() + QUIET_START, shown: false, bytes_read: 0 };
        let terminal = io::stderr().is_terminal();
        let (progress, said) = (Mutex::new(progress), Mutex::default());
        Self(Some(Arc::new(Voice { tool: tool.to_owned(), terminal, progress, said })))
    }

    /// Prints one line that does not stop the run. Control bytes in it are escaped.
    pub fn note(&self, message: impl Display) {
        self.say(text::printable(message.to_string().as_bytes()));
    }

    /// Like [`Report::note`], for what holds of many inputs and need be said of only the first.
    pub fn note_once(&self, file: &str, message: &'static str) {
        let Some(voice) = &self.0 else { return };
        let mut said = voice.said.lock().unwrap_or_else(PoisonError::into_inner);
        if !said.contains(&message) {
            said.push(message);
            self.note(format!("{file}: {message}"));
        }
    }

    pub fn error(&self, error: &Error) {
        self.say(error);
    }

    fn say(&self, message: impl Display) {
        if let Some(voice) = &self.0 {
            Voice::print(&mut voice.progress(), &format!("{}: {message}\n", voice.tool));
        }
    }

    /// Shows `message` as the progress line, on a terminal and after the first second.
    #[cfg(target_os = "linux")]
    pub fn progress(&self, message: impl Display) {
        self.redraw(0, |_| message.to_string());
    }

    /// Counts input for the progress line.
    pub fn bytes_read(&self, bytes: usize) {
        self.redraw(bytes as u64, |total| format!("read {} MB", total / 1_000_000));
    }

    fn redraw(&self, bytes: u64, message: impl FnOnce(u64) -> String) {
        let Some(voice) = self.0.as_ref().filter(|voice| voice.terminal) else { return };
        let mut progress = voice.progress();
        progress.bytes_read += bytes;
        let now = Instant::now();
        if now >= progress.due {
            let line = format!("{}: {}", voice.tool, message(progress.bytes_read));
            Voice::print(&mut progress, &line);
            (progress.due, progress.shown) = (now + REDRAW, true);
        }
    }

    /// Takes the progress line off the screen, and keeps it off for a while.
    pub fn clear_progress(&self) {
        if let Some(voice) = self.0.as_ref().filter(|voice| voice.terminal) {
            let mut progress = voice.progress();
            Voice::print(&mut progress, "");
            progress.due = Instant::now() + QUIET_START;
        }
    }
}

/// The lines of one file that were passed over: the first few in full, the rest as a count.
#[derive(Default)]
pub struct Skipped {
    first: Vec<(u64, Error)>,
    count: u64,
    /// A line that no leniency can pass over, since what follows it would be misread.
    fatal: Option<(u64, Error)>,
}

impl Skipped {
    const SHOWN: usize = 3;

    pub fn push(&mut self, line: u64, why: impl FnOnce() -> Error) {
        self.count += 1;
        if self.first.len() < Self::SHOWN {
            self.first.push((line, why()));
        }
    }

    pub fn push_fatal(&mut self, line: u64, why: Error) {
        self.fatal.get_or_insert((line, why));
    }

    /// Counts a line that is no part of the profile.
    pub fn push_stray(&mut self, number: u64, line: &[u8], cause: &str) {
        if line.contains(&0) {
            let why = Error::new("the text turns into UTF-16 or binary data here").excerpt(line);
            self.push_fatal(number, why.hint("name the parts as files of their own"));
        }
        self.push(number, || Error::new(cause).excerpt(line));
    }

    /// Like [`Skipped::push_stray`], but under `--strict` it fails on the line.
    pub fn chatter(&mut self, strict: bool, number: u64, line: &[u8], cause: &str) -> Result<()> {
        self.push_stray(number, line, cause);
        self.check(strict)
    }

    /// Takes over the tally of a block that follows `lines_before` other lines; if `strict`, fails on any.
    pub fn absorb(&mut self, block: &mut Self, lines_before: u64, strict: bool) -> Result<()> {
        self.count += std::mem::take(&mut block.count);
        self.fatal = block.fatal.take().map(|(line, why)| (lines_before + line, why));
        let room = Self::SHOWN - self.first.len();
        self.first.extend(block.first.drain(..).take(room).map(|(line, why)| (lines_before + line, why)));
        self.check(strict)
    }

    fn check(&mut self, strict: bool) -> Result<()> {
        let first = (strict && !self.first.is_empty()).then(|| self.first.remove(0));
        let earliest = self.fatal.take().into_iter().chain(first).min_by_key(|&(line, _)| line);
        earliest.map_or(Ok(()), |(line, why)| Err(why.at_line(line)))
    }

    /// Warns of the first few lines, and gives the count.
    pub fn show(self, file: &str, report: &Report) {
        for (line, why) in self.first {
            report.note(why.at_line(line).in_file(file).brief());
        }
        if self.count > 0 {
            report.note(format!("{file}: skipped {}", text::count(self.count, "line")));
        }
    }
}
