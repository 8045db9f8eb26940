//! The lines of text around the body: the title, the selection's status and the prompt.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};
use unicode_width::UnicodeWidthStr;

use super::lanes;
use super::line::put;
use crate::analysis::diff::AFTER;
use crate::model::Weight;
use crate::sys::text::{count, printable};
use crate::view::lists::Entry;
use crate::view::scene::Scene;
use crate::view::state::{Mode, State};
use crate::view::text::{percent, points, wrapped};

/// No screen has room for more lines of one name.
const MOST_LINES: usize = 100;

/// The total, and all that narrows or turns the view.
pub fn draw_title(state: &State, area: Rect, buffer: &mut Buffer) {
    let scene = &state.scene;
    let mut parts = vec![scene.measure().describe(scene.profile().total(scene.narrowing.column))];
    if scene.is_diff() {
        parts.push(if scene.narrowing.column == AFTER { "diff, after" } else { "diff, before" }.to_owned());
    }
    parts.extend(scene.narrowing.lanes.as_ref().map(|lanes| threads_text(scene, lanes)));
    parts.extend(scene.narrowing.time.as_ref().map(lanes::describe));
    parts.extend(scene.is_bottom_up.then(|| "bottom-up".to_owned()));
    put(buffer, area, parts.join(" · "), Style::new().add_modifier(Modifier::BOLD));
}

fn threads_text(scene: &Scene, lanes: &[usize]) -> String {
    match lanes {
        _ if lanes == scene.active_lanes() => {
            format!("{} left out (t)", count((scene.idle.len() - lanes.len()) as u64, "idle thread"))
        }
        [lane] => format!("thread {}", printable(&scene.lane_name(*lane))),
        _ => {
            format!("{} threads {}", lanes.len(), printable(scene.thread(lanes[0]).name.unwrap_or_default()))
        }
    }
}

/// What the status tells of the selected entry or block.
#[derive(Default)]
struct Selected<'a> {
    name: &'a [u8],
    total: Option<Weight>,
    own: Option<Weight>,
    change: Option<f64>,
}

impl<'a> Selected<'a> {
    fn entry(entry: &'a Entry) -> Self {
        let change = entry.shares.map(|shares| shares.change);
        Self { name: &entry.name, total: entry.total, own: entry.own, change }
    }

    fn block(state: &'a State) -> Self {
        let scene = &state.scene;
        let block = &state.layout.blocks[state.cursor];
        let name = block.frame.map_or(&b"all"[..], |frame| scene.graph().catalog.name(frame));
        let is_freed = state.layout.is_under(state.cursor, scene.freed);
        let signed = |weight: Weight| if is_freed { weight.negated() } else { weight };
        // Bottom-up, a node's weight is that of a leaf under some callers, so only a leaf has any of its own.
        let leaf_level = 1 + usize::from(scene.freed.is_some());
        let own = if scene.is_bottom_up {
            (block.level == leaf_level).then_some(block.total)
        } else {
            Some(block.own)
        };
        Self { name, total: Some(signed(block.total)), own: own.map(signed), change: block.change }
    }
}

/// The lines that give the selection's figures and its whole name, on a screen of this width.
pub fn of_selection(state: &State, width: u16) -> Vec<String> {
    let scene = &state.scene;
    let Selected { name, total, own, change } = match state.lists.last() {
        Some(list) => list.selected().map(Selected::entry).unwrap_or_default(),
        None => Selected::block(state),
    };
    let figure = |word: &str, weight| {
        format!("{word} {} ({})", scene.measure().scaled(weight), percent(scene.share(weight)))
    };
    let figures = [
        total.map(|total| figure("total", total)),
        own.map(|own| figure("self", own)),
        change.map(|change| format!("change {} points", points(change))),
    ];
    let figures = figures.into_iter().flatten().collect::<Vec<_>>().join("  ");
    let name = printable(name);
    [figures].into_iter().chain(wrapped(&name, width.into()).take(MOST_LINES).map(str::to_owned)).collect()
}

pub fn draw_lines(lines: &[String], area: Rect, buffer: &mut Buffer) {
    for (text, line) in lines.iter().zip(area.rows()) {
        put(buffer, line, text, Style::new());
    }
}

pub fn draw_prompt(state: &State, area: Rect, buffer: &mut Buffer) {
    let hint = Style::new().add_modifier(Modifier::DIM);
    let (text, style) = match (&state.mode, &state.message, &state.search) {
        (Mode::Typing(text), ..) => (end_that_fits(&format!("/{text}_"), area.width), Style::new()),
        (Mode::Choosing { anchor: None, .. }, ..) => ("Space starts the range  Esc cancels".to_owned(), hint),
        (Mode::Choosing { .. }, ..) => ("Enter ends the range  Esc cancels".to_owned(), hint),
        (Mode::Help { .. }, ..) => ("Esc closes  arrows scroll".to_owned(), hint),
        (_, Some(message), _) => (message.clone(), Style::new()),
        (_, _, Some(search)) => {
            let step = search.step.map(|step| format!("  {} of {}", step.index + 1, step.count));
            (
                format!("Matched {}{}  /{}", percent(search.share), step.unwrap_or_default(), search.text),
                Style::new(),
            )
        }
        _ => ("? keys  q quit  Tab table  / search  Enter zoom  Esc back".to_owned(), hint),
    };
    put(buffer, area, text, style);
}

/// What is being typed loses its start, so that the last key always shows.
fn end_that_fits(text: &str, width: u16) -> String {
    let ends = text.char_indices().rev().map(|(start, _)| &text[start..]);
    ends.take_while(|end| end.width() <= width.into()).last().unwrap_or_default().to_owned()
}
