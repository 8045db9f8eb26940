//! What stands above the graph: titles, totals, the legend, and notes on what is left out.

use super::Settings;
use super::caption::{Captions, growth, points};
use super::change::Scale;
use super::layout::{Graph, MARGIN};
use super::palette::{Kind, OTHER};
use super::xml::{Grouped, Part, Percent, Pixels, escaped, put};
use crate::model::Weight;

pub struct Header {
    pub svg: String,
    /// The baseline of the latest line, and in the end the height of all.
    pub height: f64,
    font_size: f64,
    glyph_width: f64,
}

impl Header {
    pub fn of(
        graph: &Graph,
        settings: &Settings,
        captions: &Captions,
        scale: Option<&Scale>,
        kinds: &[Kind],
    ) -> Self {
        let font_size = settings.font_size;
        let svg = format!(r#"<svg id="header" x="{}" width="{}">"#, Part(MARGIN), Part(1.0 - 2.0 * MARGIN));
        let mut header =
            Self { svg, height: 0.8 * font_size, font_size, glyph_width: settings.glyph_width() };
        header.line("title", &escaped(&settings.title));
        header.height += 0.2 * font_size;
        if let Some(subtitle) = &settings.subtitle {
            header.line("subtitle", &escaped(subtitle));
        }
        header.line("summary", &summary(graph, captions));
        if let Some(depth) = graph.panels().filter_map(|panel| panel.cut_depth).max() {
            let [shown, depth] = [settings.max_depth, depth].map(|depth| Grouped((depth as u64).into()));
            let note = format!("Cut off at depth {shown} of {depth}. Totals include the frames beyond.");
            header.line("note", &note);
        }
        match scale {
            Some(scale) => header.scale(scale),
            None if kinds.iter().any(|&(name, _)| name != OTHER) => header.kinds(kinds),
            None => {}
        }
        header.svg.push_str("</svg>\n");
        header.height = (header.height + font_size).ceil();
        header
    }

    fn line(&mut self, class: &str, text: &str) {
        self.height += 1.5 * self.font_size;
        put!(self.svg, r#"<text class="{class}" y="{}">{text}</text>"#, Pixels(self.height));
    }

    fn kinds(&mut self, kinds: &[Kind]) {
        let mut x = self.open_legend();
        for (name, hue) in kinds {
            self.swatch(&mut x, &format!(r##"fill="#{:06x}""##, hue.sample()));
            self.word(&mut x, name, 2.5);
        }
        self.svg.push_str("</g>");
    }

    fn scale(&mut self, scale: &Scale) {
        let mut x = self.open_legend();
        self.word(&mut x, &points(-scale.reach), 0.7);
        for class in scale.classes() {
            self.swatch(&mut x, &format!(r#"class="{class}""#));
        }
        let what = if scale.colours.own { "self" } else { "children included" };
        self.word(&mut x, &format!("{} points of share, {what}", points(scale.reach)), 0.0);
        self.svg.push_str("</g>");
    }

    /// Starts a line, and returns the place of its first item.
    fn open_legend(&mut self) -> f64 {
        self.height += 1.8 * self.font_size;
        self.svg.push_str(r#"<g id="legend">"#);
        0.0
    }

    fn swatch(&mut self, x: &mut f64, paint: &str) {
        let size = self.font_size.ceil();
        let (left, top) = (Pixels(x.round()), Pixels((self.height - 0.85 * size).round()));
        put!(self.svg, r#"<rect x="{left}" y="{top}" width="{size}" height="{size}" {paint}/>"#);
        *x += size;
    }

    /// Writes text, followed by a gap of so many characters.
    fn word(&mut self, x: &mut f64, text: &str, gap: f64) {
        let left = if *x > 0.0 { *x + 0.7 * self.glyph_width } else { 0.0 };
        put!(self.svg, r#"<text x="{}" y="{}">{text}</text>"#, Pixels(left), Pixels(self.height));
        *x = left + (text.chars().count() as f64 + gap) * self.glyph_width;
    }
}

fn summary(graph: &Graph, captions: &Captions) -> String {
    let (total, unit) = (graph.total(), &captions.unit);
    let (before, after) = (Grouped(total.before), Grouped(total.after));
    let mut text = match captions.is_diff {
        true if total.before == Weight::ZERO => format!("0 {unit} before, {after} after"),
        true => format!("{before} {unit} before, {after} after ({})", growth(total)),
        false => format!("{after} {unit}"),
    };
    if captions.is_diff && graph.vanished.is_none() {
        text.push_str(" · no stack vanished");
    }
    if graph.main.thinned > Weight::ZERO {
        let share = graph.main.thinned.share_of(total.after);
        let share = if share < 1e-4 { "under 0.01%".to_owned() } else { Percent(share).to_string() };
        put!(text, " · thinned: {share} end in frames too thin to draw, and count in their callers");
    }
    text
}
