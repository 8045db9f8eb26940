//! Panels of frames, as SVG.
//!
//! A frame is a `rect` with its caption, and with `data-at`: its level, the weight to its left and, if there is
//! any, the weight of its children that are left out. Labels lie in a layer above, each in a viewport of its own
//! that clips it to its frame in any font.

use super::block::{Block, Panel, PanelKind};
use super::caption::Captions;
use super::change::Scale;
use super::header::Legend;
use super::headings::Headings;
use super::layout::Graph;
use crate::analysis::diff::{AFTER, BEFORE};
use crate::export::flame::colour::{Colouring, SEPARATOR};
use crate::export::flame::label;
use crate::export::flame::settings::Settings;
use crate::export::flame::xml::{self, Part, Pixels, escaped, put};
use crate::model::{Catalog, Weight};
use crate::sys::text;

/// In pixels: a label's indent, and the narrowest frame that has room for an outline.
const INDENT: f64 = 3.0;
const WIDE: f64 = 4.0;

/// The class of the root, and of the frames that are only there to lead to others.
const CALLER: &str = "caller";

/// What decides the colours of the frames.
pub enum Paint<'a> {
    ByName(Colouring<'a>),
    ByChange(Scale),
}

enum Fill {
    Colour(u32),
    /// The style sheets give it a colour for each scheme.
    Class(&'static str),
}

pub struct Painter<'a> {
    graph: &'a Graph,
    catalog: &'a Catalog,
    settings: &'a Settings,
    captions: &'a Captions,
    paint: &'a Paint<'a>,
    headings: Headings,
    levels: usize,
}

impl<'a> Painter<'a> {
    pub fn new(
        graph: &'a Graph,
        catalog: &'a Catalog,
        settings: &'a Settings,
        captions: &'a Captions,
        paint: &'a Paint,
    ) -> Self {
        let headings = match (&graph.vanished, paint) {
            (Some(panel), Paint::ByChange(scale)) => {
                Headings::of(panel, &graph.gone, scale, catalog, settings, captions)
            }
            _ => Headings::default(),
        };
        Self { graph, catalog, settings, captions, paint, headings, levels: graph.levels() }
    }

    /// Explains the colours of the main panel.
    pub fn legend(&self) -> Legend<'a> {
        let frames = self.blocks(&self.graph.main).filter_map(|(block, past)| Some((block.frame?, past)));
        match self.paint {
            Paint::ByName(colouring) => Legend::Families(colouring.legend(frames)),
            Paint::ByChange(scale) => Legend::Scale(scale),
        }
    }

    pub fn height(&self) -> f64 {
        self.headings.height + self.levels as f64 * self.settings.row_height
    }

    fn frame_height(&self) -> f64 {
        (self.settings.row_height - 1.0).max(1.0)
    }

    fn name(&self, block: &Block) -> &'a [u8] {
        block.frame.map_or(b"all", |frame| self.catalog.name(frame))
    }

    /// Each block, and whether a separator lies nearer the root.
    fn blocks(&self, panel: &'a Panel) -> impl Iterator<Item = (&'a Block, bool)> {
        let mut separator_level = None;
        panel.blocks.iter().map(move |block| {
            let outer = separator_level.filter(|&level| level < block.level);
            separator_level = outer.or((self.name(block) == SEPARATOR).then_some(block.level));
            (block, outer.is_some())
        })
    }

    /// Appends a panel that starts this many pixels down.
    pub fn push_panel(&self, out: &mut String, panel: &'a Panel, top: f64) {
        let (id, heading) = match panel.kind {
            PanelKind::Main => ("main", &self.headings.main),
            PanelKind::Vanished => ("vanished", &self.headings.vanished),
        };
        put!(out, r#"<svg id="{id}" x="{}" y="{top}""#, Part(panel.left));
        put!(out, r#" width="{}" height="{}">{heading}"#, Part(panel.width), Pixels(self.height()));
        if panel.whole() == Weight::ZERO {
            let side = if self.captions.is_diff { " after" } else { "" };
            put!(
                out,
                r#"<text class="empty" y="{}">"#,
                Pixels(self.height() - 0.3 * self.settings.font_size)
            );
            return put!(out, "No samples{side}: there is nothing to draw.</text></svg>\n");
        }
        out.push_str("\n<g class=\"frames\">\n");
        let mut labels = String::new();
        for (block, past_separator) in self.blocks(panel) {
            let fill = self.fill(panel, block, past_separator);
            self.push_frame(out, panel, block, &fill);
            self.push_label(&mut labels, panel, block, &fill);
        }
        put!(out, "</g>\n<g class=\"labels\" font-family=\"{}\">\n", escaped(self.settings.label_font()));
        put!(out, "{labels}</g></svg>\n");
    }

    fn fill(&self, panel: &Panel, block: &Block, past_separator: bool) -> Fill {
        match (self.paint, block.frame) {
            (Paint::ByName(colouring), Some(frame)) => Fill::Colour(colouring.colour(frame, past_separator)),
            (Paint::ByChange(scale), _) if panel.kind == PanelKind::Main => {
                Fill::Class(scale.class_of(block))
            }
            (Paint::ByChange(scale), _) if block.total.after == Weight::ZERO => Fill::Class(scale.gone()),
            _ => Fill::Class(CALLER),
        }
    }

    fn pixels(&self, panel: &Panel, block: &Block) -> f64 {
        block.width.share_of(panel.whole()) * panel.width * self.settings.still_width()
    }

    fn push_frame(&self, out: &mut String, panel: &Panel, block: &Block, fill: &Fill) {
        let annotation = self.settings.annotations.of(self.name(block));
        let closing = annotation.map_or("", |annotation| annotation.push_opening(out));
        out.push_str("<rect");
        self.push_place(out, panel, block);
        let is_wide = self.pixels(panel, block) >= WIDE;
        match fill {
            Fill::Class(class) => put!(out, r#" class="{class}{}""#, if is_wide { " wide" } else { "" }),
            Fill::Colour(colour) => {
                put!(out, r##" fill="#{colour:06x}"{}"##, if is_wide { r#" class="wide""# } else { "" })
            }
        }
        put!(out, r#" data-at="{} {}"#, block.level, block.start);
        if block.left_out > Weight::ZERO {
            put!(out, " {}", block.left_out);
        }
        out.push_str("\"><title>");
        let side = if panel.kind == PanelKind::Main { AFTER } else { BEFORE };
        match annotation.and_then(|annotation| annotation.title.as_ref()) {
            Some(title) => xml::push_escaped(out, title),
            None => {
                xml::push_escaped(out, &text::printable(self.name(block)));
                xml::push_escaped(out, &self.captions.of(block, side));
            }
        }
        put!(out, "</title></rect>{closing}\n");
    }

    fn push_place(&self, out: &mut String, panel: &Panel, block: &Block) {
        let row = if self.settings.inverted { block.level } else { self.levels - 1 - block.level };
        let y = Pixels(self.headings.height + row as f64 * self.settings.row_height);
        let [x, width] = [block.start, block.width].map(|weight| Part(weight.share_of(panel.whole())));
        put!(out, r#" x="{x}" y="{y}" width="{width}" height="{}""#, Pixels(self.frame_height()));
    }

    fn push_label(&self, out: &mut String, panel: &Panel, block: &Block, fill: &Fill) {
        let room = ((self.pixels(panel, block) - INDENT - 1.0) / self.settings.glyph_width()) as usize;
        if room < 3 {
            return;
        }
        out.push_str("<svg");
        self.push_place(out, panel, block);
        let baseline = Pixels((self.frame_height() / 2.0 + 0.3 * self.settings.font_size).round());
        let class = match fill {
            Fill::Colour(_) => "",
            Fill::Class(CALLER) => r#" class="caller""#,
            Fill::Class(_) => r#" class="change""#,
        };
        put!(out, r#"><text x="{INDENT}" y="{baseline}"{class}>"#);
        xml::push_escaped(out, &label::shortened(self.name(block), room));
        out.push_str("</text></svg>\n");
    }
}
