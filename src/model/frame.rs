//! One entry of a stack, with all that a profiler may know of it.

/// What is not known is empty or `None`, so write `Frame { function, ..Frame::default() }`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Frame<'a> {
    /// Empty for code without a symbol.
    pub function: &'a [u8],
    pub source: Option<Source<'a>>,
    /// The path or name of the library, executable or package.
    pub module: &'a [u8],
    /// As the profiler shows it, which may be an offset in the module.
    pub address: Option<u64>,
    /// Only for a sink that needs `Facts::MAPPING`.
    pub instruction: Option<Instruction<'a>>,
    pub kind: FrameKind,
    /// Whether the compiler copied this function into its caller.
    pub inlined: bool,
    /// Whether the input itself marks the kind or the inlining, as in `f_[k]`. The mark then always shows.
    pub marked: bool,
    /// Whether this is no code, but how folded text shows the id of a thread or a process. It is set only for a
    /// sink that needs `Facts::ID_FRAMES`.
    pub is_id: bool,
    /// The input's own text, where that is one name for the function, source and mark together, as in
    /// `f (file.py:12)`. It is shown as it is.
    pub spelling: Option<&'a [u8]>,
}

/// Where a frame's machine code is, so that a disassembler can find it in the module's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction<'a> {
    /// It lies in the mapping. For a caller, it should lie in the call.
    pub address: u64,
    pub mapping: Mapping<'a>,
}

/// A part of a module's file in memory: where a process had it, or else where the linker put it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mapping<'a> {
    pub start: u64,
    /// The address after its last byte.
    pub limit: u64,
    /// In the file, of the byte at `start`.
    pub offset: u64,
    /// As text, which is mostly hexadecimal; empty if it is not known.
    pub build_id: &'a [u8],
}

/// A place in a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Source<'a> {
    pub file: &'a [u8],
    /// Counted from 1; 0 where only the file is known.
    pub line: u64,
    /// Counted from 1; 0 where it is not known.
    pub column: u32,
    /// Where in the file the function starts, if the profiler tells that besides the place within it. A source map
    /// names a function by its start.
    pub function_start: LineColumn,
}

/// A line and a column, as [`Source`] counts them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LineColumn {
    pub line: u32,
    pub column: u32,
}

impl<'a> Source<'a> {
    /// A line whose column is not known.
    pub fn new(file: &'a [u8], line: u64) -> Self {
        Self { file, line, column: 0, function_start: LineColumn::default() }
    }

    /// The same line, at a column that counts from 1. One that is out of range is not known.
    pub fn at_column(self, column: impl TryInto<u32>) -> Self {
        Self { column: column.try_into().unwrap_or(0), ..self }
    }

    pub fn in_function_at(self, function_start: LineColumn) -> Self {
        Self { function_start, ..self }
    }

    pub fn position(self) -> LineColumn {
        LineColumn { line: self.line.try_into().unwrap_or(0), column: self.column }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum FrameKind {
    #[default]
    Unknown,
    Native,
    Kernel,
    /// Compiled while the program ran.
    Jit,
    Interpreted,
    /// Part of the stack of the thread that woke this one.
    Waker,
}

impl<'a> Frame<'a> {
    /// A function of which nothing else is known.
    pub fn named(function: &'a [u8]) -> Self {
        Self { function, ..Self::default() }
    }

    /// The module without its directory.
    pub fn module_name(&self) -> &'a [u8] {
        &self.module[memchr::memrchr2(b'/', b'\\', self.module).map_or(0, |at| at + 1)..]
    }
}

impl FrameKind {
    const NAMES: [(Self, &str); 5] = [
        (Self::Native, "native"),
        (Self::Kernel, "kernel"),
        (Self::Jit, "jit"),
        (Self::Interpreted, "interpreted"),
        (Self::Waker, "waker"),
    ];

    /// The word for a known kind.
    pub fn name(self) -> Option<&'static str> {
        Self::NAMES.into_iter().find(|&(kind, _)| kind == self).map(|(_, name)| name)
    }

    pub fn from_name(word: &[u8]) -> Option<Self> {
        Self::NAMES.into_iter().find(|(_, name)| name.as_bytes() == word).map(|(kind, _)| kind)
    }
}
