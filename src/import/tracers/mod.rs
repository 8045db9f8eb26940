//! What tracers print: tables whose keys hold stacks, and whose values are their weights.

pub mod bcc;
mod bcc_frame;
pub mod bcc_memory;
pub mod bpftrace;
pub mod dtrace;
mod entries;
mod text;
