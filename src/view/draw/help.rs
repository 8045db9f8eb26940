//! The list of keys.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::line::put;
use crate::view::keys::KEYS;

pub fn draw(scroll: usize, area: Rect, buffer: &mut Buffer) {
    for ((key, effect), line) in KEYS.iter().skip(scroll).zip(area.rows()) {
        put(buffer, line, format!("{key:<7}{effect}"), Style::new());
    }
}
