//! How the screen is divided, and which times the cells of its strip stand for.

use std::ops::Range;

use ratatui::layout::{Constraint, Layout, Rect};

/// From top to bottom.
#[derive(Clone, Copy, Default)]
pub struct Areas {
    pub title: Rect,
    /// The load over time, and a line of times under it. It may have no height.
    pub strip: Rect,
    pub body: Rect,
    /// The selected frame's figures and whole name.
    pub status: Rect,
    /// What is being typed, a message, or the commonest keys.
    pub prompt: Rect,
}

impl Areas {
    /// The status gets the lines that it asks for, up to a third of the screen.
    pub fn of(screen: Rect, has_strip: bool, status_lines: usize) -> Self {
        let status_lines = status_lines.min(usize::from(screen.height / 3).max(1)) as u16;
        let strip_lines = if has_strip { 2 } else { 0 };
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

/// A span of intervals, shared out evenly among cells. A short span has fewer cells than the screen.
pub struct Strip {
    span: Range<u64>,
    pub cells: u16,
}

impl Strip {
    pub fn new(span: Range<u64>, width: u16) -> Self {
        let cells = (span.end - span.start).min(width.max(1).into()) as u16;
        Self { span, cells }
    }

    /// The intervals of the cells from `one` through `other`, in either order.
    pub fn intervals(&self, one: u16, other: u16) -> Range<u64> {
        let last = self.cells - 1;
        self.start_of(one.min(other).min(last))..self.start_of(one.max(other).min(last) + 1)
    }

    /// The cell of an interval in the span.
    pub fn cell_of(&self, interval: u64) -> u16 {
        (u128::from(interval - self.span.start) * u128::from(self.cells) / self.length()) as u16
    }

    fn start_of(&self, cell: u16) -> u64 {
        self.span.start + (u128::from(cell) * self.length()).div_ceil(self.cells.into()) as u64
    }

    fn length(&self) -> u128 {
        (self.span.end - self.span.start).into()
    }
}
