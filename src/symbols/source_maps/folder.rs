//! The maps under a folder. Each is read when a frame of its script first comes, and then kept.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use bstr::ByteSlice;

use super::script_map::ScriptMap;
use super::script_paths::{path_of_url, places_under};
use crate::error::{Error, Result};
use crate::io::{Input, Pace, Report};
use crate::model::Source;
use crate::symbols::query::OriginalFrame;
use crate::sys::hash::HashMap;

pub struct SourceMaps {
    folder: PathBuf,
    known: Mutex<KnownMaps>,
}

#[derive(Default)]
struct KnownMaps {
    maps: Vec<ScriptMap>,
    /// The place in `maps` for each script's URL, and for each place in the folder. Many URLs may lead to one.
    by_url: HashMap<Vec<u8>, Option<usize>>,
    by_path: HashMap<PathBuf, Option<usize>>,
}

impl SourceMaps {
    /// Fails unless it is a folder that can be read.
    pub fn in_folder(folder: &Path) -> Result<Self> {
        fs::read_dir(folder).map_err(|error| {
            let error = Error::from(error).in_file(&folder.to_string_lossy());
            error.hint("name the folder that holds the built scripts or their .map files")
        })?;
        Ok(Self { folder: folder.to_owned(), known: Mutex::default() })
    }

    /// `None` if no map covers this place. A map that cannot be read fails once, and is then taken to be missing.
    pub fn original(&self, function: &[u8], source: Source) -> Result<Option<OriginalFrame>> {
        let mut known = self.known();
        let index = match known.by_url.get(source.file) {
            Some(&index) => index,
            None => {
                let found = known.find(&self.folder, source.file);
                known.by_url.insert(source.file.to_vec(), *found.as_ref().unwrap_or(&None));
                found?
            }
        };
        Ok(index.and_then(|index| known.maps[index].original(&function.to_str_lossy(), source)))
    }

    /// Whether a map has been found for the script at `url`.
    pub fn has_map(&self, url: &[u8]) -> bool {
        self.known().by_url.get(url).is_some_and(Option::is_some)
    }

    /// Hands over the name and the text of each source that the maps which have been read hold.
    pub fn each_source(&self, mut take: impl FnMut(&str, &str)) {
        self.known().maps.iter().flat_map(ScriptMap::sources).for_each(|(file, text)| take(file, text));
    }

    fn known(&self) -> MutexGuard<'_, KnownMaps> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl KnownMaps {
    fn find(&mut self, folder: &Path, url: &[u8]) -> Result<Option<usize>> {
        let Some(script) = path_of_url(url) else { return Ok(None) };
        for place in places_under(folder, &script) {
            if !self.by_path.contains_key(&place) {
                self.by_path.insert(place.clone(), None);
                let index = read_map(&place)?.map(|map| {
                    self.maps.push(map);
                    self.maps.len() - 1
                });
                self.by_path.insert(place.clone(), index);
            }
            match self.by_path[&place] {
                Some(index) if !are_different_files(&script, &place) => return Ok(Some(index)),
                // This is the script, and it has no map. One with a shorter path is another script.
                None if place.is_file() => break,
                _ => {}
            }
        }
        Ok(None)
    }
}

/// Whether the script that ran is on this machine, and is not the one in the folder. Many are called `index.js`.
fn are_different_files(ran: &Path, in_folder: &Path) -> bool {
    let size = |path: &Path| path.metadata().ok().filter(fs::Metadata::is_file).map(|file| file.len());
    ran.is_absolute() && size(ran).zip(size(in_folder)).is_some_and(|(ran, in_folder)| ran != in_folder)
}

/// Reads the map that a script holds or names in its last comment, or else `SCRIPT.map`. The script may be missing.
fn read_map(script: &Path) -> Result<Option<ScriptMap>> {
    let folder = script.parent().unwrap_or(script);
    let text = if script.is_file() { read(script)? } else { Vec::new() };
    let reference = map_reference(&text);
    if let Some(inline) = reference.filter(|url| url.starts_with(b"data:")) {
        let map = ScriptMap::new(sourcemap::decode_data_url(&inline.to_str_lossy()), folder);
        return map.map(Some).map_err(|error| error.in_file(&script.to_string_lossy()));
    }
    let named = reference.and_then(path_of_url).unwrap_or_default();
    // Of a map on a server, only the name can be of use.
    let named = if named.has_root() { named.file_name().unwrap_or_default().into() } else { named };
    let Some(path) =
        [folder.join(named), script.with_added_extension("map")].into_iter().find(|path| path.is_file())
    else {
        return Ok(None);
    };
    let text = read(&path)?;
    let json = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
    let map = ScriptMap::new(sourcemap::decode_slice(json), path.parent().unwrap_or(folder));
    map.map(Some).map_err(|error| error.in_file(&path.to_string_lossy()))
}

/// The URL in the last `//# sourceMappingURL=`, if only comments follow. Earlier ones are left over from the parts of
/// a bundle, or stand in strings.
fn map_reference(script: &[u8]) -> Option<&[u8]> {
    let (_, rest) = script.rsplit_once_str("//# sourceMappingURL=")?;
    let mut lines = rest.lines().map(<[u8]>::trim_ascii);
    lines.next().filter(|_| lines.all(|line| line.is_empty() || line.starts_with(b"//")))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let mut input = Input::open(path, Pace::default(), &Report::default())?;
    input.read_whole("a script or source map").map_err(|error| error.in_file(input.name()))
}
