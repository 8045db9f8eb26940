//! Bytes in and out: opening, decompression, lines, blocks, ordered workers, output and messages.

mod blocks;
mod buffer;
mod crew;
mod decompress;
mod draft;
mod input;
mod lines;
mod normalize;
mod output;
mod read_ahead;
mod report;
#[cfg(unix)]
mod stretches;
pub mod workers;

pub use blocks::Cut;
pub use input::{HEAD, Input, Pace};
pub use lines::{Lines, MAX_LINE, lines};
pub use output::Output;
pub use report::{Report, Skipped};
