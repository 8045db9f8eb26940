//! The edits of `stack-edit`, applied to one stack at a time.

mod editor;
mod strip;

pub use editor::Replacement;
pub use editor::{Edit, Editor, FrameEdit};
pub use strip::Strip;
