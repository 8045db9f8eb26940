//! Painting the state into a buffer of cells.

mod flame;
mod help;
mod line;
mod list;
mod status;
mod strip;

use ratatui::buffer::Buffer;

use super::screen::Areas;
use super::state::{Mode, State};
use super::theme::Theme;

/// On a lower screen the strip shows only while a range is being chosen.
const HEIGHT_FOR_STRIP: u16 = 14;

/// Paints the whole screen. Also fits the state to the buffer's size, and scrolls it so that the selection shows.
pub fn draw(state: &mut State, theme: Theme, buffer: &mut Buffer) {
    let screen = buffer.area;
    state.fit(screen.width);
    let wants_strip = screen.height >= HEIGHT_FOR_STRIP || matches!(state.mode, Mode::Choosing { .. });
    let status = status::of_selection(state, screen.width);
    state.areas = Areas::of(screen, wants_strip && state.scene.span.is_some(), status.len());
    let areas = state.areas;
    status::draw_title(state, areas.title, buffer);
    strip::draw(state, theme, areas.strip, buffer);
    match state.mode {
        Mode::Help { scroll } => help::draw(scroll, areas.body, buffer),
        _ if state.lists.is_empty() => flame::draw(state, theme, areas.body, buffer),
        _ => list::draw(state, theme, areas.body, buffer),
    }
    status::draw_lines(&status, areas.status, buffer);
    status::draw_prompt(state, areas.prompt, buffer);
}
