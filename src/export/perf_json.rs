//! Samples in the layout of `perf data convert --to-json`.
