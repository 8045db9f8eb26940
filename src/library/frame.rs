//! The public view of a frame.

use std::fmt;

use bstr::BStr;

use crate::model::{self, FrameKind, Source};

/// One entry of a stack. Names are bytes, since profilers promise no encoding.
///
/// ```
/// use stackutils::Frame;
///
/// let frame = Frame::new("parse").at("src/json.rs", 12).in_module("/usr/bin/shop");
/// assert_eq!(frame.function(), Some(&b"parse"[..]));
/// assert_eq!((frame.file(), frame.line()), (Some(&b"src/json.rs"[..]), Some(12)));
/// assert_eq!(frame.module(), Some(&b"/usr/bin/shop"[..]));
/// assert_eq!((frame.address(), frame.kind(), frame.is_inlined()), (None, None, false));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Frame<'a>(pub(super) model::Frame<'a>);

impl<'a> Frame<'a> {
    /// A function of which nothing else is known. Strings and byte slices also convert into one.
    pub fn new(function: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self(model::Frame::named(function.as_ref()))
    }

    /// The frame with its source line, counted from 1.
    #[must_use]
    pub fn at(self, file: &'a (impl AsRef<[u8]> + ?Sized), line: u64) -> Self {
        Self(model::Frame { source: Some(Source::new(file.as_ref(), line)), spelling: None, ..self.0 })
    }

    /// The frame with the path or name of its library, executable or package.
    #[must_use]
    pub fn in_module(self, module: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self(model::Frame { module: module.as_ref(), ..self.0 })
    }

    /// `None` for code without a symbol.
    pub fn function(&self) -> Option<&'a [u8]> {
        Some(self.0.function).filter(|function| !function.is_empty())
    }

    /// The source file.
    pub fn file(&self) -> Option<&'a [u8]> {
        self.0.source.map(|source| source.file)
    }

    /// The line in the source file, counted from 1.
    pub fn line(&self) -> Option<u64> {
        self.0.source.map(|source| source.line).filter(|&line| line > 0)
    }

    /// The library, executable or package.
    pub fn module(&self) -> Option<&'a [u8]> {
        Some(self.0.module).filter(|module| !module.is_empty())
    }

    /// As the profiler shows it, which may be an offset in the module.
    pub fn address(&self) -> Option<u64> {
        self.0.address
    }

    /// `native`, `kernel`, `jit`, `interpreted` or `waker`. Later releases may know more kinds.
    pub fn kind(&self) -> Option<&'static str> {
        FrameKind::name(self.0.kind)
    }

    /// Whether the compiler is known to have copied this function into its caller.
    pub fn is_inlined(&self) -> bool {
        self.0.inlined
    }
}

impl fmt::Debug for Frame<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Frame")
            .field("function", &self.function().map(BStr::new))
            .field("file", &self.file().map(BStr::new))
            .field("line", &self.line())
            .field("module", &self.module().map(BStr::new))
            .finish_non_exhaustive()
    }
}

impl<'a> From<&'a str> for Frame<'a> {
    fn from(function: &'a str) -> Self {
        Self::new(function)
    }
}

impl<'a> From<&'a String> for Frame<'a> {
    fn from(function: &'a String) -> Self {
        Self::new(function)
    }
}

impl<'a> From<&'a [u8]> for Frame<'a> {
    fn from(function: &'a [u8]) -> Self {
        Self::new(function)
    }
}
