//! Reading, comparing and drawing profiles, by the same rules as the `stackutils` command-line tools. Nothing here
//! prints or exits: what goes wrong is an [`Error`], and what is merely amiss is a [`Warning`].
//!
//! | To | Use |
//! |---|---|
//! | read any profiler's file, and select samples | [`Import`] |
//! | go through samples with their times, threads and lines | [`Import::for_each_sample`] |
//! | build a profile from stacks of your own | [`Profile::new`], [`Profile::add`] |
//! | list the costliest functions | [`Profile::top`] |
//! | see what changed | [`Diff`], [`Comparison`] |
//! | write folded text or pprof | [`Profile::write_folded`], `Profile::write_pprof` |
//! | draw SVG or HTML | [`FlameGraph`] |
//!
//! ```
//! use stackutils::{FlameGraph, Import};
//!
//! let profile = Import::new().open("docs/example.perf.txt")?;
//! for row in profile.top().iter().take(3) {
//!     println!("{:5.1}% {}", 100.0 * row.share, String::from_utf8_lossy(&row.function));
//! }
//! let mut svg = Vec::new();
//! FlameGraph::new(&profile).write_svg(&mut svg)?;
//! # Ok::<(), stackutils::Error>(())
//! ```
//!
//! [`Reader`], [`Writer`] and [`CallTree`] work on folded text (`main;parse;read 12`) a line at a time:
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

mod analysis;
mod cli;
mod cmd;
mod collect;
mod error;
mod export;
mod folded;
mod import;
mod io;
mod library;
mod load;
mod model;
#[cfg(all(target_os = "linux", feature = "record"))]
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
pub use library::{
    Cause, Change, Comparison, Diff, FlameGraph, Frame, Import, Profile, Sample, TopRow, Warning,
};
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
        Ok(cmd::Status::Undecided) => 3,
        #[cfg(all(target_os = "linux", feature = "record"))]
        Ok(cmd::Status::OfCommand(status)) => status,
        Err(error) if error.is_closed_pipe() => 0,
        Err(error) => {
            report.error(&error);
            2
        }
    }
}
