//! What a recording tells of the program's run as a whole.

use bstr::ByteSlice;

use super::Nanoseconds;
use crate::sys::text;

/// Each fact is there only if whoever recorded the profile wrote it down.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    /// The program and its arguments. A format that has them as one line gives one word.
    pub command: Vec<Vec<u8>>,
    /// As a shell reports it: the exit code, or 128 plus the signal that ended the program.
    pub status: Option<u64>,
    /// Since 1970.
    pub started: Option<Nanoseconds>,
    pub wall: Option<Nanoseconds>,
    /// The CPU time of the program and its children, in their own code and in the kernel.
    pub user: Option<Nanoseconds>,
    pub system: Option<Nanoseconds>,
}

impl Run {
    /// The key under which files store [`Run::command`].
    pub const COMMAND_KEY: &str = "command";

    /// A run of which only the command is known, as one line. An empty line tells nothing.
    pub fn of_command(line: &[u8]) -> Self {
        Self { command: Vec::from_iter((!line.is_empty()).then(|| line.to_vec())), ..Self::default() }
    }

    /// Each fact but the command, with the key under which files store it.
    fn numbers_mut(&mut self) -> [(&'static str, &mut Option<u64>); 5] {
        let Self { command: _, status, started, wall, user, system } = self;
        [("status", status), ("started", started), ("wall", wall), ("user", user), ("system", system)]
    }

    /// The fact that files store under `key`, if it is a number.
    pub fn number_mut(&mut self, key: &[u8]) -> Option<&mut Option<u64>> {
        self.numbers_mut().into_iter().find(|(known, _)| known.as_bytes() == key).map(|(_, number)| number)
    }

    /// Each number that is known, with its key.
    pub fn numbers(&self) -> Vec<(&'static str, u64)> {
        let mut copy = Self { command: Vec::new(), ..*self };
        copy.numbers_mut().into_iter().filter_map(|(key, value)| Some((key, (*value)?))).collect()
    }

    /// The run as lines such as `run status: 0`, for a format whose only room is comments. The command has a line
    /// for each word.
    #[cfg_attr(not(feature = "pprof"), expect(dead_code, reason = "only pprof has comments"))]
    pub fn comments(&self) -> Vec<String> {
        let words =
            self.command.iter().map(|word| (Self::COMMAND_KEY, String::from_utf8_lossy(word).into_owned()));
        let numbers = self.numbers().into_iter().map(|(key, number)| (key, number.to_string()));
        words.chain(numbers).map(|(key, value)| format!("run {key}: {value}")).collect()
    }

    /// Takes the fact from one of [`Run::comments`], and passes over any other comment.
    pub fn read_comment(&mut self, comment: &[u8]) {
        let Some((key, value)) = comment.strip_prefix(b"run ").and_then(|fact| fact.split_once_str(": "))
        else {
            return;
        };
        if key == Self::COMMAND_KEY.as_bytes() {
            self.command.push(value.to_vec());
        } else if let Some(number) = self.number_mut(key) {
            *number = text::number(value, 10);
        }
    }

    /// What holds for the sum of two recordings. One failure fails both, and a time that one lacks is not known.
    pub fn plus(self, later: Self) -> Self {
        let sum = |a: Option<Nanoseconds>, b| a?.checked_add(b?);
        let failure = [self.status, later.status].into_iter().flatten().find(|&status| status != 0);
        Self {
            command: if self.command == later.command { self.command } else { Vec::new() },
            status: failure.or(self.status.and(later.status)),
            started: self.started.min(later.started),
            wall: sum(self.wall, later.wall),
            user: sum(self.user, later.user),
            system: sum(self.system, later.system),
        }
    }
}
