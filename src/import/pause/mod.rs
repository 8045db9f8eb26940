//! Sampling a live process through a debugger.
