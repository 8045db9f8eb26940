//! Runtimes that compile code as they go: making them list it in a perf map, and clearing up after them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::{env, fs};

use bstr::ByteSlice;

use crate::symbols::{LiveMap, OpenFolder};
use crate::sys::text;

/// Variables that hold a list of options, and the options that go before the user's own. An old JVM passes over
/// those that it lacks.
const OPTION_LISTS: [(&str, &str); 2] = [
    ("NODE_OPTIONS", "--perf-basic-prof --interpreted-frames-native-stack"),
    (
        "JAVA_TOOL_OPTIONS",
        "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit \
         -XX:+PreserveFramePointer",
    ),
];

/// Variables that are set unless the user has set them. For .NET, 3 means the map and no other file.
const SWITCHES: [(&str, &str); 2] = [("PYTHONPERFSUPPORT", "1"), ("DOTNET_PerfMapEnabled", "3")];

/// A command line or a variable that has one of these asks for a map itself.
const OWN_REQUESTS: [&str; 5] =
    ["-perf-basic-prof", "_perf_basic_prof", "+DumpPerfMapAtExit", "-X perf", "-Xperf"];

/// Whether some options ask for a perf map, which is then the user's to keep.
pub fn asks_for_map(options: &[u8]) -> bool {
    OWN_REQUESTS.iter().any(|request| options.contains_str(request))
}

/// Adds the variables to a command's environment. Returns whether the maps that appear are ours to remove.
pub fn switch_on_maps(command: &mut Command) -> bool {
    let mut user_asked = false;
    for (variable, ours) in OPTION_LISTS {
        let mut options = OsString::from(ours);
        if let Some(theirs) = value_for(command, variable) {
            user_asked |= asks_for_map(theirs.as_encoded_bytes());
            options.extend([" ".into(), theirs]);
        }
        command.env(variable, options);
    }
    for (variable, ours) in SWITCHES {
        match value_for(command, variable) {
            Some(theirs) => user_asked |= theirs != "0",
            None => _ = command.env(variable, ours),
        }
    }
    !user_asked
}

fn value_for(command: &Command, variable: &str) -> Option<OsString> {
    match command.get_envs().find(|(name, _)| *name == variable) {
        Some((_, value)) => value.map(OsString::from),
        None => env::var_os(variable),
    }
}

/// The files that one process may have written because of our variables.
#[derive(Default)]
pub struct Leftovers {
    /// Where its map would be. That may change with each program that it runs.
    pub maps: Vec<Arc<LiveMap>>,
    /// The folders that it has worked in. Ours is searched too, in case it was gone before we looked.
    pub folders: Vec<Arc<OpenFolder>>,
    /// Whether its command line asks for the map, which then stays.
    pub were_asked_for: bool,
}

impl Leftovers {
    pub fn remove(&self) {
        let written = self.maps.iter().filter_map(|map| Some((map, map.path()?)));
        for (map, path) in written.filter(|_| !self.were_asked_for) {
            let mut files = self.logs_of_node(map.pid);
            // .NET before 8 writes the first, whatever it is asked.
            files.extend([path.with_file_name(format!("perfinfo-{}.map", map.pid)), path]);
            let is_new = |file: &Path| Some(file.symlink_metadata().ok()?.modified().ok()? >= map.not_before);
            for file in files.iter().filter(|file| is_new(file) == Some(true)) {
                let _ = fs::remove_file(file);
            }
        }
    }

    /// Node opens a log as each of its threads starts, and has no option for the environment that prevents it.
    fn logs_of_node(&self, pid: i32) -> Vec<PathBuf> {
        let ending = format!("-{pid}-v8.log");
        let is_log = |name: &[u8]| name.starts_with(b"isolate-0x") && name.ends_with_str(&ending);
        let folders = self.folders.iter().map(|folder| folder.path.as_path()).chain([Path::new(".")]);
        let entries = folders.filter_map(|folder| fs::read_dir(folder).ok()).flatten().flatten();
        entries
            .filter(|entry| is_log(entry.file_name().as_encoded_bytes()))
            .map(|entry| entry.path())
            .collect()
    }
}

/// The version of the Python that a program or a library is, if that is too old to write a perf map.
pub fn old_python(path: &[u8]) -> Option<String> {
    let name = path.rsplit_str("/").next()?;
    let version = name.strip_prefix(b"lib").unwrap_or(name).strip_prefix(b"python")?;
    let mut numbers = version.split(|byte| !byte.is_ascii_digit()).map(|digits| text::number(digits, 10));
    let (major, minor) = (numbers.next()??, numbers.next()??);
    ((major, minor) < (3, 12)).then(|| format!("{major}.{minor}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_python_before_3_12_is_old() {
        let paths =
            ["/bin/python3.11", "/lib/libpython2.7.so.1.0", "/bin/python3.12", "/lib/python3.9/_json.so"];
        let versions = paths.map(|path| old_python(path.as_bytes()));
        assert_eq!(versions.each_ref().map(Option::as_deref), [Some("3.11"), Some("2.7"), None, None]);
    }
}
