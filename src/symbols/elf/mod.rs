//! ELF files: their layout and sections, their symbols, and the stubs through which they call libraries.

mod image;
mod stubs;
mod symbol_table;

pub use self::image::{Image, Section};
pub use self::symbol_table::SymbolTable;
