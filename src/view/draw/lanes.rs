//! A lane for each of the busiest threads, and the range of time that is chosen.
//!
//! A bar is as high as the thread ran, and a dot is waiting. During a search, the bars that stand out are as high
//! as the matches, whether they ran or waited.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};

use super::line::put;
use crate::model::{self, Nanoseconds};
use crate::sys::text::count;
use crate::view::activity::{Activity, CellLoad};
use crate::view::state::{Mode, State};
use crate::view::theme::Theme;

/// The full block is left out, since it would join a lane to the one above.
const BARS: [&str; 7] = ["▁", "▂", "▃", "▄", "▅", "▆", "▇"];
const DOT: &str = "·";

/// The least distance between two ticks, in cells.
const TICK_SPACING: u64 = 12;

/// The places of the lanes that are in the selection, busiest first: those to show, and the folded ones.
pub fn listed(state: &State, activity: &Activity) -> [Vec<usize>; 2] {
    let narrowing = &state.scene.narrowing;
    let in_selection =
        |places: &[usize]| Vec::from_iter(places.iter().copied().filter(|&at| narrowing.has_lane(at)));
    match in_selection(&activity.arrangement.busy) {
        busy if busy.is_empty() => [in_selection(&activity.arrangement.folded), Vec::new()],
        busy => [busy, in_selection(&activity.arrangement.folded)],
    }
}

/// The last line of `area` is the axis. The lanes that have no line of their own share the last one above it.
pub fn draw(state: &State, theme: Theme, area: Rect, buffer: &mut Buffer) {
    let Some(activity) = state.activity.as_ref().filter(|_| area.height > 1) else { return };
    let [shown, folded] = listed(state, activity);
    let lines = usize::from(area.height - 1);
    let (alone, together) = shown.split_at(if shown.len() > lines { lines - 1 } else { shown.len() });
    let rest = format!("{} {}", together.len(), if alone.is_empty() { "threads" } else { "others" });
    let own = alone.chunks(1).map(|lane| (state.scene.lane_name(lane[0]), lane));
    let rows = own.chain((!together.is_empty()).then(|| (rest.into_bytes(), together)));
    for ((name, lanes), line) in rows.zip(area.rows()) {
        put(buffer, Rect { width: activity.strip.left.saturating_sub(1), ..line }, name, Style::new());
        draw_cells(state, activity, lanes, theme, line, buffer);
    }
    let axis = area.rows().next_back().unwrap_or_default();
    let dim = Style::new().add_modifier(Modifier::DIM);
    if !folded.is_empty() {
        // A thread may be folded for its lack of weight in this measure, however busy it is in another.
        let are_idle = folded.iter().all(|&lane| state.scene.idle[lane]);
        put(
            buffer,
            Rect { width: activity.strip.left, ..axis },
            count(folded.len() as u64, if are_idle { "idle thread" } else { "more thread" }),
            dim,
        );
    }
    let axis = Rect { x: axis.x + activity.strip.left, width: activity.strip.cells, ..axis };
    match chosen_time(state, activity).filter(|_| matches!(state.mode, Mode::Choosing { .. })) {
        Some(time) => put(buffer, Rect { width: area.width, ..axis }, describe(&time), Style::new()),
        None => draw_ticks(activity, axis, dim, buffer),
    }
}

fn chosen_time(state: &State, activity: &Activity) -> Option<Range<Nanoseconds>> {
    match state.mode {
        Mode::Choosing { anchor, cursor } => Some(activity.strip.time(anchor.unwrap_or(cursor), cursor)),
        _ => state.scene.narrowing.time.clone(),
    }
}

/// Draws what these lanes did, in the part of a line that the strip takes.
pub fn draw_cells(
    state: &State,
    activity: &Activity,
    lanes: &[usize],
    theme: Theme,
    line: Rect,
    buffer: &mut Buffer,
) {
    let bar = |load: f32| BARS[((load * BARS.len() as f32).round() as usize).clamp(1, BARS.len()) - 1];
    let chosen = chosen_time(state, activity);
    let dim = Style::new().add_modifier(Modifier::DIM);
    for (cell, CellLoad { running, waiting, matched }) in (0..).zip(activity.of_lanes(lanes)) {
        let (symbol, style) = match &state.search {
            Some(_) if matched > 0.0 => (bar(matched), theme.matched_bar()),
            Some(_) if running > 0.0 => {
                (if theme == Theme::Colours { bar(running) } else { DOT }, theme.faded_bar())
            }
            None if running > 0.0 => (bar(running), theme.bar()),
            _ => (if waiting > 0.0 { DOT } else { " " }, dim),
        };
        let is_chosen =
            chosen.as_ref().is_some_and(|time| time.contains(&activity.strip.time(cell, cell).start));
        let style = if is_chosen { theme.selected().patch(style) } else { style };
        put(buffer, Rect::new(line.x + activity.strip.left + cell, line.y, 1, 1), symbol, style);
    }
}

fn draw_ticks(activity: &Activity, axis: Rect, style: Style, buffer: &mut Buffer) {
    let strip = &activity.strip;
    let whole = strip.time(0, strip.cells);
    let least = ((whole.end - whole.start) / u64::from(strip.cells)).saturating_mul(TICK_SPACING).max(1);
    let round_steps = [1, 2, 5, 10].map(|factor| 10u64.pow(least.ilog10()).saturating_mul(factor));
    let step = round_steps.into_iter().find(|&step| step >= least).unwrap_or(least);
    for time in (whole.start.div_ceil(step)..whole.end.div_ceil(step)).map(|tick| tick * step) {
        let text = format!("|{}", time_text(time, step));
        let cell = strip.cell_of(time);
        if text.chars().count() <= usize::from(strip.cells - cell) {
            put(buffer, Rect { x: axis.x + cell, width: strip.cells - cell, ..axis }, text, style);
        }
    }
}

/// Such as `200 ms to 1.5 s`.
pub fn describe(time: &Range<Nanoseconds>) -> String {
    let length = time.end - time.start;
    format!("{} to {}", time_text(time.start, length), time_text(time.end, length))
}

/// A time with the digits that tell it from one that is `step` later.
fn time_text(time: Nanoseconds, step: Nanoseconds) -> String {
    if step >= time / 100 { model::duration(time) } else { format!("{} s", time as f64 / 1e9) }
}
