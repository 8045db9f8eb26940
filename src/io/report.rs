//! Standard error: notes, errors and the progress line.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::error::Error;
use crate::sys::text;

const QUIET_START: Duration = Duration::from_secs(1);
const REDRAW_INTERVAL: Duration = Duration::from_millis(200);
const ERASE_LINE: &str = "\r\x1b[K";

/// What a tool says on standard error. Clones share one progress line; the default says nothing.
#[derive(Clone, Default)]
pub struct Report(Option<Arc<Mutex<Console>>>);

struct Console {
    tool: String,
    is_terminal: bool,
    /// When the progress line may next be drawn.
    due: Instant,
    shows_progress: bool,
    bytes_read: u64,
    /// The messages that [`Report::note_once`] has printed.
    said: Vec<String>,
    /// The messages so far, if they are kept instead of printed.
    kept: Option<Vec<String>>,
}

impl Console {
    /// Replaces the progress line, if one shows, with `text`.
    fn print(&mut self, text: &str) {
        let erase = if std::mem::take(&mut self.shows_progress) { ERASE_LINE } else { "" };
        // With standard error gone there is nowhere left to complain.
        let _ = io::stderr().write_all(format!("{erase}{text}").as_bytes());
    }
}

impl Report {
    /// A report whose lines open with the name `tool`.
    pub fn new(tool: &str) -> Self {
        Self::with(tool, io::stderr().is_terminal(), None)
    }

    /// A report that prints nothing, and keeps its notes for [`Report::take_notes`].
    pub fn keeping() -> Self {
        Self::with("", false, Some(Vec::new()))
    }

    fn with(tool: &str, is_terminal: bool, kept: Option<Vec<String>>) -> Self {
        let (tool, due) = (tool.to_owned(), Instant::now() + QUIET_START);
        let console =
            Console { tool, is_terminal, due, shows_progress: false, bytes_read: 0, said: Vec::new(), kept };
        Self(Some(Arc::new(Mutex::new(console))))
    }

    fn console(&self) -> Option<MutexGuard<'_, Console>> {
        Some(self.0.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn take_notes(&self) -> Vec<String> {
        self.console().and_then(|mut console| console.kept.as_mut().map(std::mem::take)).unwrap_or_default()
    }

    /// Prints one line that does not stop the run. Control bytes in it are escaped.
    pub fn note(&self, message: impl Display) {
        self.say(text::printable(message.to_string().as_bytes()));
    }

    /// Like [`Report::note`], but prints `message` only for the first file that it is given with.
    pub fn note_once(&self, file: &str, message: impl Display) {
        let message = message.to_string();
        let Some(mut console) = self.console().filter(|console| !console.said.contains(&message)) else {
            return;
        };
        console.said.push(message.clone());
        drop(console);
        self.note(format!("{file}: {message}"));
    }

    /// Prints the error that ends the run.
    pub fn error(&self, error: &Error) {
        self.say(error);
    }

    fn say(&self, message: impl Display) {
        let Some(mut console) = self.console() else { return };
        let line = format!("{}: {message}\n", console.tool);
        match &mut console.kept {
            Some(kept) => kept.push(message.to_string()),
            None => console.print(&line),
        }
    }

    /// Shows `message` as the progress line, on a terminal and after the first second.
    #[cfg(all(target_os = "linux", feature = "record"))]
    pub fn progress(&self, message: impl Display) {
        self.redraw(0, |_| message.to_string());
    }

    /// Counts input for the progress line.
    pub fn bytes_read(&self, bytes: usize) {
        self.redraw(bytes as u64, |total| format!("read {} MB", total / 1_000_000));
    }

    fn redraw(&self, bytes: u64, message: impl FnOnce(u64) -> String) {
        let Some(mut console) = self.console().filter(|console| console.is_terminal) else { return };

        console.bytes_read += bytes;
        let now = Instant::now();
        if now >= console.due {
            let line = format!("{}: {}", console.tool, message(console.bytes_read));
            console.print(&line);
            console.due = now + REDRAW_INTERVAL;
            console.shows_progress = true;
        }
    }

    /// Takes the progress line off the screen, and keeps it off for a while.
    pub fn clear_progress(&self) {
        if let Some(mut console) = self.console().filter(|console| console.is_terminal) {
            console.print("");
            console.due = Instant::now() + QUIET_START;
        }
    }
}
