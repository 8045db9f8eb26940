//! Reading, adding up and writing folded stacks (`main;parse;read 12`), by the same rules as the
//! `stackutils` command-line tools.
//!
//! ```
//! use stackutils::{CallTree, Reader, Writer};
//!
//! let mut reader = Reader::new(&b"main;parse 0.1\nmain;draw 4\nmain;parse 0.2\n"[..])?;
//! let mut tree = CallTree::new();
//! while let Some(record) = reader.next_record()? {
//!     tree.add(record.frames(), record.weight())?;
//! }
//!
//! let mut writer = Writer::new(Vec::new());
//! for node in tree.nodes().iter().filter(|node| node.depth == 1) {
//!     writer.write([node.name], &[node.total])?;
//! }
//! assert_eq!(writer.finish()?, b"draw 4\nparse 0.3\n");
//! # Ok::<(), stackutils::Error>(())
//! ```

#![allow(dead_code, reason = "some facts have no importer or reader yet")]

mod analysis;
mod cli;
mod cmd;
mod collect;
mod error;
mod export;
mod folded;
mod import;
mod io;
mod model;
mod record;
mod symbols;
mod sys;
#[cfg(feature = "view")]
mod view;
mod wire;

#[cfg(fuzzing)]
#[doc(hidden)]
pub use cmd::fuzz::fuzz;
pub use error::{Error, Result};
pub use folded::{Reader, Record, Writer};
pub use model::{CallTree, Node, Weight};
#[doc(hidden)]
pub use sys::allocator::Allocator;

/// The binary's entry point, which returns its exit status; no part of the library's interface.
#[doc(hidden)]
pub fn main() -> u8 {
    let mut arguments = std::env::args_os();
    let called_as = arguments.next().unwrap_or_default();
    let (report, outcome) = cmd::dispatch(&called_as, arguments.collect());
    report.clear_progress();
    match outcome {
        Ok(cmd::Status::Success) => 0,
        Ok(cmd::Status::Negative) => 1,
        Err(error) if error.is_closed_pipe() => 0,
        Err(error) => {
            report.error(&error);
            2
        }
    }
}
