//! The flag table's types, and all that is made from a table: parsing, help, man pages, completions.

mod args;
pub mod complete;
pub mod help;
pub mod man;
mod spec;

pub use args::Args;
pub use args::nearest;
pub use spec::{Flag, Group, Listing, Spec, Value};
