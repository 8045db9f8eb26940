//! What stands above the graph: titles, totals, the legend, and notes on what is left out.

use unicode_width::UnicodeWidthStr;

use super::caption::{Captions, growth, points};
use super::change::Scale;
use super::layout::{Graph, MARGIN};
use crate::export::flame::colour::LegendEntry;
use crate::export::flame::settings::Settings;
use crate::export::flame::xml::{Grouped, Part, Percent, Pixels, escaped, put};
use crate::model::Weight;

pub enum Legend<'a> {
    Families(Vec<LegendEntry>),
    Scale(&'a Scale),
}

pub struct Header<'a> {
    pub svg: String,
    /// The header's height. While [`Header::of`] adds lines, the baseline of the latest.
    pub height: f64,
    /// Where the next item of the legend starts.
    x: f64,
    settings: &'a Settings,
}

impl<'a> Header<'a> {
    pub fn of(
        title: &[u8],
        graph: &Graph,
        settings: &'a Settings,
        captions: &Captions,
        legend: &Legend,
    ) -> Self {
        let font_size = settings.font_size;
        let svg = format!(r#"<svg id="header" x="{}" width="{}">"#, Part(MARGIN), Part(1.0 - 2.0 * MARGIN));
        let mut header = Self { svg, height: 0.8 * font_size, x: 0.0, settings };
        header.line("title", &escaped(title));
        header.height += 0.2 * font_size;
        if let Some(subtitle) = &settings.subtitle {
            header.line("subtitle", &escaped(subtitle));
        }
        header.line("summary", &(escaped(summary(graph, captions).as_bytes()) + &thinning_note(graph)));
        if let Some(depth) = graph.panels().filter_map(|panel| panel.cut_depth).max() {
            let [shown, depth] = [settings.max_depth, depth].map(|depth| Grouped((depth as u64).into()));
            let note = format!("Cut off at depth {shown} of {depth}. Totals include the frames beyond.");
            header.line("note", &note);
        }
        header.legend(legend);
        header.svg.push_str("</svg>\n");
        header.height = (header.height + font_size).ceil();
        header
    }

    /// Adds a line of markup.
    fn line(&mut self, class: &str, markup: &str) {
        self.height += 1.5 * self.settings.font_size;
        put!(self.svg, r#"<text class="{class}" y="{}">{markup}</text>"#, Pixels(self.height));
    }

    fn legend(&mut self, legend: &Legend) {
        if matches!(legend, Legend::Families(entries) if entries.is_empty()) {
            return;
        }
        self.height += 1.8 * self.settings.font_size;
        self.svg.push_str(r#"<g id="legend">"#);
        match legend {
            Legend::Families(entries) => entries.iter().for_each(|entry| self.family(entry)),
            Legend::Scale(scale) => self.scale(scale),
        }
        self.svg.push_str("</g>");
    }

    fn family(&mut self, LegendEntry { label, colour }: &LegendEntry) {
        let end = self.x + (label.width() + 3) as f64 * self.settings.glyph_width();
        if self.x > 0.0 && end > (1.0 - 2.0 * MARGIN) * self.settings.still_width() {
            self.x = 0.0;
            self.height += 1.5 * self.settings.font_size;
        }
        self.swatch(&format!(r##"fill="#{colour:06x}""##));
        self.words(label, 2.5);
    }

    fn scale(&mut self, scale: &Scale) {
        self.words(&points(-scale.reach), 0.7);
        for class in scale.classes() {
            self.swatch(&format!(r#"class="{class}""#));
        }
        let what = if scale.colours.by_self { "self" } else { "children included" };
        self.words(&format!("{} points of share, {what}", points(scale.reach)), 0.0);
    }

    /// Adds a square that has these attributes.
    fn swatch(&mut self, paint: &str) {
        let size = self.settings.font_size.ceil();
        let top = Pixels((self.height - 0.85 * size).round());
        put!(
            self.svg,
            r#"<rect x="{}" y="{top}" width="{size}" height="{size}" {paint}/>"#,
            Pixels(self.x.round())
        );
        self.x += size;
    }

    /// Adds text to the legend, followed by `gap` characters of space.
    fn words(&mut self, text: &str, gap: f64) {
        let glyph_width = self.settings.glyph_width();
        let left = if self.x > 0.0 { self.x + 0.7 * glyph_width } else { 0.0 };
        put!(
            self.svg,
            r#"<text x="{}" y="{}">{}</text>"#,
            Pixels(left),
            Pixels(self.height),
            escaped(text.as_bytes())
        );
        self.x = left + (text.width() as f64 + gap) * glyph_width;
    }
}

fn summary(graph: &Graph, Captions { units, total, is_diff, .. }: &Captions) -> String {
    let unit = &units.unit;
    if !is_diff {
        return unit.amount(total.after);
    }
    if let Some(before) = &units.before {
        let sides = format!("{} before, {} after", before.amount(total.before), unit.amount(total.after));
        return sides + ": unlike measures, so only shares compare";
    }
    let mut text = format!("{} before, {} after", unit.amount(total.before), unit.scaled(total.after));
    if total.before > Weight::ZERO {
        put!(text, " ({})", growth(*total));
    }
    if graph.vanished.is_none() {
        text.push_str(" · no stack vanished");
    }
    text
}

/// Markup that tells how much is left out. It is an element of its own, which the script drops.
fn thinning_note(graph: &Graph) -> String {
    if graph.main.thinned == Weight::ZERO {
        return String::new();
    }
    let share = graph.main.thinned.share_of(graph.total().after);
    let share = if share < 1e-4 { "under 0.01%".to_owned() } else { Percent(share).to_string() };
    format!(
        "<tspan> · thinned: {share} ends in frames too thin for an image; open the file in a browser to reach them</tspan>"
    )
}
