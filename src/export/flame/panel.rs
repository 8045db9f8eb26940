//! Panels of frames, as SVG.
//!
//! A frame is a `rect` with its caption. Labels lie in a layer above, each in a viewport of its own
//! that clips it to its frame in any font.

use std::io::Write;

use super::caption::Captions;
use super::change::Scale;
use super::headings::Headings;
use super::layout::{Block, Graph, Panel};
use super::palette::{Kind, OTHER};
use super::xml::{self, Part, Pixels, put};
use super::{Settings, label};
use crate::error::Result;
use crate::folded;
use crate::io::workers;
use crate::model::{Catalog, Weight};
use crate::sys::text;

/// In pixels: a label's indent, and the narrowest frame that has room for an outline.
const INDENT: f64 = 3.0;
const WIDE: f64 = 4.0;

/// About the bytes of SVG that a frame takes.
const USUAL_FRAME: usize = 256;

pub struct Painter<'a> {
    graph: &'a Graph,
    names: &'a Catalog,
    settings: &'a Settings,
    captions: &'a Captions,
    scale: Option<&'a Scale>,
    font: String,
    headings: Headings,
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
        names: &'a Catalog,
        settings: &'a Settings,
        captions: &'a Captions,
        scale: Option<&'a Scale>,
        font: String,
    ) -> Self {
        let headings = match (&graph.vanished, scale) {
            (Some(panel), Some(scale)) => Headings::of(panel, &graph.gone, scale, names, settings, captions),
            _ => Headings::default(),
        };
        Self { graph, names, settings, captions, scale, font, headings, levels: graph.levels() }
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
        self.headings.height + self.levels as f64 * self.settings.row_height
    }

    /// Where a label stands within its frame.
    pub fn baseline(&self) -> Pixels {
        Pixels((self.frame_height() / 2.0 + 0.3 * self.settings.font_size).round())
    }

    fn frame_height(&self) -> f64 {
        (self.settings.row_height - 1.0).max(1.0)
    }

    fn name(&self, block: &Block) -> &'a [u8] {
        block.frame.map_or(b"all", |frame| self.names.name(frame))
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

    pub fn write(&self, top: f64, out: &mut (impl Write + Send)) -> Result<()> {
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
        out: &mut (impl Write + Send),
    ) -> Result<()> {
        let (left, width, height) = (Part(panel.left), Part(panel.width), Pixels(self.height()));
        let mut text = format!(r#"<svg id="{id}" x="{left}" y="{top}" width="{width}" height="{height}""#);
        put!(text, r#" data-of="{of}">"#);
        text.push_str(if self.is_main(panel) { &self.headings.main } else { &self.headings.vanished });
        if panel.whole() == Weight::ZERO {
            let (y, side) = (self.height() - 0.3 * self.settings.font_size, self.scale.map(|_| " after"));
            put!(text, r#"<text class="empty" y="{}">"#, Pixels(y));
            put!(text, "No samples{}: there is nothing to draw.</text></svg>\n", side.unwrap_or_default());
            return Ok(out.write_all(text.as_bytes())?);
        }
        text.push_str("\n<g class=\"frames\">\n");
        out.write_all(text.as_bytes())?;
        let new_worker = || {
            let mut looks = ahash::AHashMap::new();
            move |blocks: &[(&Block, bool)], [frames, labels]: &mut [String; 2]| {
                frames.reserve(USUAL_FRAME * blocks.len());
                for &(block, past_separator) in blocks {
                    let look = looks.entry(block.frame).or_insert_with(|| self.look(self.name(block)));
                    let pixels = block.width.share_of(panel.whole()) * panel.width * self.settings.width;
                    let colour = look.colours[usize::from(past_separator)];
                    frames.push_str("<rect");
                    self.push_place(frames, panel, block);
                    push_paint(frames, self.class(panel, block), colour, pixels >= WIDE);
                    self.push_facts(frames, block, &look.escaped_name, of);
                    self.push_label(labels, panel, block, pixels);
                }
            }
        };
        let (blocks, pace, mut labels) = (Vec::from_iter(self.blocks(panel)), self.settings.pace, Vec::new());
        workers::map(&blocks, pace.block_size / USUAL_FRAME, pace, new_worker, |[frames, their_labels]| {
            out.write_all(frames.as_bytes())?;
            frames.clear();
            labels.push(std::mem::take(their_labels));
            Ok(())
        })?;
        writeln!(out, "</g>\n<g class=\"labels\" font-family=\"{}\">", self.font)?;
        labels.iter().try_for_each(|labels| out.write_all(labels.as_bytes()))?;
        Ok(out.write_all(b"</g></svg>\n")?)
    }

    /// Ends a frame's element with what the script and the reader learn from it.
    fn push_facts(&self, out: &mut String, block: &Block, escaped_name: &str, of: Weight) {
        // The script takes the weight itself from the caption.
        put!(out, r#" data-at="{} {}"#, block.level, block.start);
        if block.left_out > Weight::ZERO {
            put!(out, " {}", block.left_out);
        }
        put!(out, "\"><title>{escaped_name}");
        self.captions.push(out, block, of);
        out.push_str("</title></rect>\n");
    }

    fn is_main(&self, panel: &Panel) -> bool {
        std::ptr::eq(panel, &self.graph.main)
    }

    fn look(&self, name: &[u8]) -> Look {
        let colour = |past| self.settings.palette.kind_of(name, past).1.colour_of(folded::split_mark(name).0);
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
        let y = Pixels(self.headings.height + row as f64 * self.settings.row_height);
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
        let name = text::printable(folded::split_mark(self.name(block)).0);
        xml::push_escaped(out, &label::shortened(&name, room));
        out.push_str("</text></svg>\n");
    }
}

/// A block has a class that paints it, or else the colour of its name.
fn push_paint(out: &mut String, class: Option<&str>, colour: u32, is_wide: bool) {
    match class {
        Some(class) => put!(out, r#" class="{class}{}""#, if is_wide { " wide" } else { "" }),
        None => put!(out, r##" fill="#{colour:06x}"{}"##, if is_wide { r#" class="wide""# } else { "" }),
    }
}
