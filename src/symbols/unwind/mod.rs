//! Finds a frame's caller in a copy of a thread's registers and stack.
//!
//! [`UnwindTables`] gives the [`Rule`] for an instruction, and a [`Cursor`] applies it.

mod architecture;
mod cursor;
mod expression;
mod frame_entries;
mod machine_code;
mod rule;
mod state;
mod tables;

pub use self::architecture::Architecture;
pub use self::cursor::{Cursor, Step};
pub use self::rule::Rule;
pub use self::state::Registers;
pub use self::tables::{Callee, UnwindTables};
