//! What the importers of JSON formats share.
//!
//! Such a format lists its [`Sign`]s, and its `read` makes a [`JsonImport`] and pulls tokens from that.

mod documents;
mod nested;
mod signs;
mod values;

pub use documents::JsonImport;
pub use nested::{Member, Nested, read_nested};
pub use signs::{Sign, tell_by_signs};
pub use values::{ReadDecimals, located_frame, split_script_location, verbatim_frame};
