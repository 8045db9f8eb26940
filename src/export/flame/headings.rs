//! What stands above each panel where there are two: its name, and what vanished.

use super::caption::Captions;
use super::change::Scale;
use super::layout::Panel;
use super::xml::{self, Grouped, Pixels, put};
use super::{Settings, label};
use crate::model::{Catalog, FrameId, Weight};
use crate::sys::text;

/// How many of the functions that are gone get a line. Their frames are often too narrow for a label.
const LISTED: usize = 3;

#[derive(Default)]
pub struct Headings {
    pub main: String,
    pub vanished: String,
    pub height: f64,
}

impl Headings {
    pub fn of(
        panel: &Panel,
        gone: &[(FrameId, Weight)],
        scale: &Scale,
        names: &Catalog,
        settings: &Settings,
        captions: &Captions,
    ) -> Self {
        let size = settings.font_size;
        let mut total = String::new();
        captions.push_weight(&mut total, panel.whole(), captions.total.before);
        let mut lines = vec![("summary", total + " of before")];
        let room = (panel.width * settings.width / settings.glyph_width()) as usize;
        for &(frame, weight) in gone.iter().take(LISTED) {
            let mut line = format!("{} in ", Grouped(weight));
            let room = room.saturating_sub(line.len()).max(8);
            xml::push_escaped(&mut line, &label::shortened(&text::printable(names.name(frame)), room));
            lines.push(("gone", line));
        }

        let mut vanished =
            heading(if panel.thinned > Weight::ZERO { "Vanished (thinned)" } else { "Vanished" }, size);
        let mut y = 1.7 * size;
        for (class, line) in lines {
            y += 1.4 * size;
            put!(vanished, r#"<text class="{class}" y="{}">{line}</text>"#, Pixels(y));
        }
        y += 1.5 * size;
        for (x, class, meaning) in [(0.0, scale.gone(), "vanished"), (7.5 * size, "caller", "still present")]
        {
            let (left, top, side) = (Pixels(x.round()), Pixels((y - 0.85 * size).round()), size.ceil());
            put!(vanished, r#"<rect class="{class}" x="{left}" y="{top}" width="{side}" height="{side}"/>"#);
            put!(
                vanished,
                r#"<text class="key" x="{}" y="{}">{meaning}</text>"#,
                Pixels(x + 1.4 * size),
                Pixels(y)
            );
        }
        Self { main: heading("After", size), vanished, height: (y + 0.8 * size).ceil() }
    }
}

fn heading(name: &str, font_size: f64) -> String {
    let (y, rule) = (Pixels(1.2 * font_size), (1.7 * font_size).round());
    format!(
        r#"<text class="heading" y="{y}">{name}</text><rect class="rule" y="{rule}" width="100%" height="1"/>"#
    )
}
