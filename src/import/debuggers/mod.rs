//! The backtraces that debuggers print.

pub mod eu_stack;
pub mod gdb;
