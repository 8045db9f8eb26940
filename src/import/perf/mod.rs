//! Linux perf's formats. They share one way from a call chain's entries to frames.

pub mod data;
pub mod json;
pub mod script;
pub mod site;
