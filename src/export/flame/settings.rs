//! What the user may choose about a flame graph.

use std::str::FromStr;

use super::annotations::Annotations;
use super::colour::{Accents, Background, ColourMap, Palette};
use crate::io::Pace;
use crate::model::tree::Order;

const MONOSPACE: &str = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace";

const FONT_SIZE: f64 = 12.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Svg,
    Html,
}

impl Format {
    /// The height of a row that suits labels of this size.
    pub fn row_height(self, font_size: f64) -> f64 {
        let usual = if self == Self::Html { 18.0 } else { 16.0 };
        (usual * font_size / FONT_SIZE).ceil().max(usual)
    }
}

/// Sizes are in pixels. What is `None` is chosen to suit the format and the profile.
pub struct Settings {
    pub format: Format,
    pub title: Option<Vec<u8>>,
    pub subtitle: Option<Vec<u8>>,
    /// What the weights count, in place of the profile's own measure.
    pub count_name: Option<Vec<u8>>,
    /// The word before a frame's name on its card, such as `Function:`.
    pub name_type: Vec<u8>,
    /// Without one, the SVG takes the width of a browser's window.
    pub width: Option<f64>,
    pub row_height: f64,
    pub font: Option<Vec<u8>>,
    pub font_size: f64,
    pub min_width: Option<MinWidth>,
    pub max_depth: usize,
    pub order: Option<Order>,
    /// Whether the graph merges from the leaves.
    pub reversed: bool,
    /// Whether the SVG has its root at the top, as the page always has.
    pub inverted: bool,
    pub palette: Palette,
    pub background: Background,
    pub diff_colours: DiffColours,
    /// Colours that override the palette's.
    pub colour_map: ColourMap,
    pub accents: Accents,
    pub annotations: Annotations,
    /// The file's description.
    pub notes: Option<Vec<u8>>,
    /// Whether the SVG carries the profile and the script, besides the still picture.
    pub has_script: bool,
    /// The width of a character as a part of the font's size.
    pub glyph_factor: f64,
    pub pace: Pace,
}

/// How a diff is coloured.
#[derive(Clone, Copy, Default)]
pub struct DiffColours {
    /// By the change in a frame's self weight, without its children's.
    pub by_self: bool,
    /// Growth is blue instead of red.
    pub negate: bool,
}

/// The width below which a frame is not drawn by itself.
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
    /// The settings of a command line without flags.
    pub fn new(format: Format, pace: Pace) -> Self {
        Self {
            format,
            title: None,
            subtitle: None,
            count_name: None,
            name_type: "Function:".into(),
            width: None,
            row_height: format.row_height(FONT_SIZE),
            font: None,
            font_size: FONT_SIZE,
            min_width: None,
            max_depth: 1000,
            order: None,
            reversed: false,
            inverted: false,
            palette: Palette::default(),
            background: Background::default(),
            diff_colours: DiffColours::default(),
            colour_map: ColourMap::default(),
            accents: Accents::default(),
            annotations: Annotations::default(),
            notes: None,
            has_script: true,
            // That of a monospaced font, and a little over the mean in most others.
            glyph_factor: 0.61,
            pace,
        }
    }

    /// The title of a graph of which nothing better is known.
    pub fn kind_of_graph(&self, is_diff: bool) -> Vec<u8> {
        let kind = match self.order {
            Some(Order::Input) => "Flame Chart",
            _ if self.inverted => "Icicle Graph",
            _ => "Flame Graph",
        };
        let prefix = if is_diff { "Differential " } else { "" };
        format!("{prefix}{kind}").into()
    }

    /// The width of the still picture.
    pub(super) fn still_width(&self) -> f64 {
        self.width.unwrap_or(1200.0)
    }

    /// The font of the frames' labels.
    pub(super) fn label_font(&self) -> &[u8] {
        self.font.as_deref().unwrap_or(MONOSPACE.as_bytes())
    }

    /// The width of a character, in pixels.
    pub(super) fn glyph_width(&self) -> f64 {
        self.glyph_factor * self.font_size
    }
}
