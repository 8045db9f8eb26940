//! pprof's profile.proto.
