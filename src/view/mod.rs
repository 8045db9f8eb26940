//! The terminal viewer. [`State`] is what is shown, `keys` and `mouse` change it, `draw` paints it into a buffer,
//! and only `terminal` and this file touch a real terminal.

mod actions;
mod activity;
mod draw;
mod keys;
mod layout;
mod lists;
mod mouse;
mod pipeline;
mod scene;
mod screen;
mod state;
mod terminal;
#[cfg(test)]
mod tests;
mod text;
mod theme;

use std::time::Duration;

use ratatui::crossterm::event::{self, Event, KeyEventKind};

use self::keys::Outcome;
pub use self::pipeline::Invocation;
pub use self::scene::Subject;
use self::state::State;
use self::terminal::Session;
pub use self::terminal::require_terminal;
pub use self::theme::Theme;
use crate::error::Result;

/// Shows the profile until the user quits. Returns the pipeline for their selection, if they asked for it.
pub fn run(subject: Subject, invocation: &Invocation, theme: Theme) -> Result<Option<String>> {
    let mut state = State::new(subject)?;
    let mut session = Session::start()?;
    loop {
        // While keys come faster than screens, as when one is held down, only the last is drawn.
        if !event::poll(Duration::ZERO)? {
            session.draw(|buffer| draw::draw(&mut state, theme, buffer))?;
        }
        let outcome = match event::read()? {
            Event::Key(key) if key.kind != KeyEventKind::Release => keys::press(&mut state, key)?,
            Event::Mouse(mouse) => mouse::act(&mut state, mouse).map(|()| Outcome::Stay)?,
            _ => Outcome::Stay,
        };
        match outcome {
            Outcome::Stay => {}
            Outcome::Suspend => session.suspend()?,
            Outcome::Quit => return Ok(None),
            Outcome::Print => return pipeline::of(&state, invocation).map(Some),
        }
    }
}
