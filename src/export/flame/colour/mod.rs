//! The colours of frames, unless they show a change, and of the background.

mod background;
mod colour_map;
mod colouring;
mod groups;
mod hue;
mod palette;

pub use background::Background;
pub use colour_map::{Accents, ColourMap, Rgb};
pub use colouring::{Colouring, LegendEntry, SEPARATOR};
pub use groups::Grouping;
pub use palette::Palette;
