//! What tracers print: tables whose keys hold stacks, and whose values are their weights.

pub mod bcc;
mod bcc_frame;
pub mod bcc_memory;
pub mod bpftrace;
mod bpftrace_frame;
pub mod dtrace;
mod dtrace_line;
mod entries;
mod maps;
mod text;
