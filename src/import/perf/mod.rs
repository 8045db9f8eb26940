//! Linux perf's formats. They share one spelling of frames and one way to choose among events.

pub mod data;
pub mod events;
pub mod listing;
pub mod script;
pub mod site;
pub mod spelling;
