//! Bytes in and out: opening, decompression, lines, blocks, ordered workers, output and messages.

mod atomic_file;
mod blocks;
mod buffer;
mod compression;
#[cfg(unix)]
mod file_blocks;
mod input;
mod lines;
mod normalize;
mod ordered_pool;
mod output;
mod read_ahead;
mod report;
mod source;
mod stream_blocks;
mod tolerance;
#[cfg(feature = "readers")]
mod utf16;
pub mod workers;

pub use blocks::Cut;
pub use buffer::Buffer;
#[cfg(feature = "pprof")]
pub use compression::GZIP_LEVEL;
pub use compression::unpacked_name;

pub use input::Pace;
pub use input::{HEAD, Input, MAX_WHOLE};
pub use lines::{LOST_LINE, Lines, MAX_LINE, lines, split_line, too_long};
pub use normalize::looks_encoded;
pub use output::Output;
pub use report::Report;
#[cfg(feature = "perf-data")]
pub use source::shrank;
pub use tolerance::Tolerance;
