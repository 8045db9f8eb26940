//! How perf's threads and addresses are spelled as frames.

use std::io::Write;

use bstr::ByteSlice;

use crate::folded::UNKNOWN;
use crate::import::Options;
use crate::import::legacy::push_source;
use crate::import::support::names::{base_name, without_arguments};
use crate::model::{Facts, Frame, FrameKind, Source};
use crate::sys::text;

/// The thread that a sample was taken in, as far as the input tells.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Task<'a> {
    pub comm: Option<&'a [u8]>,
    pub pid: Option<i64>,
    pub tid: Option<i64>,
}

/// One entry of a call chain.
#[derive(Clone, Copy, Default)]
pub struct Site<'a> {
    /// As `perf script` prints it.
    pub address: u64,
    /// Without its offset; empty or `[unknown]` if there is none.
    pub symbol: &'a [u8],
    /// The library's path; empty if the input does not tell.
    pub library: &'a [u8],
    pub inlined: bool,
    /// perf's source line: `file:line`, or something else where it knows none.
    pub source: &'a [u8],
}

impl Task<'_> {
    /// Appends the root frame, and says whether there is one.
    pub fn spell(&self, options: &Options, out: &mut Vec<u8>) -> bool {
        let perf = &options.legacy;
        let has_ids =
            (perf.pid || perf.tid) && (self.pid.is_some() || self.tid.is_some() || self.comm.is_some());
        if perf.no_comm || self.comm.is_none() && !has_ids {
            return false;
        }
        let comm = self.comm.unwrap_or(UNKNOWN).trim_ascii();
        out.extend(comm.iter().map(|&byte| if byte == b' ' { b'_' } else { byte }));
        let ids = [(b'-', self.pid, has_ids), (b'/', self.tid, perf.tid)];
        for (separator, id, _) in ids.into_iter().filter(|&(.., wanted)| wanted) {
            let mut digits = itoa::Buffer::new();
            out.push(separator);
            out.extend_from_slice(id.map_or("?", |id| digits.format(id)).as_bytes());
        }
        true
    }
}

impl Site<'_> {
    pub fn is_unknown(&self) -> bool {
        self.symbol.is_empty() || self.symbol == UNKNOWN
    }

    /// Whether the symbol may stand for more than one frame.
    pub fn has_inline_chain(&self) -> bool {
        inline_arrow(self.symbol).is_some()
    }

    /// Calls `emit` with each frame that this site stands for, caller first.
    pub fn frames(&self, needs: Facts, mut emit: impl FnMut(Frame)) {
        let frame = Frame {
            function: if self.is_unknown() { b"" } else { self.symbol },
            module: match self.library {
                UNKNOWN => b"",
                path => path.strip_suffix(b" (deleted)").unwrap_or(path),
            },
            address: Some(self.address),
            kind: match () {
                () if self.is_kernel() => FrameKind::Kernel,
                () if self.is_jit() => FrameKind::Jit,
                () => FrameKind::Native,
            },
            inlined: self.inlined,
            ..Frame::default()
        };
        let source = self.file_and_line().map(|(file, line)| Source { file, line });
        // V8 names compiled regular expressions by their text, where any punctuation is literal.
        if needs.has(Facts::RAW) || self.symbol.starts_with(b"RegExp:") {
            return emit(Frame { source, ..frame });
        }
        let mut rest = frame.function;
        let mut next = frame;
        while let Some(arrow) = inline_arrow(rest) {
            emit(Frame { function: tidy(&rest[..arrow]), ..next });
            rest = &rest[arrow + 2..];
            next = Frame { kind: FrameKind::Jit, inlined: true, marked: true, ..frame };
        }
        emit(Frame { function: tidy(rest), source, ..next });
    }

    /// Calls `emit` with the name of each frame that this site stands for, caller first.
    pub fn spell(&self, options: &Options, mut emit: impl FnMut(&[u8])) {
        let mut name = Vec::with_capacity(self.symbol.len() + 8);
        // V8 names compiled regular expressions by their text, where any punctuation is literal.
        let is_literal = self.symbol.starts_with(b"RegExp:");
        let (mut rest, mut inlinee) = (Some(self.symbol), false);
        while let Some(chain) = rest {
            let arrow = if is_literal { None } else { inline_arrow(chain) };
            rest = arrow.map(|at| &chain[at + 2..]);
            name.clear();
            match &chain[..arrow.unwrap_or(chain.len())] {
                _ if self.is_unknown() => self.push_unknown(options, &mut name),
                function if is_literal => name.extend_from_slice(function),
                function => name.extend_from_slice(tidy(function)),
            }
            if let Some((file, line)) =
                self.file_and_line().filter(|_| options.legacy.lines && rest.is_none())
            {
                push_source(&mut name, file, line);
            }
            name.extend_from_slice(if inlinee { b"_[i]" } else { self.mark(options) });
            emit(&name);
            inlinee = true;
        }
    }

    fn push_unknown(&self, options: &Options, name: &mut Vec<u8>) {
        name.push(b'[');
        name.extend_from_slice(match self.library {
            b"" | UNKNOWN => b"unknown",
            _ => self.library_name(),
        });
        if options.legacy.addresses {
            // Writing to a `Vec` cannot fail.
            let _ = write!(name, " <{:x}>", self.address);
        }
        name.push(b']');
    }

    /// The library without its directory, and without the note that its file is gone.
    pub fn library_name(&self) -> &[u8] {
        base_name(self.library.strip_suffix(b" (deleted)").unwrap_or(self.library))
    }

    fn file_and_line(&self) -> Option<(&[u8], u64)> {
        let (file, line) = self.source.rsplit_once_str(":")?;
        Some((file, text::number(line, 10)?)).filter(|&(file, line)| line > 0 && !matches!(file, b"" | b"??"))
    }

    fn mark(&self, options: &Options) -> &'static [u8] {
        match &options.legacy {
            perf if perf.mark_inlined && self.inlined => b"_[i]",
            perf if perf.mark_kernel && self.is_kernel() => b"_[k]",
            perf if perf.mark_jit && self.is_jit() => b"_[j]",
            _ => b"",
        }
    }

    pub fn is_kernel(&self) -> bool {
        /// Bracketed names that are a process's own memory. The rest are the kernel and its modules.
        const USER: [&str; 10] =
            ["unknown", "vdso", "vvar", "vsyscall", "vectors", "sigpage", "uprobes", "heap", "stack", "anon"];
        const KERNEL_HALF: std::ops::Range<u64> = 0xffff_0000_0000_0000..0xffff_ffff_ff60_0000;
        if self.library.is_empty() {
            return KERNEL_HALF.contains(&self.address);
        }
        if let [b'[', name @ .., b']'] = self.library {
            let word = name.split(|byte| !byte.is_ascii_alphabetic()).next().unwrap_or_default();
            return !name.contains(&b' ') && !USER.iter().any(|user| user.as_bytes() == word);
        }
        let name = self.library_name();
        let is_image = name.starts_with(b"vmlinu") || name.ends_with(b"vmlinux");
        is_image
            || [".ko", ".ko.gz", ".ko.xz", ".ko.zst", ".ko.debug"].iter().any(|end| name.ends_with_str(end))
    }

    fn is_jit(&self) -> bool {
        let name = self.library_name();
        let is_map = name
            .strip_prefix(b"perf-")
            .and_then(|pid| pid.strip_suffix(b".map"))
            .is_some_and(text::is_digits);
        is_map || name.starts_with(b"jitted-") || name.starts_with(b"[JIT")
    }
}

/// The first `->` that joins a method to one inlined into it, as perf-map-agent writes them.
/// Arrows of C++ and Rust are inside brackets, have blanks around them or follow `operator`.
fn inline_arrow(symbol: &[u8]) -> Option<usize> {
    memchr::memchr(b'-', symbol)?;
    let joins_names = |at: usize| {
        at > 0
            && !symbol[..at].ends_with(b"operator")
            && symbol.get(at + 2).is_some_and(u8::is_ascii_alphabetic)
    };
    let mut depth = 0usize;
    for (at, pair) in symbol.windows(2).enumerate() {
        match pair {
            b"->" if depth == 0 && joins_names(at) => return Some(at),
            [b' ', _] if depth == 0 => return None,
            [b'(' | b'<', _] => depth += 1,
            [b')', _] => depth = depth.saturating_sub(1),
            [b'>', _] if !symbol[..at].ends_with(b"-") => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    None
}

fn tidy(function: &[u8]) -> &[u8] {
    match java_method(function) {
        // Map agents cut long signatures off, so the list may never close.
        Some(method) => &method[..method.find_byte(b'(').unwrap_or(method.len())],
        None => without_arguments(function),
    }
}

/// `Ljava/util/List;::add` without its leading `L`.
fn java_method(function: &[u8]) -> Option<&[u8]> {
    let method = function.strip_prefix(b"L")?;
    let class_end = method.iter().position(|byte| !byte.is_ascii_alphanumeric() && !b"_$/".contains(byte));
    let (class, rest) = method.split_at(class_end.unwrap_or(method.len()));
    // A Go function, such as `Lib/store.Get`, has a dot and no semicolon.
    let is_java = rest.is_empty() || rest.starts_with(b"::") || rest.contains(&b';');
    (class.contains(&b'/') && is_java).then_some(method)
}
