//! The one way in which text gets onto the screen.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use crate::view::text::fitted;

/// Fills the first line of `area` with a style, and writes any bytes on it as harmless text that fits.
pub fn put(buffer: &mut Buffer, area: Rect, text: impl AsRef<[u8]>, style: Style) {
    let line = Rect { height: area.height.min(1), ..area }.intersection(buffer.area);
    if !line.is_empty() {
        buffer.set_style(line, style);
        buffer.set_stringn(
            line.x,
            line.y,
            fitted(text.as_ref(), line.width.into()),
            line.width.into(),
            style,
        );
    }
}

/// The first line to show: `first`, moved just far enough that `cursor` is among the `shown` lines.
pub fn scrolled(first: usize, cursor: usize, shown: usize) -> usize {
    first.min(cursor).max((cursor + 1).saturating_sub(shown.max(1)))
}
