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
pub struct Report(Option<Arc<Console>>);

struct Console {
    tool: String,
    is_terminal: bool,
    progress: Mutex<Progress>,
    /// The messages that [`Report::note_once`] has printed.
    said: Mutex<Vec<&'static str>>,
    /// The messages so far, if they are kept instead of printed.
    kept: Option<Mutex<Vec<String>>>,
}

struct Progress {
    /// When the line may next be drawn.
    due: Instant,
    shown: bool,
    bytes_read: u64,
}

impl Console {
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
    /// A report whose lines open with the name `tool`.
    pub fn new(tool: &str) -> Self {
        Self::with(tool, io::stderr().is_terminal(), None)
    }

    /// A report that prints nothing, and keeps its notes for [`Report::take_notes`].
    pub fn keeping() -> Self {
        Self::with("", false, Some(Mutex::default()))
    }

    fn with(tool: &str, is_terminal: bool, kept: Option<Mutex<Vec<String>>>) -> Self {
        let progress =
            Mutex::new(Progress { due: Instant::now() + QUIET_START, shown: false, bytes_read: 0 });
        Self(Some(Arc::new(Console {
            tool: tool.to_owned(),
            is_terminal,
            progress,
            said: Mutex::default(),
            kept,
        })))
    }

    pub fn take_notes(&self) -> Vec<String> {
        self.kept().map(|mut kept| std::mem::take(&mut *kept)).unwrap_or_default()
    }

    fn kept(&self) -> Option<MutexGuard<'_, Vec<String>>> {
        Some(self.0.as_ref()?.kept.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Prints one line that does not stop the run. Control bytes in it are escaped.
    pub fn note(&self, message: impl Display) {
        self.say(text::printable(message.to_string().as_bytes()));
    }

    /// Like [`Report::note`], but prints `message` only for the first file that it is given with.
    pub fn note_once(&self, file: &str, message: &'static str) {
        let Some(console) = &self.0 else { return };
        let mut said = console.said.lock().unwrap_or_else(PoisonError::into_inner);
        if !said.contains(&message) {
            said.push(message);
            self.note(format!("{file}: {message}"));
        }
    }

    /// Prints the error that ends the run.
    pub fn error(&self, error: &Error) {
        self.say(error);
    }

    fn say(&self, message: impl Display) {
        if let Some(mut kept) = self.kept() {
            kept.push(message.to_string());
        } else if let Some(console) = &self.0 {
            Console::print(&mut console.progress(), &format!("{}: {message}\n", console.tool));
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
        let Some(console) = self.0.as_ref().filter(|console| console.is_terminal) else { return };
        let mut progress = console.progress();
        progress.bytes_read += bytes;
        let now = Instant::now();
        if now >= progress.due {
            let line = format!("{}: {}", console.tool, message(progress.bytes_read));
            Console::print(&mut progress, &line);
            progress.due = now + REDRAW_INTERVAL;
            progress.shown = true;
        }
    }

    /// Takes the progress line off the screen, and keeps it off for a while.
    pub fn clear_progress(&self) {
        if let Some(console) = self.0.as_ref().filter(|console| console.is_terminal) {
            let mut progress = console.progress();
            Console::print(&mut progress, "");
            progress.due = Instant::now() + QUIET_START;
        }
    }
}
