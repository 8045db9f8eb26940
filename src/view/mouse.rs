//! What the mouse does.

use ratatui::crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::state::{Mode, State};
use crate::error::Result;

pub fn act(state: &mut State, event: MouseEvent) -> Result<()> {
    state.fit_unless_drawn();
    let place = Position::new(event.column, event.row);
    let cell = place.x.saturating_sub(state.strip().map_or(0, |strip| strip.left));
    match (event.kind, state.mode.clone()) {
        (MouseEventKind::Down(MouseButton::Left), _) if state.areas.strip.contains(place) => {
            state.mode = Mode::Choosing { anchor: Some(cell), cursor: cell };
        }
        (MouseEventKind::Drag(MouseButton::Left), Mode::Choosing { anchor, .. }) => {
            state.mode = Mode::Choosing { anchor, cursor: cell };
        }
        (MouseEventKind::Up(MouseButton::Left), Mode::Choosing { anchor: Some(anchor), .. }) => {
            state.choose_time(anchor, cell)?;
        }
        (MouseEventKind::Down(MouseButton::Left), Mode::Browsing) if state.areas.body.contains(place) => {
            click(state, place.x, (place.y - state.areas.body.y).into())?;
        }
        (MouseEventKind::Down(MouseButton::Right), Mode::Browsing) => state.go_back()?,
        (MouseEventKind::ScrollDown, Mode::Browsing) => state.move_down(1),
        (MouseEventKind::ScrollUp, Mode::Browsing) => state.move_down(-1),
        _ => {}
    }
    Ok(())
}

/// Selects what lies in a line of the body, or enters it if it was selected already.
fn click(state: &mut State, cell: u16, line: usize) -> Result<()> {
    let (cursor, clicked) = match state.lists.last_mut() {
        Some(list) => {
            // The first line of a list has the titles of its columns.
            let entry =
                line.checked_sub(1).map(|line| list.scroll + line).filter(|&at| at < list.entries.len());
            (&mut list.cursor, entry)
        }
        None => (&mut state.cursor, state.layout.block_at(cell, state.top_level + line)),
    };
    match clicked {
        Some(clicked) if std::mem::replace(cursor, clicked) == clicked => state.enter(),
        _ => Ok(()),
    }
}
