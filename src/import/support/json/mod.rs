//! What the importers of JSON formats share.
//!
//! Such a format lists its [`Sign`]s, and its `read` makes a [`JsonImport`] and pulls tokens from that.

mod documents;
mod signs;
mod values;

pub use documents::JsonImport;
pub use signs::{Sign, tell_by_signs};
pub use values::{Member, Nested, read_nested};
pub use values::{ReadDecimals, located_frame, read_run, verbatim_frame};
