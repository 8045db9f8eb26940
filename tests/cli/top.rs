//! top.
