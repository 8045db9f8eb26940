//! Taking samples of a live process.

pub mod pause;
