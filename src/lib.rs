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

mod error;
mod folded;
mod io;
mod model;
mod text;

pub use error::{Error, Result};
pub use folded::{Reader, Record, Weight, Writer};
pub use model::{CallTree, Node};

