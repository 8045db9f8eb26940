//! How perf ended; and if it would not record, what the user can do about it.

use std::fs;
use std::process::ExitStatus;

use crate::error::Error;

const INSTALL: &str =
    "install the package linux-perf (Debian), linux-tools-generic (Ubuntu) or perf (Fedora, Arch)";

pub fn not_installed() -> Error {
    Error::new("perf is needed for this event, call graph or processor, and is not on the PATH").hint(INSTALL)
}

/// How perf ended, and the lines that it printed.
pub struct PerfEnding {
    pub status: ExitStatus,
    pub messages: Vec<String>,
}

impl PerfEnding {
    fn mentions(&self, phrases: &[&str]) -> bool {
        self.messages.iter().any(|line| phrases.iter().any(|phrase| line.contains(phrase)))
    }

    /// Whether the machine cannot sample the event, as most virtual machines cannot sample cycles.
    pub fn is_unsupported_event(&self) -> bool {
        self.mentions(&["not supported", "doesn't support", "No hardware sampling interrupt"])
    }

    pub fn is_unknown(&self, option: &str) -> bool {
        self.mentions(&[&format!("unknown option `{}'", option.trim_start_matches('-'))])
    }

    pub fn is_no_permission(&self) -> bool {
        self.mentions(&["perf_event_paranoid", "No permission to enable"])
    }

    pub fn into_error(self) -> Error {
        if self.mentions(&["perf not found", "is not installed"]) {
            // Ubuntu's `perf` is a script that looks for the build that matches the kernel.
            return Error::new("perf is not installed for this kernel")
                .hint("install the package linux-tools-$(uname -r) (Ubuntu) or linux-perf (Debian)");
        }
        if self.is_no_permission() {
            return self.permission_error();
        }
        // perf's usage follows the cause, and names flags that we do not have.
        let cause = self.messages.iter().take_while(|line| !line.starts_with("Usage:"));
        let cause = Vec::from_iter(cause.map(String::as_str).filter(|&line| line != "Error:").take(4));
        let colon = if cause.is_empty() { "" } else { ": " };
        let error = Error::new(format!("perf failed ({}){colon}{}", self.status, cause.join(" ")));
        if self.is_unsupported_event() {
            return error
                .hint("-e cpu-clock works without hardware counters; `perf list` shows the other events");
        }
        error
    }

    fn permission_error(&self) -> Error {
        let stated =
            self.messages.iter().find_map(|line| line.strip_prefix("perf_event_paranoid setting is "));
        let level = match stated {
            Some(stated) => stated.to_owned(),
            None => fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").unwrap_or_default(),
        };
        let level = level.trim().trim_end_matches(':').parse::<i32>().ok();
        let setting = level.map_or("unknown".to_owned(), |level| level.to_string());
        let error = Error::new(format!("perf may not record: kernel.perf_event_paranoid is {setting}"));
        error.hint(match level {
            Some(..=2) => {
                "that allows your own programs, so use sudo for another user's process or for kernel events; \
                 a container needs the capability PERFMON"
            }
            _ => "run `sudo sysctl kernel.perf_event_paranoid=2` (1 shows the kernel's frames too), or use sudo",
        })
    }
}
