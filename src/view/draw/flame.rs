//! The flame graph, with its root at the top.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::line::{put, scrolled};
use crate::analysis::diff::{reach_of_changes, step_of_change};
use crate::view::state::State;
use crate::view::theme::Theme;

pub fn draw(state: &mut State, theme: Theme, area: Rect, buffer: &mut Buffer) {
    state.top_level = scrolled(state.top_level, state.layout.blocks[state.cursor].level, area.height.into());
    let levels = state.top_level..state.top_level + usize::from(area.height);
    let catalog = &state.scene.graph().catalog;
    let reach = reach_of_changes(state.layout.blocks.iter().filter_map(|block| block.change));
    for (index, block) in
        state.layout.blocks.iter().enumerate().filter(|(_, block)| levels.contains(&block.level))
    {
        let is_match = |frame| state.search.as_ref().is_some_and(|search| search.matches.has(frame));
        let name = block.frame.map_or(&b"all"[..], |frame| catalog.name(frame));
        let style = match (block.frame, block.change) {
            _ if index == state.cursor => theme.selected(),
            (None, _) => theme.neutral(),
            (Some(frame), _) if is_match(frame) => theme.matched(),
            (Some(_), Some(change)) => theme.change(change, reach),
            (Some(frame), None) => theme.frame(name, &catalog.frame(frame)),
        };
        // The edge tells neighbours of one colour apart. Without colours, it also tells a diff's direction.
        let edge = match (theme, block.change.map_or(0, |change| step_of_change(change, reach))) {
            (Theme::Colours, _) => "▏",
            (Theme::Monochrome, 1..) => "+",
            (Theme::Monochrome, ..0) => "-",
            (Theme::Monochrome, 0) => "|",
        };
        let y = area.y + (block.level - levels.start) as u16;
        let cells = Rect::new(area.x + block.cells.start, y, block.cells.len() as u16, 1);
        let inside = Rect { x: cells.x + 1, width: cells.width - 1, ..cells };
        put(buffer, Rect { width: 1, ..cells }, edge, style);
        // A lone `…` would say nothing.
        put(buffer, inside, if inside.width > 1 || name.len() == 1 { name } else { b"" }, style);
    }
}
