//! Tests that drive the real binary: a module for each tool or format.

mod callgrind;
mod compare;
mod cookbook;
mod dumps;
mod edit;
mod flame;
mod generated;
mod json_input;
mod merge;
mod pause;
mod perf_data;
mod pprof;
mod support;
mod top;
mod tracers;
mod tree;
