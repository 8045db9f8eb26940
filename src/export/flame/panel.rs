//! Panels of frames, as SVG.
//!
//! A frame is a `rect` with its caption. Labels lie in a layer above, each in a viewport of its own
//! that clips it to its frame in any font.

use std::io::Write;

use unicode_width::UnicodeWidthChar;

use super::Settings;
use super::caption::Captions;
use super::change::Scale;
use super::layout::{Block, Graph, Panel};
use super::palette::{Kind, OTHER};
use super::xml::{self, Part, Pixels, put};
use crate::error::Result;
use crate::folded::Weight;
use crate::model::{Interner, frame};
use crate::text;

/// In pixels: a label's indent, and the narrowest frame that has room for an outline.
const INDENT: f64 = 3.0;
const WIDE: f64 = 4.0;

pub struct Painter<'a> {
    graph: &'a Graph,
    names: &'a Interner<u8>,
    settings: &'a Settings,
    captions: &'a Captions,
    scale: Option<&'a Scale>,
    font: String,
    levels: usize,
}

/// What many blocks of one name share.
#[derive(Clone)]
struct Look {
    escaped_name: String,
    /// The colour before a `--` frame, and past one.
    colours: [u32; 2],
}

impl<'a> Painter<'a> {
    pub fn new(
        graph: &'a Graph,
        names: &'a Interner<u8>,
        settings: &'a Settings,
        captions: &'a Captions,
        scale: Option<&'a Scale>,
        font: String,
    ) -> Self {
        Self { graph, names, settings, captions, scale, font, levels: graph.levels() }
    }

    /// The kinds of frames in the picture, with the ordinary kind last.
    pub fn kinds(&self) -> Vec<Kind> {
        let mut kinds = Vec::new();
        for (block, past_separator) in self.blocks(&self.graph.main).skip(1) {
            let kind = self.settings.palette.kind_of(self.name(block), past_separator);
            if !kinds.contains(&kind) {
                kinds.push(kind);
            }
        }
        kinds.sort_by_key(|&(name, _)| (name == OTHER, name.to_lowercase()));
        kinds
    }

    pub fn height(&self) -> f64 {
        self.heading_height() + self.levels as f64 * self.settings.row_height
    }

    /// Where a label stands within its frame.
    pub fn baseline(&self) -> Pixels {
        Pixels((self.frame_height() / 2.0 + 0.35 * self.settings.font_size).round())
    }

    fn frame_height(&self) -> f64 {
        (self.settings.row_height - 1.0).max(1.0)
    }

    fn heading_height(&self) -> f64 {
        if self.graph.vanished.is_some() { (2.4 * self.settings.font_size).ceil() } else { 0.0 }
    }

    fn name(&self, block: &Block) -> &'a [u8] {
        block.frame.map_or(b"all", |frame| self.names.get(frame))
    }

    /// Each block, and whether a `--` frame lies nearer the root.
    fn blocks(&self, panel: &'a Panel) -> impl Iterator<Item = (&'a Block, bool)> {
        let mut separator = None;
        panel.blocks.iter().map(move |block| {
            let outer = separator.filter(|&level| level < block.level);
            separator = outer.or((self.name(block) == b"--").then_some(block.level));
            (block, outer.is_some())
        })
    }

    pub fn write(&self, top: f64, out: &mut impl Write) -> Result<()> {
        let total = self.graph.total();
        self.write_panel(&self.graph.main, "main", total.after, top, out)?;
        let Some(vanished) = &self.graph.vanished else { return Ok(()) };
        self.write_panel(vanished, "vanished", total.before, top, out)
    }

    /// Shares are given of `of`.
    fn write_panel(
        &self,
        panel: &'a Panel,
        id: &str,
        of: Weight,
        top: f64,
        out: &mut impl Write,
    ) -> Result<()> {
        let (left, width, height) = (Part(panel.left), Part(panel.width), Pixels(self.height()));
        let mut text = format!(r#"<svg id="{id}" x="{left}" y="{top}" width="{width}" height="{height}""#);
        put!(text, r#" data-of="{of}">"#);
        self.push_heading(&mut text, panel, of);
        if panel.whole() == Weight::ZERO {
            let (y, side) = (self.height() - 0.3 * self.settings.font_size, self.scale.map(|_| " after"));
            put!(text, r#"<text class="empty" y="{}">"#, Pixels(y));
            put!(text, "No samples{}: there is nothing to draw.</text></svg>\n", side.unwrap_or_default());
            return Ok(out.write_all(text.as_bytes())?);
        }
        text.push_str("\n<g class=\"frames\">\n");
        let (mut labels, mut looks) = (String::new(), ahash::AHashMap::new());
        for (block, past_separator) in self.blocks(panel) {
            let look = looks.entry(block.frame).or_insert_with(|| self.look(self.name(block)));
            let pixels = block.width.share_of(panel.whole()) * panel.width * self.settings.width;
            let class = self.class(panel, block);
            text.push_str("<rect");
            self.push_place(&mut text, panel, block);
            if class.is_none() {
                put!(text, r##" fill="#{:06x}""##, look.colours[usize::from(past_separator)]);
            }
            match (class, pixels >= WIDE) {
                (Some(class), true) => put!(text, r#" class="{class} wide""#),
                (Some(class), false) => put!(text, r#" class="{class}""#),
                (None, true) => text.push_str(r#" class="wide""#),
                (None, false) => {}
            }
            put!(text, r#" data-at="{} {} {}"#, block.level, block.start, block.width);
            if block.left_out > Weight::ZERO {
                put!(text, " {}", block.left_out);
            }
            put!(text, "\"><title>{}", look.escaped_name);
            self.captions.push(&mut text, block, of);
            text.push_str("</title></rect>\n");
            out.write_all(text.as_bytes())?;
            text.clear();
            self.push_label(&mut labels, panel, block, pixels);
        }
        Ok(write!(out, "</g>\n<g class=\"labels\" font-family=\"{}\">\n{labels}</g></svg>\n", self.font)?)
    }

    fn is_main(&self, panel: &Panel) -> bool {
        std::ptr::eq(panel, &self.graph.main)
    }

    /// Says which panel is which, where there are two.
    fn push_heading(&self, out: &mut String, panel: &Panel, of: Weight) {
        if self.graph.vanished.is_none() {
            return;
        }
        let size = self.settings.font_size;
        let (y, rule) = (Pixels(1.2 * size), (1.7 * size).round());
        put!(out, r#"<rect class="rule" y="{rule}" width="100%" height="1"/><text class="heading" y="{y}">"#);
        if self.is_main(panel) {
            out.push_str("After</text>");
        } else {
            put!(out, r#"Vanished</text><text class="summary" x="{}" y="{y}">"#, Pixels(5.8 * size));
            self.captions.push_weight(out, panel.whole(), of);
            out.push_str(" of before");
            out.push_str(if panel.thinned > Weight::ZERO { " · thinned</text>" } else { "</text>" });
        }
    }

    fn look(&self, name: &[u8]) -> Look {
        let colour = |past| self.settings.palette.kind_of(name, past).1.colour_of(frame::split_mark(name).0);
        Look { escaped_name: xml::escaped(name), colours: [false, true].map(colour) }
    }

    /// The class that paints the block, unless its name does.
    fn class(&self, panel: &Panel, block: &Block) -> Option<&'static str> {
        match self.scale {
            None => block.frame.is_none().then_some("caller"),
            Some(scale) if self.is_main(panel) => Some(scale.class_of(block)),
            Some(scale) if block.total.after == Weight::ZERO => Some(scale.gone()),
            Some(_) => Some("caller"),
        }
    }

    fn push_place(&self, out: &mut String, panel: &Panel, block: &Block) {
        let row = if self.settings.inverted { block.level } else { self.levels - 1 - block.level };
        let y = Pixels(self.heading_height() + row as f64 * self.settings.row_height);
        let [x, width] = [block.start, block.width].map(|weight| Part(weight.share_of(panel.whole())));
        put!(out, r#" x="{x}" y="{y}" width="{width}" height="{}""#, Pixels(self.frame_height()));
    }

    fn push_label(&self, out: &mut String, panel: &Panel, block: &Block, pixels: f64) {
        let room = ((pixels - INDENT - 1.0) / self.settings.glyph_width()) as usize;
        if room < 3 {
            return;
        }
        out.push_str("<svg");
        self.push_place(out, panel, block);
        let class = if self.class(panel, block) == Some("caller") { r#" class="caller""# } else { "" };
        put!(out, r#"><text x="{INDENT}" y="{}"{class}>"#, self.baseline());
        push_shortened(out, &text::printable(frame::split_mark(self.name(block)).0), room);
        out.push_str("</text></svg>\n");
    }
}

/// Appends as much of `name` as fits in `room` columns.
fn push_shortened(out: &mut String, name: &str, room: usize) {
    let end_within = |room: usize| {
        let mut used = 0;
        let is_over = |&(_, character): &(usize, char)| {
            used += character.width().unwrap_or(1).max(1);
            used > room
        };
        name.char_indices().find(is_over).map(|(at, _)| at)
    };
    let end = end_within(room).and_then(|_| end_within(room - 1));
    xml::push_escaped(out, &name[..end.unwrap_or(name.len())]);
    out.extend(end.map(|_| '…'));
}
