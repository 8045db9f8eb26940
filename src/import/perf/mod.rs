//! Linux perf's formats. They share one way from a call chain's entries to frames.

pub mod data;
mod headers;
pub mod json;
pub mod script;
pub mod site;
