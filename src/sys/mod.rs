//! The lowest layer, which uses no other: bytes as text, vector instructions and the allocator. It holds
//! all the `unsafe` code that is not a file mapping.

pub mod allocator;
#[cfg(target_os = "linux")]
mod huge_pages;
pub mod simd;
#[cfg(target_os = "linux")]
pub mod spawn;
pub mod text;
