//! Finding the source files that a profile names, inside one folder and never outside it.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::error::{Error, Result};

/// No more of a recorded path than this is compared, which bounds the work on a long one.
const MAX_PARTS: usize = 64;

pub struct Sources {
    /// Without links, so that a real path lies inside exactly if it starts with this.
    root: PathBuf,
    by_name: OnceCell<BTreeMap<OsString, Vec<PathBuf>>>,
}

/// A real file, and how many closing parts of the recorded path led to it.
pub struct Found {
    pub path: PathBuf,
    pub shared_parts: usize,
}

impl Sources {
    pub fn new(folder: &Path) -> Result<Self> {
        let root = fs::read_dir(folder).and_then(|_| folder.canonicalize());
        let root = root.map_err(|error| Error::from(error).in_file(&folder.display().to_string()))?;
        Ok(Self { root, by_name: OnceCell::new() })
    }

    /// The file whose path ends most like the recorded one, which may be of another machine or system.
    pub fn find(&self, recorded: &[u8]) -> Option<Found> {
        let parts = parts(recorded)?;
        let direct = (1..=parts.len()).rev().find_map(|shared_parts| {
            let ending: PathBuf = parts[parts.len() - shared_parts..].iter().collect();
            let path = self.root.join(ending).canonicalize().ok()?;
            (path.starts_with(&self.root) && path.is_file()).then_some(Found { path, shared_parts })
        });
        match direct {
            Some(found) if found.shared_parts > 1 || parts.len() == 1 => Some(found),
            // A bare name at the top may be a namesake of a better match further down.
            direct => {
                self.search(&parts).filter(|found| direct.is_none() || found.shared_parts > 1).or(direct)
            }
        }
    }

    /// A found path as it is written from the folder.
    pub fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    /// Looks in every subfolder. Where two files match equally well, it does not guess.
    fn search(&self, parts: &[&OsStr]) -> Option<Found> {
        let namesakes = self.by_name.get_or_init(|| index(&self.root)).get(*parts.last()?)?;
        let shared =
            |path: &Path| path.iter().rev().zip(parts.iter().rev()).take_while(|(a, b)| a == *b).count();
        let shared_parts = namesakes.iter().map(|path| shared(path)).max()?;
        let mut best = namesakes.iter().filter(|path| shared(path) == shared_parts);
        best.next().filter(|_| best.next().is_none()).map(|path| Found { path: path.clone(), shared_parts })
    }
}

/// The closing names of a path, with `.` and `..` resolved and a drive left out.
fn parts(recorded: &[u8]) -> Option<Vec<&OsStr>> {
    let mut parts = Vec::new();
    for part in recorded.split(|byte| matches!(byte, b'/' | b'\\')) {
        match part {
            b"" | b"." | [_, b':'] => {}
            b".." => drop(parts.pop()),
            _ => parts.push(part.to_os_str().ok()?),
        }
    }
    Some(parts.split_off(parts.len().saturating_sub(MAX_PARTS)))
}

/// The regular files below `root` by name. Links are not followed, and hidden folders not entered.
fn index(root: &Path) -> BTreeMap<OsString, Vec<PathBuf>> {
    let (mut by_name, mut folders) = (BTreeMap::<_, Vec<_>>::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (name, Ok(kind)) = (entry.file_name(), entry.file_type()) else { continue };
            if kind.is_file() {
                by_name.entry(name).or_default().push(entry.path());
            } else if kind.is_dir() && !name.as_encoded_bytes().starts_with(b".") {
                folders.push(entry.path());
            }
        }
    }
    by_name
}
