//! The document: its size, and its parts in order.

use super::caption::Captions;
use super::change::Scale;
use super::header::Header;
use super::layout::Graph;
use super::panel::{Paint, Painter};
use crate::error::Result;
use crate::export::flame::assets::{self, PICTURE};
use crate::export::flame::beside::beside;
use crate::export::flame::colour::Colouring;
use crate::export::flame::payload::Payload;
use crate::export::flame::row_order;
use crate::export::flame::settings::Settings;
use crate::export::flame::subject::Subject;
use crate::export::flame::unit::Units;
use crate::export::flame::xml::{Pixels, escaped, put};
use crate::model::Profile;
use crate::wire::flame::GENERATOR;

const SANS_SERIF: &str = "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif";

const BACKGROUND: &str = concat!(
    r#"<linearGradient id="paper" x2="0" y2="1"><stop id="top"/><stop id="bottom" offset="1"/>"#,
    r#"</linearGradient><rect width="100%" height="100%" fill="url(#paper)"/>"#,
    "\n",
);

pub fn document(mut subject: Subject, settings: &Settings) -> Result<String> {
    subject.sliced.profile.merge_namesakes()?;
    let reshaped = subject.reshaped_for_drawing(settings.reversed)?;
    let profile = reshaped.as_ref().unwrap_or(subject.profile());
    if !settings.has_script {
        return Ok(still_picture(&subject, profile, &Graph::of(profile, settings)?, settings) + "</svg>\n");
    }
    let payload = Payload::new(&subject, settings);
    let draw = || {
        let graph = Graph::of(profile, settings)?;
        let pack_stacks = || match graph.main.rows.as_ref().filter(|_| reshaped.is_none()) {
            Some(walked) => payload.stacks(walked),
            None => payload.stacks(&row_order::of_profile(subject.profile(), settings)?),
        };
        let (stacks, still) = beside(profile, settings.pace, pack_stacks, || {
            still_picture(&subject, profile, &graph, settings)
        });
        stacks.map(|stacks| (still, stacks))
    };
    let (first_line, drawn) = beside(profile, settings.pace, || payload.first_line(), draw);
    let (mut out, stacks) = drawn?;
    out.extend([&first_line, &stacks, "<script><![CDATA[\n"]);
    assets::push_script(&mut out, &PICTURE);
    out.push_str("]]></script>\n</svg>\n");
    Ok(out)
}

/// The document up to its payload. `profile` is the one that `graph` was laid out from.
fn still_picture(subject: &Subject, profile: &Profile, graph: &Graph, settings: &Settings) -> String {
    let is_diff = subject.is_diff();
    let title = subject.title(settings);
    let units = Units::of(subject, subject.profile().columns().chosen, settings);
    let paint = match is_diff {
        true => Paint::ByChange(Scale::of(graph, settings)),
        false => Paint::ByName(Colouring::new(settings.palette, &settings.colour_map, profile)),
    };
    let captions = Captions { units, total: graph.total(), is_diff, is_reversed: settings.reversed };
    let painter = Painter::new(graph, &profile.catalog, settings, &captions, &paint);
    let header = Header::of(&title, graph, settings, &captions, &painter.legend());

    let mut out = String::new();
    push_opening(&mut out, settings, &title, header.height + painter.height() + settings.font_size);
    out.push_str(&header.svg);
    graph.panels().for_each(|panel| painter.push_panel(&mut out, panel, header.height));
    out
}

/// Appends all that comes before the header.
fn push_opening(out: &mut String, settings: &Settings, title: &[u8], height: f64) {
    let width = Pixels(settings.still_width());
    let height = Pixels(height.ceil());
    let font = escaped(settings.font.as_deref().unwrap_or(SANS_SERIF.as_bytes()));
    out.push_str("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    put!(out, r#"<svg xmlns="http://www.w3.org/2000/svg" {GENERATOR} width="{width}" height="{height}""#);
    put!(out, r#" viewBox="0 0 {width} {height}" font-family="{font}" font-size="{}">"#, settings.font_size);
    put!(out, "\n<title>{}</title>\n<style><![CDATA[\n", escaped(title));
    assets::push_styles(out, &PICTURE, settings);
    out.push_str("]]></style>\n");
    if let Some(notes) = &settings.notes {
        put!(out, "<desc>{}</desc>\n", escaped(notes));
    }
    out.push_str(BACKGROUND);
}
