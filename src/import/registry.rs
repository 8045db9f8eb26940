//! The table of input formats.

use super::format::Format;

/// In the order in which they are asked to claim an input. Folded text is what remains.
pub const FORMATS: &[&Format] = &[
    // Binary.
    &super::perf::data::FORMAT,
    &super::austin::mojo::FORMAT,
    &super::jfr::FORMAT,
    &super::heap::GPERFTOOLS_CPU,
    &super::pprof::FORMAT,
    &super::otlp::FORMAT,
    &super::pstats::FORMAT,
    // JSON.
    &super::perf::json::FORMAT,
    &super::cpuprofile::FORMAT,
    &super::heapprofile::FORMAT,
    &super::trace_events::FORMAT,
    &super::firefox::FORMAT,
    &super::safari::FORMAT,
    &super::stackprof::FORMAT,
    &super::speedscope::FORMAT,
    &super::heap::DHAT,
    &super::jcmd_json::FORMAT,
    &super::ghc_json::FORMAT,
    &super::sample_lines::FORMAT,
    &super::own_json::FORMAT,
    // Text.
    &super::desktop::XCTRACE,
    &super::desktop::SAMPLE,
    &super::desktop::INSTRUMENTS,
    &super::desktop::VTUNE,
    &super::desktop::VISUAL_STUDIO,
    &super::heap::HEAPTRACK,
    &super::heap::MASSIF,
    &super::heap::JEMALLOC,
    &super::heap::GPERFTOOLS_HEAP,
    &super::callgrind::FORMAT,
    &super::go_text::FORMAT,
    &super::pprof_raw::FORMAT,
    &super::ghc::FORMAT,
    &super::goroutines::FORMAT,
    &super::py_spy::FORMAT,
    &super::jcmd_text::FORMAT,
    &super::jstack::FORMAT,
    &super::eu_stack::FORMAT,
    &super::gdb::FORMAT,
    &super::tracers::bpftrace::FORMAT,
    &super::tracers::bcc::FORMAT,
    &super::tracers::bcc_memory::FORMAT,
    &super::tracers::dtrace::FORMAT,
    &super::phpspy::FORMAT,
    &super::austin::full::FORMAT,
    &super::perf::script::FORMAT,
    &super::folded::FORMAT,
];

/// The format that `--input-format` calls `name`.
pub fn find_format(name: &str) -> Option<&'static Format> {
    FORMATS.iter().copied().find(|format| format.name == name)
}
