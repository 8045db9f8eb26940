//! The recorded machine: replays each record that changes it, and places addresses in its libraries.

mod mmap;
mod places;
mod state;
mod tasks;

pub use self::mmap::Mmap;
pub use self::places::Places;
pub use self::state::{KERNEL_PATH, Machine};
pub use self::tasks::{AddressSpace, Mappings, TaskMapping};
