//! Finding the source files that a profile names, inside one folder and never outside it.
//!
//! A profile may come from another machine, so a recorded path need only end like the file's. But a namesake
//! must not pass for it: the standard library has a `src/cmp.rs` too.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;

use super::source_ages::SourceAges;
use crate::error::{Error, Result};
use crate::symbols::source_maps::SourceMaps;
use crate::sys::hash::HashMap;

/// No more of a recorded path than this is compared, which bounds the work on a long one.
const MAX_PARTS: usize = 64;

/// Folders in which toolchains and package managers keep other people's code, each with the number of parts
/// to skip, from the folder's first, to reach the library's own path: 1 in `site-packages/requests/api.py`. A
/// local file matches a recorded path in such a folder only if it ends in the library's whole path.
const LIBRARY_FOLDERS: [(&[&str], usize); 13] = [
    (&["rustc"], 2),
    (&["rust", "deps"], 2),
    (&["rustlib", "src", "rust"], 3),
    (&["registry", "src"], 3),
    (&["git", "checkouts"], 2),
    (&["pkg", "mod"], 2),
    (&["site-packages"], 1),
    (&["dist-packages"], 1),
    (&["node_modules"], 1),
    (&["usr", "include"], 0),
    (&["usr", "lib"], 0),
    (&["usr", "local", "lib"], 0),
    (&["usr", "local", "go"], 0),
];

pub struct Sources {
    /// The canonical path of the folder, so that a canonical path lies inside exactly if it starts with this.
    root: PathBuf,
    by_name: OnceCell<BTreeMap<OsString, Vec<PathBuf>>>,
    /// The maps that named the profile's frames.
    pub maps: Option<Arc<SourceMaps>>,
    pub ages: SourceAges,
}

/// A file whose path ends like a recorded one.
struct Namesake<'a> {
    path: PathBuf,
    /// How many closing parts the two paths have in common.
    shared_parts: usize,
    fit: PathFit<'a>,
}

enum PathFit<'a> {
    /// The recorded path is absolute, and is the file's own.
    InPlace,
    /// The recorded path is relative, and the file's ends in all of it.
    Whole,
    /// It is the same file only if the recorded folder `from` is the folder `to` here.
    Moved { from: Vec<&'a OsStr>, to: PathBuf },
}

impl Sources {
    pub fn new(folder: &Path) -> Result<Self> {
        let root = fs::read_dir(folder).and_then(|_| folder.canonicalize());
        let root = root.map_err(|error| Error::from(error).in_file(&folder.display().to_string()))?;
        Ok(Self { root, by_name: OnceCell::new(), maps: None, ages: SourceAges::default() })
    }

    /// Where each of a profile's files lies. Give all of them: together they tell where the folder was.
    pub fn locate(&self, recorded: &[&[u8]]) -> Vec<Option<PathBuf>> {
        // A script that has a map is no source. Frames stay in it only for the bundler's own code.
        let is_source = |path: &&[u8]| self.maps.as_ref().is_none_or(|maps| !maps.has_map(path));
        let candidates =
            Vec::from_iter(recorded.iter().map(|&path| self.candidate(Some(path).filter(is_source)?)));
        let was_built_here = candidates.iter().flatten().any(|found| matches!(found.fit, PathFit::InPlace));
        let mut most_shared = BTreeMap::<&Path, usize>::new();
        let mut files_by_move = BTreeMap::<&Path, BTreeMap<&[&OsStr], BTreeSet<&Path>>>::new();
        for found in candidates.iter().flatten() {
            let most = most_shared.entry(&found.path).or_default();
            *most = found.shared_parts.max(*most);
            if let PathFit::Moved { from, to } = &found.fit {
                files_by_move.entry(to).or_default().entry(from).or_default().insert(&found.path);
            }
        }
        // Of the recorded folders that could be one folder here, it is the one that explains the most files.
        let most_explained: BTreeMap<&Path, Option<usize>> = files_by_move
            .iter()
            .map(|(&to, origins)| (to, origins.values().map(BTreeSet::len).max()))
            .collect();
        let is_right = |found: &&Namesake| match &found.fit {
            PathFit::InPlace | PathFit::Whole => true,
            PathFit::Moved { from, to } => {
                !was_built_here
                    && found.shared_parts == most_shared[found.path.as_path()]
                    && Some(files_by_move[to.as_path()][&from[..]].len()) == most_explained[to.as_path()]
            }
        };
        candidates.iter().map(|found| Some(found.as_ref().filter(is_right)?.path.clone())).collect()
    }

    /// The texts that source maps hold of a profile's files, apart from those of packages that were bundled too.
    pub fn mapped_texts<'a>(&self, recorded: &[&'a [u8]]) -> HashMap<&'a [u8], Vec<u8>> {
        let is_own = |file: &&[u8]| parts(file).is_some_and(|parts| library_path_len(&parts) == 0);
        let mut texts: HashMap<_, _> =
            recorded.iter().copied().filter(is_own).map(|file| (file, None)).collect();
        if let Some(maps) = &self.maps {
            maps.each_source(|file, text| {
                if let Some(wanted) = texts.get_mut(file.as_bytes()) {
                    wanted.get_or_insert_with(|| text.as_bytes().to_vec());
                }
            });
        }
        texts.into_iter().filter_map(|(file, text)| Some((file, text?))).collect()
    }

    /// A found path as it is written from the folder.
    pub fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    fn candidate<'a>(&self, recorded: &'a [u8]) -> Option<Namesake<'a>> {
        let parts = parts(recorded)?;
        let is_absolute = matches!(recorded, [b'/' | b'\\', ..] | [_, b':', ..]);
        if is_absolute && let Some(path) = self.file_inside(recorded.to_path().ok()?) {
            return Some(Namesake { path, shared_parts: parts.len(), fit: PathFit::InPlace });
        }
        let named = self.closest(&parts)?;
        let shared_parts = shared_parts(&named, &parts);
        let fit = if shared_parts == parts.len() && !is_absolute {
            PathFit::Whole
        } else if shared_parts < library_path_len(&parts) {
            return None;
        } else {
            let from = parts[..parts.len() - shared_parts].to_vec();
            PathFit::Moved { from, to: named.ancestors().nth(shared_parts)?.to_owned() }
        };
        // A name alone says too little of a file in a subfolder, when the recorded folder has another name.
        if shared_parts == 1 && parts.len() > 1 && named.parent() != Some(&self.root) {
            return None;
        }
        Some(Namesake { path: self.file_inside(&named)?, shared_parts, fit })
    }

    /// The real path of a regular file, provided that it is in the folder.
    fn file_inside(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok().filter(|real| real.starts_with(&self.root) && real.is_file())
    }

    /// The path in the folder that ends most like `parts`. It may lead through a link.
    fn closest(&self, parts: &[&OsStr]) -> Option<PathBuf> {
        let endings = (0..parts.len()).map(|start| self.root.join(PathBuf::from_iter(&parts[start..])));
        match endings.into_iter().find(|path| self.file_inside(path).is_some()) {
            Some(direct) if parts.len() == 1 || shared_parts(&direct, parts) > 1 => Some(direct),
            // A bare name at the top may be a namesake of a better match further down.
            Some(direct) => {
                self.search(parts).filter(|found| shared_parts(found, parts) > 1).or(Some(direct))
            }
            None => self.search(parts),
        }
    }

    /// Looks in every subfolder. Where two files match equally well, it does not guess.
    fn search(&self, parts: &[&OsStr]) -> Option<PathBuf> {
        let namesakes = self.by_name.get_or_init(|| index(&self.root)).get(*parts.last()?)?;
        let most = namesakes.iter().map(|path| shared_parts(path, parts)).max()?;
        let mut best = namesakes.iter().filter(|path| shared_parts(path, parts) == most);
        best.next().filter(|_| best.next().is_none()).cloned()
    }
}

fn shared_parts(path: &Path, parts: &[&OsStr]) -> usize {
    path.iter().rev().zip(parts.iter().rev()).take_while(|(own, recorded)| own == *recorded).count()
}

/// How many closing parts are a library's own path; 0 if the path is not in one of [`LIBRARY_FOLDERS`].
fn library_path_len(parts: &[&OsStr]) -> usize {
    let from_here = |start: usize| {
        let rest = &parts[start..];
        let (_, skipped) =
            LIBRARY_FOLDERS.iter().find(|(folder, _)| rest.iter().take(folder.len()).eq(*folder))?;
        rest.len().checked_sub(*skipped)
    };
    (0..parts.len()).rev().find_map(from_here).unwrap_or(0)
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
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let Ok(kind) = entry.file_type() else { continue };
            let name = entry.file_name();
            if kind.is_file() {
                by_name.entry(name).or_default().push(entry.path());
            } else if kind.is_dir() && !name.as_encoded_bytes().starts_with(b".") {
                folders.push(entry.path());
            }
        }
    }
    by_name
}
