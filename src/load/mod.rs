//! From files to profiles and samples: the one reading path under the tools and the library.

mod loader;

pub use loader::{LoadedFile, Loader, Piped};
