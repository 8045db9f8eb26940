//! From addresses and mangled symbols to names.

pub mod demangle;
#[cfg(feature = "perf-data")]
mod elf;
#[cfg(fuzzing)]
pub mod fuzz;
#[cfg(feature = "perf-data")]
mod host;
#[cfg(feature = "perf-data")]
mod jit;
#[cfg(feature = "perf-data")]
mod kallsyms;
#[cfg(feature = "perf-data")]
mod libraries;
#[cfg(feature = "perf-data")]
mod list_file;
#[cfg(feature = "perf-data")]
mod ranges;
#[cfg(feature = "perf-data")]
mod search;
#[cfg(feature = "perf-data")]
mod table;

#[cfg(feature = "perf-data")]
pub use self::{
    kallsyms::Kernel,
    libraries::{Kind, Libraries, Library, LibraryId},
    ranges::Ranges,
    search::Search,
};
