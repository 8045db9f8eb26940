//! DWARF debug information: the inlined functions and the source line at an address.

mod lookup;
mod names;
mod outline;
mod sections;
mod units;

pub use self::lookup::DebugInfo;
