//! The perf.data container: a header, then records. Nothing here knows of processes or symbols.

pub mod event;
mod fields;
pub mod header;
mod order;
pub mod record;
mod recording;
pub mod sample;
mod stream;
mod window;

pub use self::fields::words;
pub use self::recording::{Recording, RecordingSource};
