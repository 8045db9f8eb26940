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
mod placement;
mod read_ahead;
mod report;
#[cfg(unix)]
mod stretches;
pub mod workers;

pub use blocks::Cut;
pub use input::{HEAD, Input, MAX_WHOLE, Pace};
pub use lines::{Lines, MAX_LINE, lines, too_long};
pub use output::Output;
pub use report::{Report, Skipped};

/// Whether text that opens like this could be taken for compressed data or UTF-16.
pub fn looks_encoded(head: &[u8]) -> bool {
    decompress::compression(head).is_some() || matches!(head, [0xfe | 0xff | 0, ..] | [_, 0, ..])
}
