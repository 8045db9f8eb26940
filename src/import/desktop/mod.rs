//! What the profilers of macOS and Windows export.

pub mod instruments;
mod quantity;
pub mod sample;
mod table;
pub mod visual_studio;
pub mod vtune;
pub mod xctrace;
