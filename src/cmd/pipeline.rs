//! The start of the pipelines that the viewers offer for what their user has selected.

use std::path::{Path, PathBuf};

use super::flags::JOBS;
use crate::cli::{Args, Flag};

/// The pipeline that turns a viewer's input into folded text, with the same selection and naming. Each command
/// is a list of words.
pub fn reading(args: &Args, base: Option<&Path>, files: &[PathBuf], is_diff: bool) -> Vec<Vec<String>> {
    let shapes_profile = |flag: &Flag| flag.is_shared && flag.long != JOBS.long;
    let flag_words = args.respelled(shapes_profile);
    let command = |tool: &str, operands: &[&Path]| {
        let flags = flag_words.iter().map(|word| word.display().to_string());
        [tool.to_owned()].into_iter().chain(flags).chain(operands.iter().map(|path| operand(path))).collect()
    };
    let files = Vec::from_iter(files.iter().map(PathBuf::as_path));
    match (base, &files[..]) {
        (Some(base), [after]) => vec![command("stack-diff", &[base, after])],
        (Some(base), _) => {
            vec![command("stack-collapse", &files), command("stack-diff", &[base, Path::new("-")])]
        }
        (None, _) if is_diff => vec![command("stack-merge", &files)],
        (None, _) => vec![command("stack-collapse", &files)],
    }
}

/// A file's name in a form that cannot be taken for a flag.
fn operand(path: &Path) -> String {
    let name = path.display().to_string();
    if name.starts_with('-') && name != "-" { format!("./{name}") } else { name }
}
