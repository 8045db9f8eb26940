//! From the URLs of scripts and sources to paths on this machine. Nothing is fetched.

use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;
use percent_encoding::percent_decode;

/// The path in a URL, which may lack its scheme and host, without the query. `None` for Node's own scripts.
pub fn path_of_url(url: &[u8]) -> Option<PathBuf> {
    if url.starts_with(b"node:") {
        return None;
    }
    let path =
        url.split_once_str("://").map_or(Some(url), |(_, rest)| Some(&rest[rest.find_byte(b'/')?..]))?;
    let path = &path[..path.find_byteset("?#").unwrap_or(path.len())];
    Some(percent_decode(path).decode_utf8_lossy().replace('\\', "/").into())
}

/// Where under `folder` a script may be: at each tail of its path, longest first. A package's script is not taken
/// for one of the program's own, so every tail holds the `node_modules` of the path.
pub fn places_under(folder: &Path, script: &Path) -> Vec<PathBuf> {
    const MAX_DEPTH: usize = 32;
    let is_name = |part: &Component| matches!(part, Component::Normal(_));
    let mut names: Vec<Component> = script.components().rev().take_while(is_name).take(MAX_DEPTH).collect();
    names.reverse();
    let is_packages = |name: &Component| name.as_os_str() == "node_modules";
    let is_in_package = folder.components().any(|name| is_packages(&name));
    let tails =
        names.iter().rposition(is_packages).filter(|_| !is_in_package).map_or(names.len(), |at| at + 1);
    (0..tails).map(|first| folder.join(PathBuf::from_iter(&names[first..]))).collect()
}

/// The name by which a map's source is shown: the path that leads to it from here, if the map lies in `folder`.
pub fn source_name(folder: &Path, source: &str) -> String {
    let path = match source.split_once("://") {
        Some(("file", _)) => path_of_url(source.as_bytes()).unwrap_or_default(),
        // `webpack://shop/./src/cart.ts` counts from the project, wherever that was.
        Some(("webpack", rest)) => rest.split_once('/').map_or(rest, |(_, path)| path).into(),
        Some(_) => return source.to_owned(),
        None => folder.join(source),
    };
    let mut plain = PathBuf::new();
    for part in path.components().filter(|&part| part != Component::CurDir) {
        if part == Component::ParentDir && plain.file_name().is_some() {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain.to_string_lossy().into_owned()
}

/// The folder in which a script of the program's own has a map: the one that it ran in, or that of the profile.
pub fn folder_with_map(url: &[u8], profile: &Path) -> Option<PathBuf> {
    let script = path_of_url(url).filter(|_| !url.contains_str("node_modules"))?;
    let beside_profile = profile.with_file_name(script.file_name()?);
    let found =
        [script, beside_profile].into_iter().find(|script| script.with_added_extension("map").is_file())?;
    Some(found.parent().filter(|folder| *folder != "").unwrap_or(Path::new(".")).to_owned())
}
