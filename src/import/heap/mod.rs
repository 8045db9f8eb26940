//! Heap profilers of native programs, and the CPU profiler that comes with one of them.

mod address_map;
mod dhat;
mod gperftools_cpu;
mod gperftools_heap;
mod heaptrack;
mod jemalloc;
mod massif;
mod sites;
mod valgrind;

pub use dhat::FORMAT as DHAT;
pub use gperftools_cpu::FORMAT as GPERFTOOLS_CPU;
pub use gperftools_heap::FORMAT as GPERFTOOLS_HEAP;
pub use heaptrack::FORMAT as HEAPTRACK;
pub use jemalloc::FORMAT as JEMALLOC;
pub use massif::FORMAT as MASSIF;
