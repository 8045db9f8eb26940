//! From what perf knows of an entry of a call chain to frames, for all of perf's formats.

use bstr::ByteSlice;

use crate::folded::{UNKNOWN, outside_brackets};
use crate::import::support::{base_name, parse_source, with_place_in_name, without_arguments};
use crate::model::{Facts, Frame, FrameId, FrameKind, Id, Interner, Source, Style, ThreadRoot, Unnamed};
use crate::sys::text;

/// The thread is the root frame, as `pool_2`, and code without a symbol is `[libc.so.6]`.
pub const STYLE: Style = Style { root: ThreadRoot::Underscored, unnamed: Unnamed::Module };

/// What all of perf's formats record.
pub const FACTS: Facts =
    Facts::all_of(&[Facts::TIME, Facts::THREAD_AND_IDS, Facts::CPU, Facts::EVENT, Facts::MODULE]);

/// One entry of a call chain, in perf's own words.
#[derive(Clone, Copy, Default)]
pub struct Site<'a> {
    pub address: Option<u64>,
    /// Without its offset; empty or `[unknown]` if there is none.
    pub symbol: &'a [u8],
    /// The library's path; empty if the input does not tell.
    pub library: &'a [u8],
    pub inlined: bool,
    /// perf's source line: `file:line`, or anything else where it knows none.
    pub source: &'a [u8],
}

impl<'a> Site<'a> {
    /// Calls `emit` with each frame that this site stands for, caller first. There is one, unless the symbol is a
    /// chain of inlined methods. `needs` is the sink's.
    pub fn frames(&self, needs: Facts, mut emit: impl FnMut(Frame<'a>)) {
        let whole = Frame {
            function: if self.is_unknown() { b"" } else { self.symbol },
            source: self.file_and_line(),
            module: self.module(),
            address: self.address,
            kind: self.kind(),
            inlined: self.inlined,
            ..Frame::default()
        };
        // V8 names compiled regular expressions by their text, where any punctuation is literal.
        if needs.has(Facts::RAW) || self.is_unknown() || self.symbol.starts_with(b"RegExp:") {
            return emit(whole);
        }
        let mut frame = whole;
        let mut chain = self.symbol;
        while let Some(arrow) = inline_arrow(chain) {
            emit(Frame { function: tidy(&chain[..arrow]), source: None, ..frame });
            frame.inlined = true;
            frame.marked = true;
            chain = &chain[arrow + "->".len()..];
        }
        frame.function = tidy(chain);
        let may_hold_place = matches!(frame.kind, FrameKind::Jit | FrameKind::Unknown)
            && frame.source.is_none()
            && !frame.marked;
        emit(if may_hold_place && needs.has(Facts::FUNCTION | Facts::SOURCE) {
            with_place_in_name(frame)
        } else {
            frame
        });
    }

    /// Whether sites of this symbol may differ in anything that is needed.
    pub fn needs_more_than_symbol(&self, needs: Facts) -> bool {
        self.is_unknown()
            || needs.has(Facts::FUNCTION | Facts::SOURCE | Facts::MODULE | Facts::KIND | Facts::ADDRESS)
    }

    pub fn needs_address(&self, needs: Facts) -> bool {
        needs.has(Facts::ADDRESS | Facts::UNNAMED_ADDRESS.when(self.is_unknown()))
    }

    pub fn is_unknown(&self) -> bool {
        self.symbol.is_empty() || self.symbol == UNKNOWN
    }

    /// Whether this is no code, but stands for user frames that perf reports later. The address is then a cookie.
    pub fn is_cookie(&self) -> bool {
        self.symbol == b"(cookie)"
    }

    /// Whether the symbol may stand for more than one frame.
    pub fn has_inline_chain(&self) -> bool {
        inline_arrow(self.symbol).is_some()
    }

    /// The library without the note that its file is gone; empty if it is not known.
    fn module(&self) -> &'a [u8] {
        match self.library {
            UNKNOWN => b"",
            library => library.strip_suffix(b" (deleted)").unwrap_or(library),
        }
    }

    fn file_and_line(&self) -> Option<Source<'a>> {
        parse_source(self.source).filter(|source| source.file != b"??")
    }

    /// Told by the library, and without one by the address.
    pub fn kind(&self) -> FrameKind {
        const KERNEL_HALF: std::ops::Range<u64> = 0xffff_0000_0000_0000..0xffff_ffff_ff60_0000;
        match self.library {
            b"" if self.address.is_some_and(|address| KERNEL_HALF.contains(&address)) => FrameKind::Kernel,
            b"" | UNKNOWN => FrameKind::Unknown,
            _ if is_kernel(self.module()) => FrameKind::Kernel,
            _ if is_jit(base_name(self.module())) => FrameKind::Jit,
            _ => FrameKind::Native,
        }
    }
}

/// The frames of each distinct site, which are declared once.
#[derive(Default)]
pub struct SiteCache {
    /// Sites that differ in nothing that is needed have one key.
    keys: Interner<u8>,
    /// The frames of each key, leaf first.
    frames: Interner<FrameId>,
    key: Vec<u8>,
}

impl SiteCache {
    /// The frames of a site, leaf first. If it is new, `declare` lists them, caller first.
    #[inline]
    pub fn frames(
        &mut self,
        site: &Site,
        needs: Facts,
        declare: impl FnOnce(&mut Vec<FrameId>),
    ) -> &[FrameId] {
        site.symbol.clone_into(&mut self.key);
        let has_more = site.needs_more_than_symbol(needs);
        if has_more {
            for part in [site.library, if needs.has(Facts::SOURCE) { site.source } else { b"" }] {
                self.key.extend_from_slice(part);
                self.key.extend_from_slice(&part.len().to_le_bytes());
            }
            let address = site.address.filter(|_| site.needs_address(needs));
            self.key.extend_from_slice(&address.unwrap_or(0).to_le_bytes());
            let is_in_kernel = site.library.is_empty() && site.kind() == FrameKind::Kernel;
            self.key.push(u8::from(site.inlined) << 1 | u8::from(is_in_kernel));
        }
        self.key.push(has_more.into());
        let id = self.keys.intern(&self.key);
        if id.index() == self.frames.len() {
            let mut declared = Vec::new();
            declare(&mut declared);
            declared.reverse();
            self.frames.push(&declared);
        }
        self.frames.get(id)
    }
}

fn is_kernel(library: &[u8]) -> bool {
    /// Bracketed names that are a process's own memory. The rest are the kernel and its modules.
    const USER: [&str; 10] =
        ["unknown", "vdso", "vvar", "vsyscall", "vectors", "sigpage", "uprobes", "heap", "stack", "anon"];
    const MODULE_ENDINGS: [&str; 5] = [".ko", ".ko.gz", ".ko.xz", ".ko.zst", ".ko.debug"];
    if let [b'[', name @ .., b']'] = library {
        let word = name.split(|byte| !byte.is_ascii_alphabetic()).next().unwrap_or_default();
        return !name.contains(&b' ') && !USER.iter().any(|user| user.as_bytes() == word);
    }
    let name = base_name(library);
    let is_image = name.starts_with(b"vmlinu") || name.ends_with(b"vmlinux");
    is_image || MODULE_ENDINGS.iter().any(|ending| name.ends_with_str(ending))
}

fn is_jit(file_name: &[u8]) -> bool {
    let map_pid = file_name.strip_prefix(b"perf-").and_then(|pid| pid.strip_suffix(b".map"));
    map_pid.is_some_and(text::is_digits)
        || file_name.starts_with(b"jitted-")
        || file_name.starts_with(b"[JIT")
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
    // A JVM signature has `[` without `]`, so only these two kinds of bracket count.
    let mut before_blank = outside_brackets(symbol, b"(<").take_while(|&at| symbol[at] != b' ');
    before_blank.find(|&at| symbol[at..].starts_with(b"->") && joins_names(at))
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
