//! callgrind.
