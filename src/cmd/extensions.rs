//! Which tool writes a file, told by the file's name.

use std::path::Path;

use crate::error::{Error, Result};

/// The opening of the command line that writes folded text.
pub const FOLDED: &[&str] = &["collapse"];

const CALLGRIND: &[&str] = &["to-callgrind"];

/// The first ending that fits counts.
const ENDINGS: &[(&str, &[&str])] = &[
    (".folded", FOLDED),
    (".collapsed", FOLDED),
    (".txt", FOLDED),
    (".svg", &["flame"]),
    (".html", &["flame", "--format=html"]),
    (".pb.gz", &["to-pprof"]),
    (".pprof", &["to-pprof"]),
    (".speedscope.json", &["to-json", "--format=speedscope"]),
    (".json", &["to-json", "--format=tree"]),
    (".jsonl", &["to-json", "--format=samples"]),
    (".callgrind", CALLGRIND),
];

/// The tool, and the flags, that write the format which `path` suggests. A name without an extension gets
/// folded text, and an unknown extension is refused.
pub fn writer_of(path: &Path) -> Result<&'static [&'static str]> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    if let Some((_, writer)) = ENDINGS.iter().find(|(ending, _)| name.ends_with(ending)) {
        return Ok(writer);
    }
    if name.starts_with("callgrind.out") {
        return Ok(CALLGRIND);
    }
    if path.extension().is_none() {
        return Ok(FOLDED);
    }
    let endings = Vec::from_iter(ENDINGS.iter().map(|&(ending, _)| ending)).join(", ");
    let error =
        Error::new("the extension names no format that is written").in_file(&path.display().to_string());
    Err(error.hint(format!("end the name in one of {endings}")))
}
