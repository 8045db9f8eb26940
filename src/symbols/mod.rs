//! From addresses and mangled symbols to names, and from a copied stack to addresses.
//!
//! An importer whose profile has bare addresses needs only [`Symbolizer`], which every build has.

// Without perf.data and the recorder, much of this has no caller.
#![cfg_attr(not(all(target_os = "linux", feature = "record")), allow(dead_code, unused_imports))]

#[cfg(not(feature = "symbols"))]
mod absent;
#[cfg(feature = "symbols")]
mod binary;
#[cfg(feature = "symbols")]
mod bytes;
#[cfg(feature = "symbols")]
mod cache;
#[cfg(feature = "symbols")]
mod debug_info;
pub mod demangle;
#[cfg(feature = "symbols")]
mod elf;
#[cfg(fuzzing)]
pub mod fuzz;
#[cfg(feature = "symbols")]
mod go;
#[cfg(feature = "symbols")]
mod host;
#[cfg(feature = "symbols")]
mod jit;
#[cfg(feature = "symbols")]
mod kallsyms;
#[cfg(feature = "symbols")]
mod kernel;
mod layout;
#[cfg(feature = "symbols")]
mod library;
#[cfg(feature = "symbols")]
mod list_file;
#[cfg(feature = "symbols")]
mod open_file;
mod query;
mod ranges;
#[cfg(feature = "symbols")]
mod search;
pub mod source_maps;
#[cfg(feature = "symbols")]
mod symbolizer;
#[cfg(feature = "symbols")]
mod table;
#[cfg(feature = "symbols")]
pub mod unwind;

#[cfg(not(feature = "symbols"))]
pub use self::absent::{SymbolCache, Symbolizer};
#[cfg(feature = "symbols")]
pub use self::cache::SymbolCache;
pub use self::layout::{CodeLayout, linked_address};
#[cfg(feature = "symbols")]
pub use self::library::{Access, Anchor, Kernel, Library, LibraryKind, LiveMap};
#[cfg(feature = "symbols")]
pub use self::open_file::{OpenFile, OpenFolder};
pub use self::query::{Detail, Function, LibraryId, OriginalFrame, Position, Search};
pub use self::ranges::Ranges;
#[cfg(feature = "symbols")]
pub use self::symbolizer::Symbolizer;
