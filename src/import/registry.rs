//! The table of input formats.

use super::format::Format;
use crate::error::Error;

/// A format that only a build with the feature `readers` reads. Other builds still recognise the format, so
/// that they refuse it by name and do not mistake it for another; they hold no code of its reader.
macro_rules! optional {
    ($format:path) => {
        &Format {
            read: if cfg!(feature = "readers") {
                $format.read
            } else {
                |_, _, _| Err(Error::missing_feature($format.title, "readers"))
            },
            ..$format
        }
    };
}

/// In the order in which they are asked to claim an input. Folded text is what remains.
pub const FORMATS: &[&Format] = &[
    // Binary.
    &super::perf::data::FORMAT,
    optional!(super::austin::mojo::FORMAT),
    optional!(super::jfr::FORMAT),
    optional!(super::heap::GPERFTOOLS_CPU),
    &super::pprof::FORMAT,
    optional!(super::otlp::FORMAT),
    optional!(super::pstats::FORMAT),
    // JSON.
    &super::perf::json::FORMAT,
    &super::cpuprofile::FORMAT,
    optional!(super::heapprofile::FORMAT),
    optional!(super::trace_events::FORMAT),
    optional!(super::firefox::FORMAT),
    optional!(super::safari::FORMAT),
    optional!(super::stackprof::FORMAT),
    &super::speedscope::FORMAT,
    optional!(super::heap::DHAT),
    optional!(super::jcmd_json::FORMAT),
    optional!(super::ghc_json::FORMAT),
    &super::sample_lines::FORMAT,
    &super::own_json::FORMAT,
    // Text.
    optional!(super::desktop::XCTRACE),
    optional!(super::desktop::SAMPLE),
    optional!(super::desktop::INSTRUMENTS),
    optional!(super::desktop::VTUNE),
    optional!(super::desktop::VISUAL_STUDIO),
    optional!(super::heap::HEAPTRACK),
    optional!(super::heap::MASSIF),
    optional!(super::heap::JEMALLOC),
    optional!(super::heap::GPERFTOOLS_HEAP),
    &super::callgrind::FORMAT,
    optional!(super::go_text::FORMAT),
    optional!(super::pprof_raw::FORMAT),
    optional!(super::ghc::FORMAT),
    optional!(super::goroutines::FORMAT),
    optional!(super::py_spy::FORMAT),
    optional!(super::jcmd_text::FORMAT),
    &super::jstack::FORMAT,
    &super::eu_stack::FORMAT,
    &super::gdb::FORMAT,
    &super::tracers::bpftrace::FORMAT,
    optional!(super::tracers::bcc::FORMAT),
    optional!(super::tracers::bcc_memory::FORMAT),
    &super::tracers::dtrace::FORMAT,
    optional!(super::phpspy::FORMAT),
    optional!(super::austin::full::FORMAT),
    &super::perf::script::FORMAT,
    &super::folded::FORMAT,
];

/// The format that `--input-format` calls `name`.
pub fn find_format(name: &str) -> Option<&'static Format> {
    FORMATS.iter().copied().find(|format| format.name == name)
}
