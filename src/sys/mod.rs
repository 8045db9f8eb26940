//! The lowest layer, which uses no other: bytes as text, and vector instructions.

pub mod simd;
pub mod text;
