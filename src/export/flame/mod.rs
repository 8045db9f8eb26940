//! The flame graph, as an SVG picture or as an HTML page.
//!
//! Both carry the whole profile as a `payload`, from which the modules in `script/` draw. The SVG also has a
//! still `picture`, for readers that run no script.

mod annotations;
mod assets;
mod beside;
mod colour;
mod label;
mod page;
mod payload;
mod picture;
mod row_order;
mod settings;
mod source;
mod subject;
mod unit;
mod xml;

use std::io::Write;

pub use annotations::Annotations;
pub use colour::{ColourMap, Palette, Rgb};
pub use settings::{DiffColours, Format, MinWidth, Settings};
pub use subject::Subject;

use super::format::{OutputFormat, Takes};
use crate::collect::{OtherColumns, Wanted};
use crate::error::Result;
use crate::model::Facts;

pub const SVG: OutputFormat = OutputFormat {
    name: "svg",
    about: "a flame graph",
    file_names: &["*.svg"],
    is_for_programs: true,
    wanted: Wanted { named_alone: true, facts: Facts::KIND, ..Wanted::CARRIED },
    takes: Takes::Profile(|profile, options, mut out| {
        write(profile.into(), &Settings::new(Format::Svg, options.pace), &mut out)
    }),
};

pub const HTML: OutputFormat = OutputFormat {
    name: "html",
    about: "a page to explore",
    file_names: &["*.html", "*.htm"],
    is_for_programs: true,
    wanted: Wanted {
        others: OtherColumns::All,
        named_alone: true,
        facts: Facts::all_of(&[Facts::KIND, Facts::MODULE, Facts::SOURCE]),
        ..Wanted::ONE
    },
    takes: Takes::Slices(|sliced, options, mut out| {
        write(sliced.into(), &Settings::new(Format::Html, options.pace), &mut out)
    }),
};

/// Writes one file that needs no other.
pub fn write(subject: Subject, settings: &Settings, out: &mut impl Write) -> Result<()> {
    subject.refuse_signed_diff()?;
    let document = match settings.format {
        Format::Svg => picture::document(subject, settings)?,
        Format::Html => page::document(subject, settings)?,
    };
    Ok(out.write_all(document.as_bytes())?)
}
