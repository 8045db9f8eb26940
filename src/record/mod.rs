//! Taking samples of a live process.

pub mod pause;
#[cfg(target_os = "linux")]
mod signals;
