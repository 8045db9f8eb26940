//! The SVG: a still picture of the wider frames, followed by the payload and the script that take its place.
//!
//! `layout` turns a profile into panels of blocks, and `document` draws them.

mod block;
mod caption;
mod change;
mod document;
mod header;
mod headings;
mod layout;
mod panel;
mod thinning;

pub use document::document;
