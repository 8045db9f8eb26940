//! A profile as it is written, processed or Gecko.

use super::table::Table;
use crate::error::Result;
use crate::model::{Id, Interner, NameId};
use crate::sys::text;
use crate::wire::json::Reader;

/// Firefox nests the profiles of child processes one level deep.
const MAX_NESTING: usize = 8;

/// A processed profile, or the part of a Gecko profile that is about one process.
#[derive(Default)]
pub struct Profile {
    pub meta: Meta,
    pub libraries: Vec<Library>,
    /// Newer processed profiles have the strings, and the newest all tables, here rather than in each thread.
    pub shared: Tables,
    pub threads: Vec<Thread>,
}

#[derive(Default)]
pub struct Meta {
    /// In milliseconds. The samples' times count from it.
    pub start: f64,
    /// The milliseconds between two samples.
    pub interval: Option<f64>,
    pub categories: Vec<Vec<u8>>,
    /// How many nanoseconds 1 of `threadCPUDelta` is, if that is a time.
    pub cpu_unit: Option<f64>,
}

#[derive(Default)]
pub struct Library {
    pub name: Vec<u8>,
    pub path: Vec<u8>,
    /// On Linux, the build id in hex.
    pub code_id: Vec<u8>,
    /// In a Gecko profile: where it is mapped, and from which offset.
    pub start: u64,
    pub end: u64,
    pub offset: u64,
}

#[derive(Default)]
pub struct Thread {
    pub name: Option<Vec<u8>>,
    pub pid: Option<i64>,
    pub tid: Option<i64>,
    pub samples: Table,
    pub tables: Tables,
    /// Only in old processed profiles.
    pub libraries: Vec<Library>,
}

#[derive(Default)]
pub struct Tables {
    pub strings: Strings,
    pub stacks: Table,
    pub frames: Table,
    pub functions: Table,
    pub resources: Table,
    pub sources: Table,
}

#[derive(Default)]
pub struct Strings(Interner<u8, NameId>);

impl Strings {
    pub fn get(&self, index: usize) -> Option<&[u8]> {
        (index < self.0.len()).then(|| self.0.get(NameId::from_index(index)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.len() == 0
    }
}

/// Reads a file's object: its own profile, and then those of any other processes.
pub fn read_profiles(json: &mut Reader) -> Result<Vec<Profile>> {
    let mut profiles = Vec::new();
    read_profile(json, &mut profiles, 0)?;
    Ok(profiles)
}

fn read_profile(json: &mut Reader, profiles: &mut Vec<Profile>, nesting: usize) -> Result<()> {
    if nesting > MAX_NESTING {
        return Err(json
            .text
            .fault(format_args!("profiles are nested deeper than the limit of {MAX_NESTING}")));
    }
    let place = profiles.len();
    json.text.hold(profiles, Profile::default())?;
    let mut profile = Profile::default();
    json.object()?;
    while let Some(key) = json.key()? {
        match key {
            b"meta" => profile.meta = Meta::read(json)?,
            b"libs" => profile.libraries = read_libraries(json)?,
            b"threads" => profile.threads = json.list(Thread::read)?,
            b"shared" => {
                json.object()?;
                while let Some(key) = json.key()?.map(<[u8]>::to_vec) {
                    profile.shared.read_value(json, &key)?;
                }
            }
            b"processes" => json.items(|json| read_profile(json, profiles, nesting + 1))?,
            // The old developer tools wrap the profile.
            b"profile" => read_profile(json, profiles, nesting + 1)?,
            _ => json.skip()?,
        }
    }
    profiles[place] = profile;
    Ok(())
}

impl Meta {
    fn read(json: &mut Reader) -> Result<Self> {
        let mut meta = Self::default();
        json.object()?;
        while let Some(key) = json.key()? {
            match key {
                b"startTime" => meta.start = json.optional(Reader::float)?.unwrap_or(0.0),
                b"interval" => {
                    meta.interval = json.optional(Reader::float)?.filter(|&interval| interval > 0.0)
                }
                b"categories" => {
                    meta.categories =
                        json.list(|json| Ok(json.member("name", read_text)?.unwrap_or_default()))?
                }
                b"sampleUnits" => {
                    let unit = json.optional(|json| json.member("threadCPUDelta", read_text))?.flatten();
                    meta.cpu_unit = match str::from_utf8(&unit.unwrap_or_default()) {
                        Ok("ns") => Some(1.0),
                        Ok("µs") => Some(1e3),
                        _ => None,
                    };
                }
                _ => json.skip()?,
            }
        }
        Ok(meta)
    }
}

/// The oldest profiles have a string in place of the array, which is passed over.
fn read_libraries(json: &mut Reader) -> Result<Vec<Library>> {
    if json.peek()? == b'"' { json.skip().map(|()| Vec::new()) } else { json.list(Library::read) }
}

impl Library {
    fn read(json: &mut Reader) -> Result<Self> {
        let mut library = Self::default();
        json.object()?;
        while let Some(key) = json.key()? {
            match key {
                b"name" => library.name = read_text(json)?,
                b"path" => library.path = read_text(json)?,
                b"codeId" => library.code_id = read_text(json)?,
                b"start" => library.start = read_address(json)?,
                b"end" => library.end = read_address(json)?,
                b"offset" => library.offset = read_address(json)?,
                _ => json.skip()?,
            }
        }
        Ok(library)
    }

    /// Its path or, failing that, its name.
    pub fn module(&self) -> &[u8] {
        if self.path.is_empty() { &self.name } else { &self.path }
    }
}

impl Thread {
    fn read(json: &mut Reader) -> Result<Self> {
        let mut thread = Self::default();
        json.object()?;
        while let Some(key) = json.key()?.map(<[u8]>::to_vec) {
            match &key[..] {
                b"name" => thread.name = Some(read_text(json)?).filter(|name| !name.is_empty()),
                b"pid" => thread.pid = json.optional(read_id)?.flatten(),
                b"tid" => thread.tid = json.optional(read_id)?.flatten(),
                b"samples" => thread.samples = Table::read(json)?,
                b"libs" => thread.libraries = read_libraries(json)?,
                key => thread.tables.read_value(json, key)?,
            }
        }
        Ok(thread)
    }
}

impl Tables {
    /// Reads the value of `key`, or passes over it if it is no table of use.
    fn read_value(&mut self, json: &mut Reader, key: &[u8]) -> Result<()> {
        match key {
            b"stringArray" | b"stringTable" => {
                json.items(|json| json.string_or_null().map(|text| _ = self.strings.0.push(text)))?
            }
            b"stackTable" => self.stacks = Table::read(json)?,
            b"frameTable" => self.frames = Table::read(json)?,
            b"funcTable" => self.functions = Table::read(json)?,
            b"resourceTable" => self.resources = Table::read(json)?,
            b"sources" => self.sources = Table::read(json)?,
            _ => json.skip()?,
        }
        Ok(())
    }
}

/// A writer in JavaScript rounds the kernel's addresses, even to beyond 64 bits.
fn read_address(json: &mut Reader) -> Result<u64> {
    Ok(json.optional(Reader::float)?.unwrap_or(0.0) as u64)
}

fn read_text(json: &mut Reader) -> Result<Vec<u8>> {
    Ok(json.string_or_null()?.to_vec())
}

/// An id is a number or a string. samply adds `.1` to one that is used again, and some are only words.
fn read_id(json: &mut Reader) -> Result<Option<i64>> {
    json.number("an id", |word| {
        let digits = word.split(|&byte| byte == b'.').next().unwrap_or_default();
        Some(Ok(text::number(digits, 10).and_then(|id| id.try_into().ok())))
    })
}
