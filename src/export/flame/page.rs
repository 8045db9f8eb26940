//! The document: its size, and its parts in order.

use std::io::Write;

use super::caption::Captions;
use super::change::Scale;
use super::header::Header;
use super::layout::Graph;
use super::panel::Painter;
use super::xml::{Pixels, escaped, put};
use super::{Settings, assets};
use crate::error::Result;
use crate::model::Catalog;

const MONOSPACE: &str = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace";
const SANS_SERIF: &str = "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif";

pub fn write(
    graph: &Graph,
    names: &Catalog,
    settings: &Settings,
    out: &mut (impl Write + Send),
) -> Result<()> {
    let scale = settings.diff.map(|colours| Scale::of(graph, colours));
    let captions = Captions { unit: escaped(&settings.unit), total: graph.total(), is_diff: scale.is_some() };
    let font = |default: &str| escaped(settings.font.as_deref().unwrap_or(default.as_bytes()));
    let painter = Painter::new(graph, names, settings, &captions, scale.as_ref(), font(MONOSPACE));
    let header = Header::of(graph, settings, &captions, scale.as_ref(), &painter.kinds());
    let (width, height) = (Pixels(settings.width), header.height + painter.height() + settings.font_size);
    let height = Pixels(height.ceil());

    let mut text = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    put!(text, r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}""#);
    put!(text, r#" viewBox="0 0 {width} {height}" font-family="{}""#, font(SANS_SERIF));
    put!(
        text,
        r#" font-size="{}" class="{}""#,
        settings.font_size,
        if scale.is_some() { "diff" } else { "plain" }
    );
    put!(text, r#" data-unit="{}" data-name-type="{}""#, captions.unit, escaped(&settings.name_type));
    put!(text, r#" data-glyph="{:.2}" data-baseline="{}""#, settings.glyph_width(), painter.baseline());
    put!(text, r#" data-fluid="{}" data-inverted="{}">"#, settings.fluid, settings.inverted);
    put!(text, "\n<title>{}</title>\n", escaped(&settings.title));
    assets::push_styles(&mut text, settings.background);
    text.push_str(concat!(
        r#"<linearGradient id="paper" x2="0" y2="1"><stop id="top"/><stop id="bottom" offset="1"/>"#,
        r#"</linearGradient><rect width="100%" height="100%" fill="url(#paper)"/>"#,
        "\n",
    ));
    text.push_str(&header.svg);
    out.write_all(text.as_bytes())?;

    painter.write(header.height, out)?;

    text.clear();
    assets::push_script(&mut text);
    text.push_str("</svg>\n");
    Ok(out.write_all(text.as_bytes())?)
}
