//! The one error type: what went wrong, where, and what would help.

use std::fmt::{self, Display};
use std::io;

use crate::sys::text;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, displayed as `file:line: cause`, then an excerpt and a hint where it has them.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, Default)]
struct Details {
    cause: String,
    file: Option<String>,
    line: Option<u64>,
    excerpt: Option<String>,
    hint: Option<String>,
    closed_pipe: bool,
}

impl Error {
    pub(crate) fn new(cause: impl Display) -> Self {
        Self(Box::new(Details { cause: cause.to_string(), ..Details::default() }))
    }

    /// For input that this build cannot read because a Cargo feature was turned off.
    pub(crate) fn missing_feature(what: &str, feature: &str) -> Self {
        Self::new(format!("{what} needs the `{feature}` feature, which this build lacks"))
            .hint(format!("install stackutils with `--features {feature}`"))
    }

    /// Names the file, unless code closer to the fault already has.
    pub(crate) fn in_file(mut self, name: &str) -> Self {
        self.0.file.get_or_insert_with(|| name.to_owned());
        self
    }

    /// Names the line, counted from 1, unless code closer to the fault has named a line or a file.
    pub(crate) fn at_line(mut self, line: u64) -> Self {
        if self.0.file.is_none() {
            self.0.line.get_or_insert(line);
        }
        self
    }

    /// Turns a line counted within a block into one counted within the file.
    pub(crate) fn after_lines(mut self, lines: u64) -> Self {
        self.0.line = self.0.line.map(|line| lines + line);
        self
    }

    pub(crate) fn excerpt(mut self, bytes: &[u8]) -> Self {
        self.0.excerpt = Some(text::excerpt(bytes));
        self
    }

    /// Says what would help, unless code closer to the fault already has.
    pub(crate) fn hint(mut self, hint: impl Display) -> Self {
        self.0.hint.get_or_insert_with(|| hint.to_string());
        self
    }

    /// The error on one line and without its hint, for use as a warning.
    pub(crate) fn brief(&self) -> String {
        let excerpt = self.0.excerpt.as_ref().map(|excerpt| format!(": {excerpt}"));
        self.headline() + &excerpt.unwrap_or_default()
    }

    /// The line of the input at fault, counted from 1.
    pub fn line(&self) -> Option<u64> {
        self.0.line
    }

    /// Whether the reader of the output went away, as `head` does.
    pub fn is_closed_pipe(&self) -> bool {
        self.0.closed_pipe
    }

    fn headline(&self) -> String {
        let place = match (&self.0.file, self.0.line) {
            (Some(file), Some(line)) => format!("{file}:{line}: "),
            (Some(file), None) => format!("{file}: "),
            (None, Some(line)) => format!("line {line}: "),
            (None, None) => String::new(),
        };
        text::printable((place + &self.0.cause).as_bytes()).into_owned()
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.headline())?;
        if let Some(excerpt) = &self.0.excerpt {
            write!(f, "\n  | {excerpt}")?;
        }
        if let Some(hint) = &self.0.hint {
            write!(f, "\n  hint: {}", text::printable(hint.as_bytes()))?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast::<Self>().unwrap_or_else(|error| {
            let message = error.to_string();
            let mut ours = Self::new(message.split(" (os error").next().unwrap_or_default());
            ours.0.closed_pipe = error.kind() == io::ErrorKind::BrokenPipe;
            ours
        })
    }
}

/// Lets an error travel through `Read` and `Write` and come out whole on the other side.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}
