//! How the screen is divided, and which times the cells of its strip stand for.

use std::ops::Range;

use ratatui::layout::{Constraint, Layout, Rect};

use crate::model::Nanoseconds;

/// The list of threads has a lane for each of the others.
const MOST_LANES: usize = 8;

/// From top to bottom.
#[derive(Clone, Copy, Default)]
pub struct Areas {
    pub title: Rect,
    /// The lanes, and a line of times under them. It may have no height.
    pub strip: Rect,
    pub body: Rect,
    /// The selected frame's figures and whole name.
    pub status: Rect,
    /// What is being typed, a message, or the commonest keys.
    pub prompt: Rect,
}

impl Areas {
    /// The status gets the lines that it asks for, up to a third of the screen, and the lanes what they can.
    pub fn of(screen: Rect, lanes: usize, status_lines: usize) -> Self {
        let status_lines = status_lines.min(usize::from(screen.height / 3).max(1)) as u16;
        let room_for_lanes = usize::from(screen.height.saturating_sub(12) / 3 + 1).min(MOST_LANES);
        let strip_lines = if lanes > 0 { lanes.min(room_for_lanes) as u16 + 1 } else { 0 };
        let [title, strip, body, status, prompt] = Layout::vertical([
            Constraint::Length(1),
            Constraint::Length(strip_lines),
            Constraint::Fill(1),
            Constraint::Length(status_lines),
            Constraint::Length(1),
        ])
        .areas(screen);
        Self { title, strip, body, status, prompt }
    }
}

/// A span of time, shared out evenly among cells in whole steps. A short span has fewer cells than the screen.
#[derive(Clone, PartialEq)]
pub struct Strip {
    /// In steps.
    span: Range<u64>,
    step: Nanoseconds,
    /// The cells before it, which the names of the lanes take.
    pub left: u16,
    pub cells: u16,
}

impl Strip {
    /// `times` are those of the first and the last sample.
    pub fn new(
        times: (Nanoseconds, Nanoseconds),
        resolution: Nanoseconds,
        has_names: bool,
        width: u16,
    ) -> Self {
        // With a thousand steps or more the cells are about even, and their ends are still round figures.
        let step = 10u64.pow(((times.1 - times.0) / 1000).max(1).ilog10()).max(resolution);
        let span = times.0 / step..times.1 / step + 1;
        let left = if has_names && width >= 60 { (width / 4).min(30) } else { 0 };
        let cells = (span.end - span.start).min((width - left).max(1).into()) as u16;
        Self { span, step, left, cells }
    }

    /// The time of the cells from `one` through `other`, in either order.
    pub fn time(&self, one: u16, other: u16) -> Range<Nanoseconds> {
        let last = self.cells - 1;
        self.start_of(one.min(other).min(last))..self.start_of(one.max(other).min(last) + 1)
    }

    /// The cell of a time in the span.
    pub fn cell_of(&self, time: Nanoseconds) -> u16 {
        (u128::from(time / self.step - self.span.start) * u128::from(self.cells) / self.length()) as u16
    }

    fn start_of(&self, cell: u16) -> Nanoseconds {
        let steps = (u128::from(cell) * self.length()).div_ceil(self.cells.into()) as u64;
        (self.span.start + steps).saturating_mul(self.step)
    }

    fn length(&self) -> u128 {
        (self.span.end - self.span.start).into()
    }
}
