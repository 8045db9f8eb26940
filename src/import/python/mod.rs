//! Python's profilers.

pub mod austin;
pub mod pstats;
pub mod py_spy;
