//! The text that Go's runtime prints. Its binary profiles are pprof's.

mod go_labels;
pub mod goroutines;
pub mod text;
