//! Those recordings of Austin, a sampler for Python, that are not folded text.

pub mod full;
mod metrics;
pub mod mojo;
mod mojo_stream;
