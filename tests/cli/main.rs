//! Tests that drive the real binary: a module for each tool or format.

mod austin;
mod bcc;
mod bench;
mod callgrind;
mod collapse_perf;
mod command_line;
mod compare;
mod cookbook;
mod desktop;
mod diff;
#[cfg(unix)]
mod drop_in;
mod dumps;
mod edit;
mod exchange;
mod flame;
mod fleet;
mod folded;
mod generated;
mod ghc;
mod go;
mod grep;
mod heap;
mod input;
mod install;
mod jcmd;
mod jfr;
#[cfg(all(feature = "perf-data", feature = "pprof", feature = "readers", feature = "xz"))]
mod joined;
mod json_input;
mod layers;
mod library;
mod logs;
mod measures;
mod merge;
mod otlp;
mod output;
#[cfg(all(target_os = "linux", feature = "record"))]
mod pause;
mod perf_data;
mod perf_frames;
mod perf_samples;
mod phpspy;
mod pictures;
mod pprof;
mod pprof_output;
mod properties;
mod protobuf;
mod python;
#[cfg(all(feature = "pprof", feature = "readers", feature = "xz"))]
mod real;
mod record;
mod runs;
mod selection;
mod signs;
mod sort;
mod source_maps;
mod spellings;
mod support;
#[cfg(unix)]
mod terminal;
mod to_json;
mod top;
mod tracers;
mod tree;
mod trend;
#[cfg(all(unix, feature = "view"))]
mod view;
