//! The edits of `stack-edit`, applied to one stack at a time.

mod addresses;
mod demangle;
mod editor;
mod generics;
mod replace;
mod strip;
mod thread_numbers;

pub use editor::{Edit, Editor, FrameEdit};
pub use replace::Replacement;
pub use strip::Strip;
