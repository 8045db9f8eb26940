//! What each key does.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::actions::Direction;
use super::state::{Mode, State};
use crate::error::Result;

/// The keys, as `?` lists them.
pub const KEYS: &[(&str, &str)] = &[
    ("arrows", "move; so do h, j, k and l, Page Up and Down, g and G"),
    ("Enter", "zoom to a frame, or show a function's callers and callees"),
    ("Esc", "go back: a list, a zoom, the search, the time, the thread"),
    ("Tab", "switch between the graph and the table of functions"),
    ("c", "show the callers and callees of the selected frame"),
    ("s", "sort the table by self or by total"),
    ("/", "search by regular expression"),
    ("n N", "go to the next or the previous match"),
    ("r", "choose a range of time: move, Space, move, Enter"),
    ("t", "list the lanes of all threads, and pick among them"),
    ("m", "go to the next measure, or to the other side of a diff"),
    ("b", "turn the graph bottom-up, or back"),
    ("p", "quit, and print the pipeline that gives this selection"),
    ("q", "quit"),
    ("mouse", "click to select, again to zoom, right to go back; drag over the lanes"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Stay,
    Suspend,
    Quit,
    /// Quit, and print the pipeline.
    Print,
}

pub fn press(state: &mut State, key: KeyEvent) -> Result<Outcome> {
    state.message = None;
    state.fit_unless_drawn();
    // Some terminals report a character that was typed with AltGr as one with both Ctrl and Alt.
    if key.modifiers == KeyModifiers::CONTROL {
        return Ok(match key.code {
            KeyCode::Char('c') => Outcome::Quit,
            KeyCode::Char('z') => Outcome::Suspend,
            // Some terminals send these for Backspace and Enter.
            KeyCode::Char('h') => press(state, KeyCode::Backspace.into())?,
            KeyCode::Char('j') => press(state, KeyCode::Enter.into())?,
            _ => Outcome::Stay,
        });
    }
    // Esc and a key that closely follows it arrive as that key with Alt.
    if key.modifiers == KeyModifiers::ALT {
        press(state, KeyCode::Esc.into())?;
    }
    match state.mode.clone() {
        Mode::Typing(text) => type_pattern(state, text, key.code),
        _ if key.code == KeyCode::Char('q') => return Ok(Outcome::Quit),
        _ if key.code == KeyCode::Char('p') => return Ok(Outcome::Print),
        Mode::Help { scroll } => state.mode = read_help(scroll, as_arrow(key.code)),
        Mode::Choosing { anchor, cursor } => choose_time(state, anchor, cursor, as_arrow(key.code))?,
        Mode::Browsing => browse(state, as_arrow(key.code))?,
    }
    Ok(Outcome::Stay)
}

/// The letters that move in vi, as the keys that they stand for.
fn as_arrow(key: KeyCode) -> KeyCode {
    match key {
        KeyCode::Char('h') => KeyCode::Left,
        KeyCode::Char('j') => KeyCode::Down,
        KeyCode::Char('k') => KeyCode::Up,
        KeyCode::Char('l') => KeyCode::Right,
        KeyCode::Char('g') => KeyCode::Home,
        KeyCode::Char('G') => KeyCode::End,
        _ => key,
    }
}

fn browse(state: &mut State, key: KeyCode) -> Result<()> {
    let page = state.areas.body.height.max(1) as isize;
    match key {
        KeyCode::Down => state.move_down(1),
        KeyCode::Up => state.move_down(-1),
        KeyCode::PageDown => state.move_down(page),
        KeyCode::PageUp => state.move_down(-page),
        KeyCode::End => state.move_down(isize::MAX),
        KeyCode::Home => state.move_down(-isize::MAX),
        KeyCode::Right => state.move_across(Direction::Forward),
        KeyCode::Left => state.move_across(Direction::Backward),
        KeyCode::Enter => state.enter()?,
        KeyCode::Esc | KeyCode::Backspace => state.go_back()?,
        KeyCode::Tab | KeyCode::BackTab => state.switch_view()?,
        KeyCode::Char('c') => state.open_selected_function()?,
        KeyCode::Char('s') => state.switch_sort_key()?,
        KeyCode::Char('/') => state.mode = Mode::Typing(String::new()),
        KeyCode::Char('n') => state.step_to_match(Direction::Forward),
        KeyCode::Char('N') => state.step_to_match(Direction::Backward),
        KeyCode::Char('r') => state.start_choosing_time(),
        KeyCode::Char('t') => state.pick_thread()?,
        KeyCode::Char('m') => state.next_measure()?,
        KeyCode::Char('b') => state.turn_over()?,
        KeyCode::Char('?') => state.mode = Mode::Help { scroll: 0 },
        _ => {}
    }
    Ok(())
}

fn type_pattern(state: &mut State, mut text: String, key: KeyCode) {
    state.mode = Mode::Browsing;
    match key {
        KeyCode::Esc => return,
        KeyCode::Enter => return state.search_for(text),
        KeyCode::Backspace => _ = text.pop(),
        KeyCode::Char(character) => text.push(character),
        _ => {}
    }
    state.mode = Mode::Typing(text);
}

fn read_help(scroll: usize, key: KeyCode) -> Mode {
    match key {
        KeyCode::Down => Mode::Help { scroll: (scroll + 1).min(KEYS.len() - 1) },
        KeyCode::Up => Mode::Help { scroll: scroll.saturating_sub(1) },
        _ => Mode::Browsing,
    }
}

fn choose_time(state: &mut State, anchor: Option<u16>, cursor: u16, key: KeyCode) -> Result<()> {
    const LEAP: u16 = 10;
    let last = state.strip().map_or(0, |strip| strip.cells - 1);
    let moved = |cursor: u16| Mode::Choosing { anchor, cursor: cursor.min(last) };
    state.mode = match key {
        KeyCode::Left => moved(cursor.saturating_sub(1)),
        KeyCode::Right => moved(cursor + 1),
        KeyCode::PageUp | KeyCode::Char('H') => moved(cursor.saturating_sub(LEAP)),
        KeyCode::PageDown | KeyCode::Char('L') => moved(cursor.saturating_add(LEAP)),
        KeyCode::Home => moved(0),
        KeyCode::End => moved(last),
        KeyCode::Char(' ') => Mode::Choosing { anchor: Some(cursor), cursor },
        KeyCode::Enter => return state.choose_time(anchor.unwrap_or(cursor), cursor),
        KeyCode::Esc => Mode::Browsing,
        _ => moved(cursor),
    };
    Ok(())
}
