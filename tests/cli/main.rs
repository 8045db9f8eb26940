//! Tests that drive the real binary: a module for each tool or format.

mod generated;
mod support;
