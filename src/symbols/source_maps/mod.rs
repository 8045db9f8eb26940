//! From a place in bundled, minified or transpiled JavaScript to the original function, file and line.

#[cfg(feature = "source-maps")]
mod folder;
#[cfg(feature = "source-maps")]
mod function_names;
#[cfg(feature = "source-maps")]
mod script_map;
#[cfg(feature = "source-maps")]
mod script_paths;

#[cfg(not(feature = "source-maps"))]
pub use self::absent::{SourceMaps, folder_with_map};
#[cfg(feature = "source-maps")]
pub use self::folder::SourceMaps;
#[cfg(feature = "source-maps")]
pub use self::script_paths::folder_with_map;

/// What stands in for a build without the feature.
#[cfg(not(feature = "source-maps"))]
mod absent {
    use std::path::{Path, PathBuf};

    use crate::error::{Error, Result};
    use crate::model::Source;
    use crate::symbols::query::OriginalFrame;

    pub enum SourceMaps {}

    impl SourceMaps {
        pub fn in_folder(_: &Path) -> Result<Self> {
            Err(Error::missing_feature("reading source maps", "source-maps"))
        }

        pub fn original(&self, _: &[u8], _: Source) -> Result<Option<OriginalFrame>> {
            match *self {}
        }

        pub fn has_map(&self, _: &[u8]) -> bool {
            false
        }

        pub fn each_source(&self, _: impl FnMut(&str, &str)) {}
    }

    pub fn folder_with_map(_: &[u8], _: &Path) -> Option<PathBuf> {
        None
    }
}
