//! The flag table's types, and all that is made from a table: parsing, help, man pages, completions.

mod args;
pub mod complete;
pub mod help;
pub mod man;
mod spec;
mod suggest;

pub use args::Args;
pub use spec::{Flag, Group, Listing, Spec, Value};
pub use suggest::nearest;
