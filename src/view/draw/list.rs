//! A list, with as many columns of figures as leave room for the names.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};

use super::lanes;
use super::line::{put, scrolled};
use crate::analysis::diff::reach_of_changes;
use crate::model::Weight;
use crate::view::lists::{Entry, SortKey, Topic};
use crate::view::scene::Scene;
use crate::view::state::State;
use crate::view::text::{percent, points};
use crate::view::theme::Theme;

/// The cells of a column of figures, with the gap after it.
const COLUMN_WIDTH: usize = 10;
const ROOM_FOR_NAMES: usize = 24;

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Role,
    Share(SortKey),
    Weight(SortKey),
    Change,
    Before,
    After,
}

pub fn draw(state: &mut State, theme: Theme, area: Rect, buffer: &mut Buffer) {
    let Some(list) = state.lists.last_mut() else { return };
    list.scroll = scrolled(list.scroll, list.cursor, area.height.saturating_sub(1).into());
    let state = &*state;
    let Some(list) = state.lists.last() else { return };
    // The list of threads shares the axis of the lanes above it.
    let activity =
        state.activity.as_ref().filter(|activity| list.topic == Topic::Threads && activity.strip.left > 0);
    let mut columns = columns(&list.topic, state.scene.is_diff());
    columns.truncate((usize::from(area.width).saturating_sub(ROOM_FOR_NAMES) / COLUMN_WIDTH).max(1));
    let figures = |cell: &dyn Fn(Column) -> String| {
        columns.iter().map(|&column| format!("{:>1$} ", cell(column), COLUMN_WIDTH - 1)).collect::<String>()
    };
    let subject = match list.topic {
        Topic::Functions(SortKey::Own) => "function, by self",
        Topic::Functions(SortKey::Total) => "function, by total",
        Topic::Function(_) => "function",
        Topic::Threads => "thread",
    };
    put(
        buffer,
        area,
        figures(&|column| column.title().to_owned()) + subject,
        Style::new().add_modifier(Modifier::BOLD),
    );
    let reach = reach_of_changes(list.entries.iter().filter_map(|entry| Some(entry.shares?.change)));
    let change_column = columns.iter().position(|&column| column == Column::Change);
    for ((index, entry), line) in list.entries.iter().enumerate().skip(list.scroll).zip(area.rows().skip(1)) {
        let is_match = state.search.as_ref().is_some_and(|search| search.pattern.is_match(&entry.name));
        let style = match index == list.cursor {
            true => theme.selected(),
            false if is_match => theme.matched(),
            false => Style::new(),
        };
        activity.inspect(|activity| lanes::draw_cells(state, activity, &entry.lanes, theme, line, buffer));
        put(
            buffer,
            Rect { width: activity.map_or(line.width, |activity| activity.strip.left - 1), ..line },
            [figures(&|column| column.cell(entry, &state.scene)).as_bytes(), &entry.name].concat(),
            style,
        );
        if let Some((shares, column)) = entry.shares.zip(change_column).filter(|_| index != list.cursor) {
            let change =
                Rect::new(line.x + (column * COLUMN_WIDTH) as u16, line.y, COLUMN_WIDTH as u16 - 1, 1);
            buffer.set_style(change.intersection(line), theme.change(shares.change, reach));
        }
    }
}

/// The most telling first, since a narrow screen drops the last.
fn columns(topic: &Topic, is_diff: bool) -> Vec<Column> {
    match *topic {
        Topic::Functions(key) if is_diff => {
            vec![Column::Change, Column::Before, Column::After, Column::Weight(key)]
        }
        Topic::Functions(key) => vec![Column::Share(key), Column::Share(key.other()), Column::Weight(key)],
        Topic::Function(_) if is_diff => {
            vec![Column::Role, Column::Change, Column::Weight(SortKey::Total), Column::Before, Column::After]
        }
        Topic::Function(_) => {
            vec![Column::Role, Column::Share(SortKey::Total), Column::Weight(SortKey::Total)]
        }
        Topic::Threads => vec![Column::Weight(SortKey::Total)],
    }
}

impl Column {
    fn title(self) -> &'static str {
        match self {
            Self::Role => "",
            Self::Share(SortKey::Own) => "self",
            Self::Share(SortKey::Total) => "total",
            Self::Weight(_) => "weight",
            Self::Change => "change",
            Self::Before => "before",
            Self::After => "after",
        }
    }

    fn cell(self, entry: &Entry, scene: &Scene) -> String {
        let weight = |key| -> Option<Weight> { if key == SortKey::Own { entry.own } else { entry.total } };
        let text = match self {
            Self::Role => Some(entry.role.to_owned()),
            Self::Share(key) => weight(key).map(|weight| percent(scene.share(weight))),
            Self::Weight(key) => weight(key).map(|weight| scene.measure().scaled(weight)),
            Self::Change => entry.shares.map(|shares| points(shares.change)),
            Self::Before => entry.shares.map(|shares| percent(shares.before)),
            Self::After => entry.shares.map(|shares| percent(shares.after)),
        };
        text.unwrap_or_default()
    }
}
