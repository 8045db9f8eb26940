//! The formats that these tools write: folded text, its JSON shapes, and sample lines.

pub mod folded;
pub mod json;
pub mod sample_lines;
