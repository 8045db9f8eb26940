//! Running the real binary.

use std::ffi::OsStr;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_stackutils");

/// A path inside the project.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// For `#![proptest_config(...)]`: the same few cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Runs a tool on standard input. `line` is its name and arguments, split at blanks.
pub fn run(line: &str, stdin: impl AsRef<[u8]>) -> Outcome {
    tool(line).feed(stdin)
}

/// A tool about to run. `line` is its name and arguments, split at blanks.
pub fn tool(line: &str) -> Run {
    let mut command = Command::new(BINARY);
    command.args(line.split_whitespace()).env_remove("COLUMNS");
    Run(command)
}

pub struct Run(pub Command);

impl Run {
    /// One more argument, which may hold blanks.
    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.0.arg(argument);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    /// Runs with nothing on standard input.
    pub fn run(self) -> Outcome {
        self.feed("")
    }

    pub fn feed(mut self, stdin: impl AsRef<[u8]>) -> Outcome {
        keep_as_seed(stdin.as_ref());
        let command = self.0.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().expect("the program starts");
        let (mut pipe, stdin) = (child.stdin.take().unwrap(), stdin.as_ref());
        let output = std::thread::scope(|scope| {
            // A tool may rightly stop reading early.
            scope.spawn(move || pipe.write_all(stdin).ok());
            child.wait_with_output().unwrap()
        });
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(!stderr.contains("panicked"), "{stderr}");
        Outcome { code: output.status.code(), stdout: output.stdout, stderr }
    }
}

/// Saves a small input for the fuzzer, if `KEEP_INPUTS` names a folder.
fn keep_as_seed(input: &[u8]) {
    if let Some(folder) = std::env::var_os("KEEP_INPUTS").filter(|_| input.len() < 16 << 10) {
        let name = BuildHasherDefault::<DefaultHasher>::default().hash_one(input).to_string();
        fs::write(Path::new(&folder).join(name), input).unwrap();
    }
}

#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Outcome {
    /// Standard output, of a run that succeeded without a word.
    #[track_caller]
    pub fn bytes(self) -> Vec<u8> {
        assert_eq!((self.code, self.stderr.as_str()), (Some(0), ""));
        self.stdout
    }

    /// The same as text.
    #[track_caller]
    pub fn ok(self) -> String {
        String::from_utf8(self.bytes()).expect("the output is UTF-8")
    }

    /// Standard output, of a run with this exit status that said each of `parts` on standard error.
    #[track_caller]
    pub fn exits(self, code: i32, parts: &[&str]) -> String {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        for part in parts {
            assert!(self.stderr.contains(part), "{part:?} is not in: {}", self.stderr);
        }
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    /// Standard output, of a run that succeeded and said each of `parts`.
    #[track_caller]
    pub fn warns(self, parts: &[&str]) -> String {
        self.exits(0, parts)
    }

    /// Asserts that the run ended in trouble and said each of `parts`.
    #[track_caller]
    pub fn fails(self, parts: &[&str]) {
        assert!(!parts.is_empty(), "name the error that is expected");
        self.exits(2, parts);
    }

    /// For randomly damaged input: asserts a result, or else no output and an error that blames the input `name`.
    #[track_caller]
    pub fn reads_or_blames(&self, name: &str) {
        let message = self.stderr.lines().rfind(|line| line.starts_with("stack-")).unwrap_or_default();
        let is_refusal =
            self.code == Some(2) && self.stdout.is_empty() && message.contains(&format!(": {name}"));
        assert!(self.code == Some(0) || is_refusal, "{self:?}");
    }
}

/// A folder to run in, removed afterwards.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Adds a script that can be run.
    #[cfg(target_os = "linux")]
    pub fn with_program(self, name: &str, script: &str) -> Self {
        let scratch = self.with(".script", script);
        // A file that this process had open for writing may be too busy to run, if another test forks.
        let mut install = Command::new("install");
        install.arg("-D").arg(scratch.path(".script")).arg(scratch.path(name));
        assert!(install.status().unwrap().success());
        scratch
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Like [`tool`], in this folder.
    pub fn tool(&self, line: &str) -> Run {
        let mut run = tool(line);
        run.0.current_dir(self.0.path());
        run
    }

    /// A bash script about to run in this folder, with every tool on its `PATH`.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Run {
        self.tool("install .bin").run().warns(&["links"]);
        let built = Path::new(BINARY).parent().unwrap().display();
        let path = format!("{}:{built}:{}", self.path(".bin").display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("bash");
        command.args(["-e", "-o", "pipefail", "-c", script]).current_dir(self.0.path()).env("PATH", path);
        Run(command)
    }
}

/// The sum of the last column of folded text whose weights are whole.
pub fn total(folded: &str) -> u128 {
    let stacks = folded.lines().filter(|line| !line.starts_with("# "));
    stacks.map(|line| line.rsplit(' ').next().unwrap().parse::<u128>().unwrap()).sum()
}
