//! Finds the files that hold a binary's symbols, in perf's order, and refuses those of another build.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::elf::{Binary, Image};
use crate::error::Error;

/// Where symbols are looked for.
#[derive(Clone, Default)]
pub struct Search {
    /// Stands in for `/`.
    pub symfs: Option<PathBuf>,
    pub kallsyms: Option<PathBuf>,
}

pub fn hex(id: &[u8]) -> String {
    id.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Recordings before Linux 5.10 pad a short id with zeros.
pub fn same_build(recorded: &[u8], found: &[u8]) -> bool {
    recorded.strip_prefix(found).is_some_and(|padding| padding.iter().all(|&byte| byte == 0))
}

impl Search {
    /// A mistyped path would otherwise show only as missing names.
    pub fn check(&self) -> Result<(), Error> {
        let refuse = |flag: &str, path: &Path, error| {
            Error::new(format!("{flag} {}: {}", path.display(), Error::from(error).brief()))
        };
        if let Some(root) = &self.symfs {
            root.read_dir().map_err(|error| refuse("--symfs", root, error))?;
        }
        if let Some(list) = &self.kallsyms {
            list.metadata().map_err(|error| refuse("--kallsyms", list, error))?;
        }
        Ok(())
    }

    /// Where a path of the recorded machine lies on this one.
    pub fn local(&self, recorded: &[u8]) -> PathBuf {
        let path = recorded.to_path_lossy();
        match &self.symfs {
            Some(root) => root.join(path.strip_prefix("/").unwrap_or(&path)),
            None => path.into_owned(),
        }
    }

    /// The places in perf's build-id caches where a file called `name` would be.
    pub fn cached(&self, id: &[u8], name: &str) -> Vec<PathBuf> {
        let own = std::env::var_os("PERF_BUILDID_DIR").map(PathBuf::from);
        let own = own.or_else(|| Some(Path::new(&std::env::var_os("HOME")?).join(".debug")));
        let caches = self.symfs.iter().map(|root| root.join(".debug")).chain(own);
        let entries = caches.map(|cache| cache.join(by_id(id)));
        // An old perf links to the file itself, not to a directory.
        entries.map(|entry| if entry.is_file() { entry } else { entry.join(name) }).collect()
    }

    /// The symbols of the binary at `path`, or why there are none.
    pub fn binary(&self, path: &[u8], recorded_id: Option<&[u8]>) -> Result<Binary, String> {
        let local = self.local(path);
        let in_place = Image::open(&local);
        let id = recorded_id.or(in_place.as_ref().and_then(|image| image.build_id.as_deref()));
        let fits = |image: &Image| {
            id.is_none_or(|id| image.build_id.as_ref().is_some_and(|own| same_build(id, own)))
        };
        let link = in_place.as_ref().and_then(|image| image.debug_link.as_deref());
        let images =
            self.candidates(path, id, link).into_iter().filter_map(|candidate| Image::open(&candidate));
        let (mut names, mut code) = (None, None);
        for image in images.filter(fits) {
            names = names.or_else(|| image.has_symtab.then(|| image.clone()));
            code = code.or(image.is_runnable.then_some(image));
            if names.is_some() && code.is_some() {
                break;
            }
        }
        let found = names.clone().or(code.clone()).zip(code.or(names));
        found.and_then(|(names, code)| Binary::new(&names, code)).ok_or_else(|| match &in_place {
            Some(image) if !fits(image) => format!(
                "its build id is {}, but the recording's is {}",
                image.build_id.as_deref().map_or("absent".to_owned(), hex),
                hex(id.unwrap_or_default())
            ),
            None if !local.exists() => "the file is missing".to_owned(),
            _ => "it cannot be read as an ELF file".to_owned(),
        })
    }

    fn candidates(&self, path: &[u8], id: Option<&[u8]>, link: Option<&[u8]>) -> Vec<PathBuf> {
        const DEBUG: &[u8] = b"/usr/lib/debug";
        let (folder, name) = path.rsplit_once_str("/").unwrap_or((b"", path));
        let local = |parts: &[&[u8]]| self.local(&parts.concat());
        let mut all = Vec::new();
        if let Some(link) = link {
            all.extend([
                local(&[folder, b"/", link]),
                local(&[folder, b"/.debug/", link]),
                local(&[DEBUG, folder, b"/", link]),
            ]);
        }
        all.extend(
            id.into_iter().flat_map(|id| [self.cached(id, "elf"), self.cached(id, "debug")]).flatten(),
        );
        all.extend([local(&[DEBUG, path, b".debug"]), local(&[DEBUG, path])]);
        all.extend(id.map(|id| local(&[DEBUG, b"/", by_id(id).as_bytes(), b".debug"])));
        all.extend([local(&[path]), local(&[folder, b"/.debug/", name])]);
        all.extend(path.strip_prefix(b"/usr").map(|unmerged| local(&[DEBUG, unmerged])));
        all
    }
}

fn by_id(id: &[u8]) -> String {
    let (first, rest) = id.split_at(id.len().min(1));
    format!(".build-id/{}/{}", hex(first), hex(rest))
}
