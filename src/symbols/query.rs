//! What is asked of a `Symbolizer`, and what it answers.

use std::path::PathBuf;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::model::LineColumn;

/// Where symbols are looked for.
#[derive(Clone, Default)]
pub struct Search {
    /// Stands in for `/`.
    pub symfs: Option<PathBuf>,
    /// Stands in for `/proc/kallsyms`.
    pub kallsyms: Option<PathBuf>,
}

impl Search {
    /// Refuses a mistyped path, which would otherwise show only as missing names.
    pub fn check(&self) -> Result<()> {
        let refuse = |flag: &str, path: &PathBuf, error| {
            Error::new(format!("{flag} {}: {}", path.display(), Error::from(error).brief()))
        };
        if let Some(root) = &self.symfs {
            root.read_dir().map_err(|error| refuse("--symfs", root, error))?;
        }
        if let Some(list) = &self.kallsyms {
            list.metadata().map_err(|error| refuse("--kallsyms", list, error))?;
        }
        Ok(())
    }
}

/// What is wanted beyond a symbol's name. Debug information is read only if something is.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Detail {
    pub inlined: bool,
    pub lines: bool,
}

impl Detail {
    pub fn needs_debug_info(self) -> bool {
        self.inlined || self.lines
    }
}

/// Libraries are numbered from 0, in the order in which they were added.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LibraryId(pub u32);

/// A byte of code in a library. For a caller's frame, give the return address less one: the call itself.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "which of these are made depends on the formats in the build")]
pub enum Position {
    /// From the start of the file: the address at run time, less its mapping's start, plus its mapping's
    /// offset. In the kernel and in code compiled at run time, which have no file, the address itself.
    Offset(u64),
    /// As the linker assigned it, and as `nm` prints it.
    Address(u64),
    /// From where the file's first byte is loaded.
    FromBase(u64),
}

/// One of the functions that are running at a position.
#[derive(Clone, Default)]
pub struct Function {
    /// Demangled and qualified, without parameters.
    pub name: Option<Arc<[u8]>>,
    /// The line of this function that is running, or that calls the next inlined function.
    pub source: Option<SourceLine>,
    pub inlined: bool,
}

impl Function {
    /// The functions that debug information describes at a position, if any, with the symbol there as the name
    /// of the outermost. The outermost function thus has the same name at any level of detail.
    pub(super) fn under_symbol(symbol: Option<Arc<[u8]>>, mut described: Vec<Self>) -> Vec<Self> {
        described.resize(described.len().max(1), Self::default());
        described[0].name = symbol;
        described
    }
}

#[derive(Clone)]
pub struct SourceLine {
    /// The whole path, as the compiler knew it.
    pub file: Arc<[u8]>,
    pub line: u32,
}

/// What a source map tells of a frame.
pub struct OriginalFrame {
    /// `None` if the function keeps the name that it has.
    pub function: Option<String>,
    pub file: String,
    pub position: LineColumn,
}
