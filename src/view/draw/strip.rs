//! The load over time, and the range of it that is chosen.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::line::put;
use crate::model;
use crate::view::state::{Mode, State};
use crate::view::theme::Theme;

const BARS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];

pub fn draw(state: &State, theme: Theme, area: Rect, buffer: &mut Buffer) {
    let Some(strip) = state.strip().filter(|_| !area.is_empty()) else { return };
    let scene = &state.scene;
    let mut loads = vec![0.0; strip.cells.into()];
    for (interval, weight) in scene.subject.sliced.load(&scene.narrowing) {
        loads[usize::from(strip.cell_of(interval))] += weight.magnitude().to_f64();
    }
    // Some cells hold one interval more than others.
    for (cell, load) in (0..).zip(&mut loads) {
        let intervals = strip.intervals(cell, cell);
        *load /= (intervals.end - intervals.start) as f64;
    }
    let highest = loads.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let chosen = match state.mode {
        Mode::Choosing { anchor, cursor } => Some(strip.intervals(anchor.unwrap_or(cursor), cursor)),
        _ => scene.narrowing.intervals.clone(),
    };
    for (cell, load) in (0..).zip(loads) {
        let is_chosen =
            chosen.as_ref().is_some_and(|chosen| chosen.contains(&strip.intervals(cell, cell).start));
        let bar = BARS[(load / highest * (BARS.len() - 1) as f64).ceil() as usize];
        let style = if is_chosen { theme.selected() } else { Style::new() };
        put(buffer, Rect::new(area.x + cell, area.y, 1, 1), bar, style);
    }
    let whole = describe(state, &strip.intervals(0, strip.cells));
    let times = chosen.map_or(whole.clone(), |chosen| format!("{}, of {whole}", describe(state, &chosen)));
    put(buffer, area.rows().nth(1).unwrap_or_default(), times, Style::new());
}

/// Such as `200 ms to 1.5 s`.
pub fn describe(state: &State, intervals: &Range<u64>) -> String {
    let time =
        |interval: u64| model::duration(interval.saturating_mul(state.scene.subject.sliced.resolution));
    format!("{} to {}", time(intervals.start), time(intervals.end))
}
