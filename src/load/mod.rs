//! From files or a live process to profiles and samples: the one reading path under the tools and the library.

mod loader;
mod mapped_frames;
mod parts;
pub mod stream;

#[cfg(all(target_os = "linux", feature = "record"))]
pub use self::loader::LiveFeed;
pub use loader::{Feed, LoadedFile, Loader};
pub use parts::{PartReader, ReadFile};
