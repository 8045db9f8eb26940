//! The document: its size, and its parts in order.

use super::caption::Captions;
use super::change::Scale;
use super::header::Header;
use super::layout::Graph;
use super::panel::{Paint, Painter};
use crate::error::Result;
use crate::export::flame::assets::{self, PICTURE};
use crate::export::flame::colour::Colouring;
use crate::export::flame::settings::Settings;
use crate::export::flame::subject::Subject;
use crate::export::flame::unit::Unit;
use crate::export::flame::xml::{Pixels, escaped, put};
use crate::export::flame::{payload, row_order};

const SANS_SERIF: &str = "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif";

const BACKGROUND: &str = concat!(
    r#"<linearGradient id="paper" x2="0" y2="1"><stop id="top"/><stop id="bottom" offset="1"/>"#,
    r#"</linearGradient><rect width="100%" height="100%" fill="url(#paper)"/>"#,
    "\n",
);

pub fn document(mut subject: Subject, settings: &Settings) -> Result<String> {
    subject.profile.merge_namesakes()?;
    let mut graph = Graph::of(&mut subject.profile, settings)?;
    let walked_rows = graph.main.rows.take();
    let profile = &subject.profile;
    let is_diff = subject.is_diff();
    let unit = Unit::of(&subject, profile.columns().chosen, settings);
    let paint = match is_diff {
        true => Paint::ByChange(Scale::of(&graph, settings)),
        false => Paint::ByName(Colouring::new(settings.palette, &settings.colour_map, profile)),
    };
    let captions = Captions { unit, total: graph.total(), is_diff, is_reversed: settings.reversed };
    let painter = Painter::new(&graph, &profile.catalog, settings, &captions, &paint);
    let header = Header::of(&graph, settings, &captions, &painter.legend());

    let mut out = String::new();
    push_opening(&mut out, settings, is_diff, header.height + painter.height() + settings.font_size);
    out.push_str(&header.svg);
    graph.panels().for_each(|panel| painter.push_panel(&mut out, panel, header.height));
    if settings.has_script {
        let rows = walked_rows.map_or_else(|| row_order::of_profile(profile, settings), Ok)?;
        payload::push(&mut out, &subject, &rows, settings)?;
        out.push_str("<script><![CDATA[\n");
        assets::push_script(&mut out, &PICTURE);
        out.push_str("]]></script>\n");
    }
    out.push_str("</svg>\n");
    Ok(out)
}

/// Appends all that comes before the header.
fn push_opening(out: &mut String, settings: &Settings, is_diff: bool, height: f64) {
    let width = Pixels(settings.still_width());
    let height = Pixels(height.ceil());
    let font = escaped(settings.font.as_deref().unwrap_or(SANS_SERIF.as_bytes()));
    out.push_str("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    put!(out, r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}""#);
    put!(out, r#" viewBox="0 0 {width} {height}" font-family="{font}" font-size="{}">"#, settings.font_size);
    put!(out, "\n<title>{}</title>\n<style><![CDATA[\n", escaped(&settings.title(is_diff)));
    assets::push_styles(out, &PICTURE, settings);
    out.push_str("]]></style>\n");
    if let Some(notes) = &settings.notes {
        put!(out, "<desc>{}</desc>\n", escaped(notes));
    }
    out.push_str(BACKGROUND);
}
