//! Painting the state into a buffer of cells.

mod flame;
mod help;
mod lanes;
mod line;
mod list;
mod status;

use ratatui::buffer::Buffer;

use super::screen::Areas;
use super::state::{Mode, State};
use super::theme::Theme;

/// On a lower screen the lanes show only while a range is being chosen.
const HEIGHT_FOR_STRIP: u16 = 14;

/// Paints the whole screen. Also fits the state to the buffer's size, and scrolls it so that the selection shows.
pub fn draw(state: &mut State, theme: Theme, buffer: &mut Buffer) {
    let screen = buffer.area;
    state.fit(screen.width);
    let wants_strip = screen.height >= HEIGHT_FOR_STRIP || matches!(state.mode, Mode::Choosing { .. });
    let status = status::of_selection(state, screen.width);
    let activity = state.activity.as_ref().filter(|_| wants_strip);
    let lanes = activity.map_or(0, |activity| lanes::listed(state, activity)[0].len());
    state.areas = Areas::of(screen, lanes, status.len());
    let areas = state.areas;
    status::draw_title(state, areas.title, buffer);
    lanes::draw(state, theme, areas.strip, buffer);
    match state.mode {
        Mode::Help { scroll } => help::draw(scroll, areas.body, buffer),
        _ if state.lists.is_empty() => flame::draw(state, theme, areas.body, buffer),
        _ => list::draw(state, theme, areas.body, buffer),
    }
    status::draw_lines(&status, areas.status, buffer);
    status::draw_prompt(state, areas.prompt, buffer);
}
