//! The table of input formats.

use super::format::Format;
use super::support::LogContents;
use super::{
    callgrind, debuggers, desktop, go, haskell, heap, java, javascript, log, own, perf, phpspy, pictures,
    pprof, python, speedscope, stackprof, tracers,
};
use crate::error::Error;

/// A format that only a build with the feature `readers` reads. Other builds still recognise the format, so
/// that they refuse it by name and do not mistake it for another; they hold no code of its reader.
macro_rules! optional {
    ($format:expr) => {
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

pub const LOG_CONTENTS: LogContents = LogContents {
    dumps: &[
        go::goroutines::KIND,
        python::py_spy::KIND,
        java::jcmd_text::KIND,
        java::jstack::KIND,
        debuggers::eu_stack::KIND,
        debuggers::gdb::KIND,
        phpspy::KIND,
    ],
    perf_text: &perf::script::FORMAT,
    opens_perf_text: perf::script::surely_opens,
};

pub const LOG: &Format = optional!(Format {
    claims: |head| LOG_CONTENTS.start_behind_prefix(head),
    read: |input, options, sink| log::read(&LOG_CONTENTS, input, options, sink),
    ..log::FORMAT
});

/// In the order in which they are asked to claim an input. Folded text is what remains.
pub const FORMATS: &[&Format] = &[
    // Binary.
    &perf::data::FORMAT,
    optional!(python::austin::mojo::FORMAT),
    optional!(java::jfr::FORMAT),
    optional!(heap::gperftools_cpu::FORMAT),
    &pprof::proto::FORMAT,
    optional!(pprof::otlp::FORMAT),
    optional!(python::pstats::FORMAT),
    // JSON.
    &perf::json::FORMAT,
    &javascript::cpuprofile::FORMAT,
    optional!(javascript::heapprofile::FORMAT),
    optional!(javascript::trace_events::FORMAT),
    optional!(javascript::firefox::FORMAT),
    optional!(javascript::safari::FORMAT),
    optional!(stackprof::FORMAT),
    &speedscope::FORMAT,
    optional!(heap::dhat::FORMAT),
    optional!(java::jcmd_json::FORMAT),
    optional!(haskell::ghc_json::FORMAT),
    &own::sample_lines::FORMAT,
    &own::json::FORMAT,
    // Text.
    &own::flame::FORMAT,
    optional!(pictures::SVG),
    optional!(pictures::ASYNC_PROFILER),
    LOG,
    optional!(desktop::xctrace::FORMAT),
    optional!(desktop::sample::FORMAT),
    optional!(desktop::instruments::FORMAT),
    optional!(desktop::vtune::FORMAT),
    optional!(desktop::visual_studio::FORMAT),
    optional!(heap::heaptrack::FORMAT),
    optional!(heap::massif::FORMAT),
    optional!(heap::jemalloc::FORMAT),
    optional!(heap::gperftools_heap::FORMAT),
    &callgrind::FORMAT,
    optional!(go::text::FORMAT),
    optional!(pprof::raw::FORMAT),
    optional!(haskell::ghc::FORMAT),
    optional!(go::goroutines::FORMAT),
    optional!(python::py_spy::FORMAT),
    optional!(java::jcmd_text::FORMAT),
    &java::jstack::FORMAT,
    &debuggers::eu_stack::FORMAT,
    &debuggers::gdb::FORMAT,
    &tracers::bpftrace::FORMAT,
    optional!(tracers::bcc::FORMAT),
    optional!(tracers::bcc_memory::FORMAT),
    &tracers::dtrace::FORMAT,
    optional!(phpspy::FORMAT),
    optional!(python::austin::full::FORMAT),
    &perf::script::FORMAT,
    &own::folded::FORMAT,
];

/// The format that `--input-format` calls `name`.
pub fn find_format(name: &str) -> Option<&'static Format> {
    FORMATS.iter().copied().find(|format| format.name == name)
}
