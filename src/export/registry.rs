//! The table of output formats.

use std::path::Path;

use super::baseline::write_baseline;
use super::format::{OutputFormat, Takes};
use super::{
    callgrind, flame, json_columns, json_lines, json_tree, perf_json, sample_lines, speedscope, trace_events,
};
use crate::collect::{OtherColumns, Wanted};
use crate::error::{Error, Result};
use crate::folded::{self, Writer};
use crate::io::unpacked_name;
use crate::model::Facts;

/// A file's name goes to the first that has a fitting pattern.
pub const OUTPUTS: &[&OutputFormat] = &[
    &FOLDED,
    &flame::SVG,
    &flame::HTML,
    &PPROF,
    &callgrind::FORMAT,
    &json_lines::FORMAT,
    &speedscope::FORMAT,
    &trace_events::FORMAT,
    &json_tree::FORMAT,
    &json_columns::FORMAT,
    &sample_lines::FORMAT,
    &perf_json::FORMAT,
];

/// The end of [`OUTPUTS`] has the shapes of JSON. The first is the default.
pub const JSON_OUTPUTS: &[&OutputFormat] = OUTPUTS.split_at(5).1;

pub const FOLDED: OutputFormat = OutputFormat {
    name: "folded",
    about: "folded text",
    file_names: &["*.folded", "*.collapsed", "*.txt"],
    wanted: Wanted { others: OtherColumns::OfOwnJson, named_alone: true, ..Wanted::ONE },
    takes: Takes::Profile(|profile, options, out| {
        let rows = Vec::from_iter(profile.rows());
        if options.header {
            return write_baseline(profile, rows, options.has_all_columns, options.pace, out);
        }
        let mut writer = Writer::new(out);
        folded::write_rows(&profile, &rows, &mut writer, options.pace)?;
        writer.finish().map(drop)
    }),
    ..OutputFormat::TEXT
};

/// A build without the feature `pprof` still knows the format, so that it refuses it by name.
pub const PPROF: OutputFormat = OutputFormat {
    name: "pprof",
    about: "a pprof profile",
    file_names: &["*.pb", "*.pprof"],
    is_for_programs: true,
    wanted: Wanted {
        others: OtherColumns::All,
        facts: Facts::all_of(&[
            Facts::FUNCTION,
            Facts::SOURCE,
            Facts::COLUMN,
            Facts::MODULE,
            Facts::ADDRESS,
            Facts::UNNAMED_ADDRESS,
            Facts::MAPPING,
            Facts::LABELS,
            Facts::THREAD_AND_IDS,
            Facts::DURATION,
        ]),
        ..Wanted::ONE
    },
    #[cfg(feature = "pprof")]
    takes: Takes::Profile(|profile, options, out| super::pprof::write(&profile, options, out)),
    #[cfg(not(feature = "pprof"))]
    takes: Takes::Lines(|_, _, _| Err(Error::missing_feature("writing a pprof profile", "pprof"))),
};

/// The format that `--format` calls `name`.
pub fn find_output(name: &str) -> Option<&'static OutputFormat> {
    OUTPUTS.iter().copied().find(|format| format.name == name)
}

/// The format that a file's name asks for, whatever compression it asks for too. A name without an extension gets
/// folded text, and an unknown extension is refused.
pub fn output_for(path: &Path) -> Result<&'static OutputFormat> {
    let unpacked = unpacked_name(path);
    let name = unpacked.to_string_lossy().to_ascii_lowercase();
    let fits = |pattern: &&str| match pattern.strip_prefix('*') {
        Some(ending) => name.ends_with(ending),
        None => name.starts_with(pattern.trim_end_matches('*')),
    };
    let found = OUTPUTS.iter().copied().find(|format| format.file_names.iter().any(fits));
    found.or(unpacked.extension().is_none().then_some(&FOLDED)).ok_or_else(|| {
        let patterns = Vec::from_iter(OUTPUTS.iter().flat_map(|format| format.file_names).copied());
        let error = Error::new("the extension names no format that is written");
        error
            .in_file(&path.display().to_string())
            .hint(format!("name it like one of {}", patterns.join(", ")))
    })
}
