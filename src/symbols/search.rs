//! Finds the files that hold a binary's code, symbols and debug information, and refuses other builds.

use std::env;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::elf::Image;
use super::host::{self, same_build};
use super::layout::{CodeLayout, hex};
use super::library::{Access, Kernel, Library, LibraryKind};
use super::open_file::OpenFile;
use super::query::Search;

/// Where distributions install separate debug files.
const DEBUG_ROOT: &[u8] = b"/usr/lib/debug";

pub const OVERWRITTEN: &str = "it was overwritten during the recording";

/// The files of one build of a binary. Often they are all the same file.
#[derive(Clone)]
pub struct Files {
    /// Has the layout in memory and `.eh_frame`.
    pub code: Image,
    /// Has `.symtab`.
    pub symbols: Option<Image>,
    /// Has `.debug_info`.
    pub debug: Option<Image>,
    /// A file that lies where a debug file would, but is damaged or of another build.
    pub refused: Option<PathBuf>,
    /// Where the binary itself is, or would be, on this machine.
    pub local_path: PathBuf,
}

/// The files of one build that a search has come upon, best first.
#[derive(Default)]
struct Found {
    images: Vec<Image>,
    refused: Option<PathBuf>,
}

impl Found {
    fn add(&mut self, places: Vec<(PathBuf, Option<u32>)>, id: Option<&[u8]>, binary_path: &Path) {
        for (place, linked_crc) in places {
            let fits = |image: &Image| match id {
                Some(id) => is_build(image, id),
                // Without a build id, only the checksum tells a debug file of an earlier build.
                None => linked_crc.is_none_or(|sum| sum == crc(&image.bytes)),
            };
            match Image::open(&place).filter(fits) {
                Some(image) => self.images.push(image),
                // debuginfod notes with an empty file that its servers have none.
                None if place != binary_path
                    && place.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) =>
                {
                    self.refused.get_or_insert(place);
                }
                None => {}
            }
        }
    }

    fn into_files(self, local_path: PathBuf) -> Option<Files> {
        let first =
            |is_wanted: fn(&Image) -> bool| self.images.iter().find(|image| is_wanted(image)).cloned();
        let symbols = first(|image| image.has_symtab);
        let code = first(|image| image.is_runnable).or(symbols.clone())?;
        Some(Files {
            code,
            symbols,
            debug: first(|image| image.has_debug_info),
            refused: self.refused,
            local_path,
        })
    }
}

impl Search {
    /// The JIT map of a library, if there is one by now.
    pub fn jit_map(&self, library: &Library) -> Option<PathBuf> {
        match &library.access {
            Access::LiveMap(map) => map.path(),
            _ => Some(self.local(&library.path)),
        }
    }

    /// The layout of the file that is now at a recorded path, whichever build it is.
    pub fn code_layout(&self, recorded: &[u8]) -> CodeLayout {
        Image::open(&self.local(recorded)).map(|image| image.code_layout()).unwrap_or_default()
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
    pub fn in_perf_caches(&self, id: &[u8], name: &str) -> Vec<PathBuf> {
        let own = env_path("PERF_BUILDID_DIR").or_else(|| Some(env_path("HOME")?.join(".debug")));
        let caches = self.symfs.iter().map(|root| root.join(".debug")).chain(own);
        let entries = caches.map(|cache| cache.join(build_id_path(id)));
        // An old perf links to the file itself, not to a directory.
        entries.map(|entry| if entry.is_file() { entry } else { entry.join(name) }).collect()
    }

    /// The places where a debug file is found by its build id alone.
    pub fn debug_files_by_id(&self, id: &[u8]) -> Vec<PathBuf> {
        let installed = self.local(&[DEBUG_ROOT, b"/", build_id_path(id).as_bytes(), b".debug"].concat());
        [vec![installed], in_debuginfod_caches(id, "debuginfo")].concat()
    }

    /// The files of a program, a library, a kernel module or the vdso, or why there are none.
    pub fn files(&self, library: &Library, kernel: &Kernel) -> Result<Files, String> {
        let id = library.build_id.as_deref();
        match (&library.access, library.kind) {
            (_, LibraryKind::Vdso { is_64_bit }) => self.vdso(id, is_64_bit, kernel),
            (Access::Open(file), _) => self.files_of_open(&library.path, file),
            (Access::ByPath, _) => self.files_by_path(&library.path, id),
            _ => Err("the file that ran was gone, or was not ours to read".to_owned()),
        }
    }

    /// Beside the open file, only those count that prove to be of its build.
    fn files_of_open(&self, path: &[u8], file: &OpenFile) -> Result<Files, String> {
        let content = file.content().ok_or(OVERWRITTEN)?;
        let mut own = Image::parse(content.clone()).ok_or("it cannot be read as an ELF file")?;
        let in_root = file.root.as_ref().map(|root| Self { symfs: Some(root.path.clone()), kallsyms: None });
        own.path = in_root.as_ref().unwrap_or(self).local(path);
        let mut found = Found { images: vec![own.clone()], refused: None };
        if !(own.has_symtab && own.has_debug_info) {
            let id = own.build_id.as_deref();
            for search in in_root.iter().chain([self]) {
                let mut places = search.places(path, id, Some(&own));
                let local_path = search.local(path);
                places.retain(|(place, crc)| *place != local_path && (id.is_some() || crc.is_some()));
                found.add(places, id, &local_path);
            }
        }
        found.into_files(own.path).ok_or_else(|| "it holds no code".to_owned())
    }

    fn files_by_path(&self, path: &[u8], recorded_id: Option<&[u8]>) -> Result<Files, String> {
        let local_path = self.local(path);
        let in_place = Image::open(&local_path);
        let id = recorded_id.or(in_place.as_ref().and_then(|image| image.build_id.as_deref()));
        let mut found = Found::default();
        found.add(self.places(path, id, in_place.as_ref()), id, &local_path);
        found.into_files(local_path.clone()).ok_or_else(|| match &in_place {
            Some(image) if id.is_some_and(|id| !is_build(image, id)) => format!(
                "its build id is {}, but the recording's is {}",
                image.build_id.as_deref().map_or("absent".to_owned(), hex),
                hex(id.unwrap_or_default())
            ),
            None if !local_path.exists() => "the file is missing".to_owned(),
            _ => "it cannot be read as an ELF file".to_owned(),
        })
    }

    /// The vdso from perf's cache, or else this process's own if that is the recorded one.
    fn vdso(&self, id: Option<&[u8]>, is_64_bit: bool, kernel: &Kernel) -> Result<Files, String> {
        let cached = id.map(|id| self.in_perf_caches(id, "vdso")).unwrap_or_default();
        let own = std::iter::once_with(|| Image::parse(host::vdso()?.into()));
        let fits = |image: &Image| match id {
            Some(id) => is_build(image, id),
            None => is_64_bit == (image.word_size == 8) && host::runs_kernel(kernel),
        };
        let code = cached.iter().map(|path| Image::open(path)).chain(own).flatten().find(fits);
        let code = code.ok_or("no copy of it is at hand")?;
        Ok(Files { code, symbols: None, debug: None, refused: None, local_path: PathBuf::new() })
    }

    /// The kernel's own ELF file with debug information, from where distributions and builds put it.
    pub fn vmlinux(&self, id: &[u8], release: Option<&[u8]>) -> Option<Image> {
        let by_release = [
            "/usr/lib/debug/boot/vmlinux-@",
            "/usr/lib/debug/lib/modules/@/vmlinux",
            "/lib/modules/@/build/vmlinux",
            "/boot/vmlinux-@",
        ];
        let mut places = self.debug_files_by_id(id);
        places.extend(self.in_perf_caches(id, "elf"));
        if let Some(release) = release {
            places.extend(by_release.map(|pattern| self.local(&pattern.as_bytes().replace("@", release))));
        }
        places
            .iter()
            .filter_map(|place| Image::open(place))
            .find(|image| image.has_debug_info && is_build(image, id))
    }

    /// Where the files of a binary may be, best first, each with the checksum that it should have.
    fn places(&self, path: &[u8], id: Option<&[u8]>, binary: Option<&Image>) -> Vec<(PathBuf, Option<u32>)> {
        let link = binary.and_then(|image| image.debug_link.as_ref());
        let linked = link
            .into_iter()
            .flat_map(|link| self.linked_places(path, &link.name).map(|place| (place, Some(link.crc))));
        linked.chain(self.other_places(path, id).into_iter().map(|place| (place, None))).collect()
    }

    /// Where the file that `.gnu_debuglink` names may be.
    fn linked_places(&self, path: &[u8], link: &[u8]) -> [PathBuf; 3] {
        let folder = path.rsplit_once_str("/").map_or(&b"."[..], |(folder, _)| folder);
        [
            self.local(&[folder, b"/", link].concat()),
            self.local(&[folder, b"/.debug/", link].concat()),
            self.local(&[DEBUG_ROOT, folder, b"/", link].concat()),
        ]
    }

    /// Every other place, in perf's order.
    fn other_places(&self, path: &[u8], id: Option<&[u8]>) -> Vec<PathBuf> {
        let (folder, name) = path.rsplit_once_str("/").unwrap_or((b".", path));
        let local = |parts: &[&[u8]]| self.local(&parts.concat());
        let mut places = Vec::new();
        if let Some(id) = id {
            places.extend(self.in_perf_caches(id, "elf"));
            places.extend(self.in_perf_caches(id, "debug"));
        }
        places.extend([local(&[DEBUG_ROOT, path, b".debug"]), local(&[DEBUG_ROOT, path])]);
        places.extend(id.into_iter().flat_map(|id| self.debug_files_by_id(id)));
        places.extend([local(&[path]), local(&[folder, b"/.debug/", name])]);
        places.extend(path.strip_prefix(b"/usr").map(|unmerged| local(&[DEBUG_ROOT, unmerged])));
        places.extend(id.into_iter().flat_map(|id| in_debuginfod_caches(id, "executable")));
        places
    }
}

pub fn is_build(image: &Image, id: &[u8]) -> bool {
    image.build_id.as_ref().is_some_and(|own| same_build(id, own))
}

/// Where gdb, perf or `debuginfod-find` leave what they have downloaded. Nothing is downloaded here.
fn in_debuginfod_caches(id: &[u8], name: &str) -> Vec<PathBuf> {
    let in_home = |folder: &str| Some(env_path("HOME")?.join(folder));
    let user_cache = env_path("XDG_CACHE_HOME").or_else(|| in_home(".cache"));
    let caches = [
        env_path("DEBUGINFOD_CACHE_PATH"),
        in_home(".debuginfod_client_cache"),
        user_cache.map(|cache| cache.join("debuginfod_client")),
    ];
    caches.iter().flatten().map(|cache| cache.join(hex(id)).join(name)).collect()
}

fn env_path(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(|value| Path::new(&value).to_owned())
}

fn build_id_path(id: &[u8]) -> String {
    let (first, rest) = id.split_at(id.len().min(1));
    format!(".build-id/{}/{}", hex(first), hex(rest))
}

fn crc(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
}
