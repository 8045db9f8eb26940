//! From files or a live process to profiles and samples: the one reading path under the tools and the library.

mod loader;
pub mod stream;

pub use loader::{Feed, LiveFeed, LoadedFile, Loader};
