//! tracers.
