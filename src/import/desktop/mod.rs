//! What the profilers of macOS and Windows export.

mod instruments;
mod quantity;
mod sample;
mod table;
mod visual_studio;
mod vtune;
mod xctrace;

pub use instruments::FORMAT as INSTRUMENTS;
pub use sample::FORMAT as SAMPLE;
pub use visual_studio::FORMAT as VISUAL_STUDIO;
pub use vtune::FORMAT as VTUNE;
pub use xctrace::FORMAT as XCTRACE;
