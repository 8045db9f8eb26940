//! The profilers of browsers and of Node, whose formats many other programs write too.

pub mod cpuprofile;
pub mod firefox;
pub mod heapprofile;
pub mod safari;
pub mod trace_events;
mod v8;
