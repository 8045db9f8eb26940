//! Top.
