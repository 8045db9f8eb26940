//! The flame graph, as an SVG picture or as an HTML page.
//!
//! Both carry the whole profile as a `payload`, from which the modules in `script/` draw. The SVG also has a
//! still `picture`, for readers that run no script.

mod annotations;
mod assets;
mod colour;
mod page;
mod payload;
mod picture;
mod row_order;
mod settings;
mod subject;
mod unit;
mod xml;

use std::io::Write;

pub use annotations::Annotations;
pub use colour::{ColourMap, Palette, Rgb};
pub use settings::{DiffColours, Format, MinWidth, Settings};
pub use subject::Subject;

use crate::error::Result;

/// Writes one file that needs no other. Read the profile with [`Settings::facts`] kept.
pub fn write(mut subject: Subject, settings: &Settings, out: &mut impl Write) -> Result<()> {
    subject.set_signs_apart(settings.reversed)?;
    let document = match settings.format {
        Format::Svg => picture::document(subject, settings)?,
        Format::Html => page::document(&subject, settings)?,
    };
    Ok(out.write_all(document.as_bytes())?)
}
