//! Whether a source file is newer than what was profiled. Profiles hold no checksums, so this goes by the clock.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;

use crate::model::Profile;
use crate::sys::hash::HashMap;

/// Nix, Bazel and some container builders date every file at 1970 or 1980. This is the year 2000.
const EARLIEST_TRUE_TIME: Duration = Duration::from_secs(946_684_800);

#[derive(Default)]
pub struct SourceAges {
    /// The earliest time at which some input is known to have been recorded.
    recorded: Option<SystemTime>,
    /// By source file as the profile names it, the time of the oldest binary that was built from it.
    built: HashMap<Vec<u8>, SystemTime>,
}

impl SourceAges {
    /// A recording is no newer than its file.
    pub fn of_inputs(files: &[PathBuf]) -> Self {
        let times = files
            .iter()
            .filter_map(|file| modified(if file == "-" { Path::new("/dev/stdin") } else { file }));
        Self { recorded: times.min(), built: HashMap::default() }
    }

    /// Takes in when a profile's run started, and the binaries that it names, if those are on this machine.
    pub fn learn(&mut self, profile: &Profile) {
        let started = profile
            .run
            .started
            .and_then(|time| SystemTime::UNIX_EPOCH.checked_add(Duration::from_nanos(time)));
        self.recorded = self.recorded.into_iter().chain(started).min();
        let mut binaries = HashMap::default();
        for frame in profile.catalog.frames().map(|frame| profile.catalog.frame(frame)) {
            let Some(source) = frame.source else { continue };
            let binary = frame.module.to_path().ok().filter(|path| path.is_absolute());
            if let Some(time) = *binaries.entry(frame.module).or_insert_with(|| modified(binary?)) {
                let built = self.built.entry(source.file.to_vec()).or_insert(time);
                *built = time.min(*built);
            }
        }
    }

    /// Whether the file at `path`, which the profile calls `recorded`, has changed since it was built or recorded.
    pub fn is_edited(&self, recorded: &[u8], path: &Path) -> bool {
        let used = self.recorded.iter().chain(self.built.get(recorded)).min();
        modified(path).zip(used).is_some_and(|(modified, &used)| modified > used)
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    let time = path.metadata().ok().filter(|file| file.is_file())?.modified().ok()?;
    (time > SystemTime::UNIX_EPOCH + EARLIEST_TRUE_TIME).then_some(time)
}
