//! cookbook.
