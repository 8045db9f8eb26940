//! The flame graph: one SVG file, complete without its script.
//!
//! `layout` turns a profile into panels of blocks, and `page` draws them. The script in `script/`
//! reads all it needs back from the picture, so no data is stored twice.

mod assets;
mod caption;
mod change;
mod header;
mod headings;
mod label;
mod layout;
mod page;
mod palette;
mod panel;
mod xml;

use std::io::Write;
use std::str::FromStr;

pub use assets::Background;
pub use palette::Palette;

use crate::error::Result;
use crate::io::Pace;
use crate::model::Profile;
use crate::model::tree::Order;

pub struct Settings {
    pub title: Vec<u8>,
    pub subtitle: Option<Vec<u8>>,
    /// What weights count.
    pub unit: Vec<u8>,
    /// What frames are.
    pub name_type: Vec<u8>,
    /// In pixels, like the other sizes.
    pub width: f64,
    /// Whether the picture takes the width of a browser's window instead.
    pub fluid: bool,
    pub row_height: f64,
    pub font: Option<Vec<u8>>,
    pub font_size: f64,
    pub min_width: MinWidth,
    pub max_depth: usize,
    pub order: Order,
    pub inverted: bool,
    pub palette: Palette,
    pub background: Background,
    /// Present if the profile's two columns are before and after.
    pub diff: Option<DiffColours>,
    pub pace: Pace,
}

#[derive(Clone, Copy)]
pub struct DiffColours {
    /// Colour by the change in a frame's own weight, without its children's.
    pub own: bool,
    pub negate: bool,
}

/// The width below which a frame is left out.
#[derive(Clone, Copy)]
pub enum MinWidth {
    Pixels(f64),
    Percent(f64),
}

impl FromStr for MinWidth {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let size = |text: &str| text.parse().ok().filter(|size: &f64| size.is_finite() && *size >= 0.0);
        match text.strip_suffix('%') {
            Some(percent) => size(percent).filter(|&percent| percent <= 100.0).map(Self::Percent),
            None => size(text).map(Self::Pixels),
        }
        .ok_or(())
    }
}

impl Settings {
    /// The width of a character in a monospaced font, and a little over the mean in most others.
    fn glyph_width(&self) -> f64 {
        0.61 * self.font_size
    }
}

pub fn write(mut profile: Profile, settings: &Settings, out: &mut (impl Write + Send)) -> Result<()> {
    let graph = layout::Graph::of(&mut profile, settings)?;
    page::write(&graph, &profile.catalog, settings, out)
}
