//! Heap profilers of native programs, and the CPU profiler that comes with one of them.

mod address_map;
pub mod dhat;
pub mod gperftools_cpu;
pub mod gperftools_heap;
pub mod heaptrack;
pub mod jemalloc;
pub mod massif;
mod sites;
mod symbol_table;
mod valgrind;
