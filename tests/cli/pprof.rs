//! pprof.
