//! What stands above each panel where there are two: its name, and what vanished.

use super::block::Panel;
use super::caption::Captions;
use super::change::Scale;
use super::layout::GoneFunction;
use crate::analysis::diff::BEFORE;
use crate::export::flame::label;
use crate::export::flame::settings::Settings;
use crate::export::flame::xml::{Pixels, escaped, put};
use crate::model::{Catalog, Weight};

/// How many of the functions that are gone get a line. Their frames are often too narrow for a label.
const LISTED: usize = 3;

/// The markup for each panel, and the height of the taller.
#[derive(Default)]
pub struct Headings {
    pub main: String,
    pub vanished: String,
    pub height: f64,
}

impl Headings {
    pub fn of(
        panel: &Panel,
        gone: &[GoneFunction],
        scale: &Scale,
        catalog: &Catalog,
        settings: &Settings,
        captions: &Captions,
    ) -> Self {
        let size = settings.font_size;
        let thinned = if panel.thinned > Weight::ZERO { "<tspan> (thinned)</tspan>" } else { "" };
        let mut vanished = heading(&format!("Vanished{thinned}"), size);
        let mut y = 1.7 * size;
        let mut push_line = |class: &str, line: String| {
            y += 1.4 * size;
            put!(vanished, r#"<text class="{class}" y="{}">{}</text>"#, Pixels(y), escaped(line.as_bytes()));
        };
        push_line("summary", captions.weight(panel.whole(), BEFORE) + " of before");
        let room = (panel.width * settings.still_width() / settings.glyph_width()) as usize;
        for function in gone.iter().take(LISTED) {
            let opening = format!("{} in ", captions.unit(BEFORE).scaled(function.weight));
            let name =
                label::shortened(catalog.name(function.frame), room.saturating_sub(opening.len()).max(8));
            push_line("gone", opening + &name);
        }

        y += 1.5 * size;
        let top = Pixels((y - 0.85 * size).round());
        let side = size.ceil();
        for (x, class, meaning) in [(0.0, scale.gone(), "vanished"), (7.5 * size, "caller", "still present")]
        {
            put!(
                vanished,
                r#"<rect class="{class}" x="{}" y="{top}" width="{side}" height="{side}"/>"#,
                Pixels(x.round())
            );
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

fn heading(markup: &str, font_size: f64) -> String {
    let y = Pixels(1.2 * font_size);
    let rule = (1.7 * font_size).round();
    format!(
        r#"<text class="heading" y="{y}">{markup}</text><rect class="rule" y="{rule}" width="100%" height="1"/>"#
    )
}
