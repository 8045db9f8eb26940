//! The messages of profile.proto.
