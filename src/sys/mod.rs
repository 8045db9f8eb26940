//! The lowest layer, which uses no other: bytes as text, hash tables, vector instructions, the allocator and system
//! calls. It holds all the `unsafe` code that is not a file mapping.

pub mod allocator;
pub mod hash;
#[cfg(all(unix, feature = "view"))]
pub mod last_words;
#[cfg(all(target_os = "linux", feature = "record"))]
pub mod linux;
pub mod simd;
pub mod text;

/// Declares a struct around one `u32`, whose slices can be hashed and compared as bytes. bytemuck's derive would
/// do the same, and add five crates to every build.
macro_rules! plain_u32 {
    ($(#[$attribute:meta])* $visibility:vis struct $name:ident;) => {
        $(#[$attribute])*
        #[repr(transparent)]
        $visibility struct $name(u32);

        // SAFETY: it has the layout of a `u32`, which has no padding.
        unsafe impl bytemuck::NoUninit for $name {}
    };
}
pub(crate) use plain_u32;
