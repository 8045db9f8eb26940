//! The callgrind format.
