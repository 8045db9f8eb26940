//! Taking the terminal over, and giving it back on every way out.

use std::io::{self, BufWriter, IsTerminal, Write};

use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::{DisableMouseCapture, EnableMouseCapture};
use ratatui::crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::crossterm::{cursor, execute};

use crate::error::{Error, Result};
use crate::sys::allocator;
#[cfg(unix)]
use crate::sys::last_words;

/// Refuses to go on where nobody could see a screen or press a key.
pub fn require_terminal() -> Result<()> {
    let has_screen = io::stdout().is_terminal() || io::stderr().is_terminal();
    // With a pipe as standard input, keys come from the controlling terminal.
    let has_keys = io::stdin().is_terminal() || !cfg!(unix) || std::fs::File::open("/dev/tty").is_ok();
    if has_screen && has_keys {
        return Ok(());
    }
    Err(Error::new("there is no terminal to show the profile on")
        .hint("over ssh, use `ssh -t`; stack-top and stack-tree print text, and stack-flame writes a file"))
}

/// The terminal, from when it is taken over until this is dropped.
pub struct Session(Terminal<CrosstermBackend<BufWriter<Box<dyn Write>>>>);

impl Session {
    pub fn start() -> Result<Self> {
        let report_panic = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            report_panic(panic);
        }));
        allocator::before_exit(give_back);
        #[cfg(unix)]
        give_back_on_signals()?;
        let screen: Box<dyn Write> =
            if io::stdout().is_terminal() { Box::new(io::stdout()) } else { Box::new(io::stderr()) };
        let session = Self(Terminal::new(CrosstermBackend::new(BufWriter::new(screen)))?);
        take_over()?;
        Ok(session)
    }

    pub fn draw(&mut self, paint: impl FnOnce(&mut Buffer)) -> Result<()> {
        self.0.draw(|frame| paint(frame.buffer_mut()))?;
        Ok(())
    }

    /// Does what Ctrl-Z does in other programs, and returns when the shell resumes this one.
    pub fn suspend(&mut self) -> Result<()> {
        give_back();
        #[cfg(unix)]
        {
            use rustix::process::{Signal, kill_current_process_group};
            kill_current_process_group(Signal::TSTP).map_err(io::Error::from)?;
        }
        take_over()?;
        // `take_over` cleared the screen, so the next drawing must be compared with an empty buffer.
        self.0.swap_buffers();
        Ok(())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        give_back();
    }
}

/// Calls `write` on standard output, or on standard error if the output is redirected to catch the pipeline.
fn with_screen(write: fn(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    if io::stdout().is_terminal() { write(&mut io::stdout()) } else { write(&mut io::stderr()) }
}

fn take_over() -> io::Result<()> {
    #[cfg(unix)]
    last_words::set_due(true);
    terminal::enable_raw_mode()?;
    with_screen(|mut screen| {
        execute!(&mut screen, EnterAlternateScreen, Clear(ClearType::All), EnableMouseCapture)
    })
}

fn give_back() {
    // An error here means that the terminal is gone, so there is nothing to restore.
    let _ = with_screen(leave);
    let _ = terminal::disable_raw_mode();
    #[cfg(unix)]
    last_words::set_due(false);
}

fn leave(mut screen: &mut dyn Write) -> io::Result<()> {
    execute!(&mut screen, DisableMouseCapture, LeaveAlternateScreen, cursor::Show)
}

#[cfg(unix)]
fn give_back_on_signals() -> io::Result<()> {
    use std::os::fd::AsFd;

    let mut text = Vec::new();
    leave(&mut text)?;
    if io::stdout().is_terminal() {
        last_words::prepare(io::stdout().as_fd(), text)
    } else {
        last_words::prepare(io::stderr().as_fd(), text)
    }
}
