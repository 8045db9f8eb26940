//! The formats that these tools write: folded text, its JSON shapes, sample lines, and flame graphs.

pub mod flame;
pub mod folded;
pub mod json;
pub mod sample_lines;
