//! A profile as it is written, processed or Gecko.

use super::table::NumberTable;
use crate::error::Result;
use crate::model::{Interner, Run};
use crate::sys::text;
use crate::wire::json::{JsonReader, read_object};

/// Firefox nests the profiles of child processes one level deep.
const MAX_NESTING: usize = 8;

/// A processed profile, or the part of a Gecko profile that is about one process.
#[derive(Default)]
pub struct FirefoxProfile {
    pub meta: Meta,
    pub libraries: Vec<FirefoxLibrary>,
    /// Newer processed profiles have the strings, and the newest all tables, here rather than in each thread.
    pub shared: Tables,
    pub threads: Vec<FirefoxThread>,
}

#[derive(Default)]
pub struct Meta {
    /// In milliseconds. The samples' times count from it.
    pub start: f64,
    /// The milliseconds between two samples.
    pub interval: Option<f64>,
    /// Vernier states an interval of 1 ms, whichever it used.
    is_from_vernier: bool,
    /// When profiling began and ended, in milliseconds from `start`.
    profiled: [Option<f64>; 2],
    /// The command, in a profile that was imported from another profiler.
    arguments: Vec<u8>,
    pub categories: Vec<Vec<u8>>,
    /// How many nanoseconds 1 of `threadCPUDelta` is, if that is a time.
    pub cpu_unit: Option<f64>,
}

#[derive(Default)]
pub struct FirefoxLibrary {
    pub name: Vec<u8>,
    pub path: Vec<u8>,
    /// On Linux, the build id in hex.
    pub code_id: Vec<u8>,
    /// The id by which symbol servers know it, in hex.
    pub breakpad_id: Vec<u8>,
    /// In a Gecko profile: where it is mapped, and from which offset.
    pub start: u64,
    pub end: u64,
    pub offset: u64,
}

#[derive(Default)]
pub struct FirefoxThread {
    pub name: Option<Vec<u8>>,
    pub pid: Option<i64>,
    pub tid: Option<i64>,
    pub samples: NumberTable,
    pub tables: Tables,
    /// Only in old processed profiles.
    pub libraries: Vec<FirefoxLibrary>,
}

#[derive(Default)]
pub struct Tables {
    pub strings: Interner<u8>,
    pub stacks: NumberTable,
    pub frames: NumberTable,
    pub functions: NumberTable,
    pub resources: NumberTable,
    pub sources: NumberTable,
}

/// Reads a file's object: its own profile, and then those of any other processes.
pub fn read_profiles(
    json: &mut JsonReader,
    profiles: &mut Vec<FirefoxProfile>,
    nesting: usize,
) -> Result<()> {
    if nesting > MAX_NESTING {
        return Err(json
            .text
            .fault(format_args!("profiles are nested deeper than the limit of {MAX_NESTING}")));
    }
    let place = profiles.len();
    json.text.hold(profiles, FirefoxProfile::default())?;
    let mut profile = FirefoxProfile::default();
    read_object!(json, {
        b"meta" => profile.meta = Meta::read(json)?,
        b"libs" => profile.libraries = read_libraries(json)?,
        b"threads" => profile.threads = json.list(FirefoxThread::read)?,
        b"shared" => json.members(|json, key| profile.shared.read_value(json, key))?,
        b"processes" => json.items(|json| read_profiles(json, profiles, nesting + 1))?,
        // The old developer tools wrap the profile.
        b"profile" => read_profiles(json, profiles, nesting + 1)?,
    });
    if profile.meta.is_from_vernier {
        profile.meta.interval = mean_interval(&profile.threads);
    }
    profiles[place] = profile;
    Ok(())
}

/// The milliseconds between two samples, as their own times show. A row stands for as many samples in a row as it
/// weighs, and has the time of the first.
fn mean_interval(threads: &[FirefoxThread]) -> Option<f64> {
    let (mut elapsed, mut samples) = (0.0, 0.0);
    for thread in threads {
        let [times, weights] = ["time", "weight"].map(|name| thread.samples.column(name));
        let last = times.len().saturating_sub(1);
        elapsed += times.get(last).zip(times.get(0)).map_or(0.0, |(end, start)| end - start);
        samples += (0..last).map(|row| weights.get(row).unwrap_or(1.0)).sum::<f64>();
    }
    (elapsed > 0.0 && samples > 0.0).then(|| elapsed / samples)
}

impl Meta {
    pub fn run(&self) -> Run {
        // A float has no room for the nanoseconds since 1970.
        let nanoseconds = |milliseconds: f64| ((milliseconds * 1e3).round() as u64).saturating_mul(1000);
        let [from, to] = self.profiled;
        let started = (self.start > 0.0).then(|| nanoseconds(self.start + from.unwrap_or(0.0)));
        Run {
            started,
            wall: from.zip(to).map(|(from, to)| nanoseconds(to - from)),
            ..Run::of_command(&self.arguments)
        }
    }

    fn read(json: &mut JsonReader) -> Result<Self> {
        let mut meta = Self::default();
        read_object!(json, {
            b"startTime" => meta.start = json.optional(JsonReader::float)?.unwrap_or(0.0),
            b"profilingStartTime" => meta.profiled[0] = json.optional(JsonReader::float)?,
            b"profilingEndTime" => meta.profiled[1] = json.optional(JsonReader::float)?,
            b"product" => meta.is_from_vernier = json.string_or_null()?.ends_with(b"Vernier"),
            b"arguments" => meta.arguments = json.owned_string()?,
            b"interval" => {
                meta.interval = json.optional(JsonReader::float)?.filter(|&interval| interval > 0.0)
            },
            b"categories" => {
                meta.categories =
                    json.list(|json| Ok(json.member("name", JsonReader::owned_string)?.unwrap_or_default()))?
            },
            b"sampleUnits" => {
                let unit =
                    json.optional(|json| json.member("threadCPUDelta", JsonReader::owned_string))?.flatten();
                meta.cpu_unit = match str::from_utf8(&unit.unwrap_or_default()) {
                    Ok("ns") => Some(1.0),
                    Ok("µs") => Some(1e3),
                    _ => None,
                };
            },
        });
        Ok(meta)
    }
}

/// The oldest profiles have a string in place of the array, which is passed over.
fn read_libraries(json: &mut JsonReader) -> Result<Vec<FirefoxLibrary>> {
    if json.peek()? == b'"' { json.skip().map(|()| Vec::new()) } else { json.list(FirefoxLibrary::read) }
}

impl FirefoxLibrary {
    fn read(json: &mut JsonReader) -> Result<Self> {
        let mut library = Self::default();
        read_object!(json, {
            b"name" => library.name = json.owned_string()?,
            b"path" => library.path = json.owned_string()?,
            b"codeId" => library.code_id = json.owned_string()?,
            b"breakpadId" => library.breakpad_id = json.owned_string()?,
            b"start" => library.start = read_address(json)?,
            b"end" => library.end = read_address(json)?,
            b"offset" => library.offset = read_address(json)?,
        });
        Ok(library)
    }

    /// Its path or, failing that, its name.
    pub fn module(&self) -> &[u8] {
        if self.path.is_empty() { &self.name } else { &self.path }
    }
}

impl FirefoxThread {
    fn read(json: &mut JsonReader) -> Result<Self> {
        let mut thread = Self::default();
        json.members(|json, key| {
            match key {
                b"name" => thread.name = Some(json.owned_string()?).filter(|name| !name.is_empty()),
                b"pid" => thread.pid = json.optional(read_id)?.flatten(),
                b"tid" => thread.tid = json.optional(read_id)?.flatten(),
                b"samples" => thread.samples = NumberTable::read(json)?,
                b"libs" => thread.libraries = read_libraries(json)?,
                key => thread.tables.read_value(json, key)?,
            }
            Ok(())
        })?;
        Ok(thread)
    }
}

impl Tables {
    /// Reads the value of `key`, or passes over it if it is no table of use.
    fn read_value(&mut self, json: &mut JsonReader, key: &[u8]) -> Result<()> {
        match key {
            b"stringArray" | b"stringTable" => {
                json.items(|json| json.string_or_null().map(|text| _ = self.strings.push(text)))?
            }
            b"stackTable" => self.stacks = NumberTable::read(json)?,
            b"frameTable" => self.frames = NumberTable::read(json)?,
            b"funcTable" => self.functions = NumberTable::read(json)?,
            b"resourceTable" => self.resources = NumberTable::read(json)?,
            b"sources" => self.sources = NumberTable::read(json)?,
            _ => json.skip()?,
        }
        Ok(())
    }
}

/// A writer in JavaScript rounds the kernel's addresses, even to beyond 64 bits.
fn read_address(json: &mut JsonReader) -> Result<u64> {
    Ok(json.optional(JsonReader::float)?.unwrap_or(0.0) as u64)
}

/// An id is a number or a string. samply adds `.1` to one that is used again, and some are only words.
fn read_id(json: &mut JsonReader) -> Result<Option<i64>> {
    json.number("an id", |word| {
        let digits = word.split(|&byte| byte == b'.').next().unwrap_or_default();
        Some(Ok(text::decimal(digits)))
    })
}
