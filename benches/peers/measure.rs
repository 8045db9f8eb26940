//! Running and timing commands.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::check::Expected;

const BINARY: &str = env!("CARGO_BIN_EXE_stackutils");

/// A folder of inputs, where commands run with `$SU` naming our binary.
pub struct Bench(pub tempfile::TempDir);

impl Bench {
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env("SU", BINARY).env("LC_ALL", "C");
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    pub fn shell(&self, script: &str) -> Command {
        let mut command = self.command("sh");
        command.args(["-c", script]);
        command
    }

    /// A command without a shell, whose own start would hide ours. `line` is split at blanks.
    pub fn direct(&self, line: &str) -> Command {
        let mut words = line.split(' ').map(|word| if word == "$SU" { BINARY } else { word });
        let mut command = self.command(words.next().unwrap());
        command.args(words);
        command
    }

    /// Standard output, if the script succeeds.
    pub fn output(&self, script: &str) -> Option<String> {
        let output = self.shell(script).stdout(Stdio::piped()).output().unwrap();
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
    }

    pub fn verify(&self, script: &str, expected: &Expected) {
        let output = self.output(script).unwrap_or_else(|| panic!("`{script}` failed"));
        assert!(expected.holds_for(&output), "`{script}` gave a wrong result");
    }

    /// The peak of the script's largest process in MB, if GNU time is installed.
    pub fn megabytes(&self, script: &str) -> Option<f64> {
        let mut time = self.command("time");
        time.args(["-o", "peak", "-f", "%M", "sh", "-c", script])
            .status()
            .ok()
            .filter(|status| status.success())?;
        Some(std::fs::read_to_string(self.path("peak")).ok()?.trim().parse::<f64>().ok()? / 1024.0)
    }
}

/// Each command's best time in seconds, or `None` for one that fails. They take turns, so that a
/// busy moment does not fall on one alone, for `rounds` rounds or three seconds each.
pub fn best_times(commands: &mut [Command], rounds: usize) -> Vec<Option<f64>> {
    let mut times = vec![Some(Vec::<Duration>::new()); commands.len()];
    for _ in 0..rounds {
        for (command, slot) in commands.iter_mut().zip(&mut times) {
            let Some(seen) =
                slot.as_mut().filter(|seen| seen.len() < 2 || seen.iter().sum::<Duration>().as_secs() < 3)
            else {
                continue;
            };
            let start = Instant::now();
            match command.status() {
                Ok(status) if status.success() => seen.push(start.elapsed()),
                _ => *slot = None,
            }
        }
    }
    times.into_iter().map(|seen| Some(seen?.into_iter().min()?.as_secs_f64())).collect()
}
