//! The palettes, and the kinds of frames that they tell apart.

use bstr::ByteSlice;

use super::groups::Grouping;
use super::hue::{AQUA, BLUE, GREEN, GREY, HOT, Hue, ORANGE, PURPLE, RED, YELLOW};
use crate::model::{Frame, FrameKind};

/// A kind of frame that the legend names, and its colours.
#[derive(Clone, Copy, PartialEq)]
pub struct Kind {
    pub label: &'static str,
    pub hue: Hue,
}

/// The legend's word for frames of no special kind.
pub const OTHER: &str = "other";

#[derive(Clone, Copy, PartialEq)]
pub enum Palette {
    Single(Hue),
    /// Off-CPU stacks, each followed by `--` and the stack that woke it.
    Chain,
    Java,
    Js,
    Perl,
    Python,
    Rust,
    /// Deeper for the functions that have more of the total.
    Heat,
    /// A hue for each of the heaviest modules or packages.
    Grouped(Grouping),
}

impl Default for Palette {
    fn default() -> Self {
        Self::Single(HOT)
    }
}

impl Palette {
    pub const NAMES: &[&str] = &[
        "hot", "mem", "io", "wakeup", "chain", "java", "js", "perl", "python", "rust", "red", "green",
        "blue", "aqua", "yellow", "purple", "orange", "module", "package",
    ];

    /// The palette with one of [`Palette::NAMES`].
    pub fn named(name: &str) -> Self {
        match name {
            "chain" => Self::Chain,
            "java" => Self::Java,
            "js" => Self::Js,
            "perl" => Self::Perl,
            "python" => Self::Python,
            "rust" => Self::Rust,
            "mem" | "green" => Self::Single(GREEN),
            "io" | "blue" => Self::Single(BLUE),
            "wakeup" | "aqua" => Self::Single(AQUA),
            "red" => Self::Single(RED),
            "yellow" => Self::Single(YELLOW),
            "purple" => Self::Single(PURPLE),
            "orange" => Self::Single(ORANGE),
            "module" => Self::Grouped(Grouping::Module),
            "package" => Self::Grouped(Grouping::Package),
            _ => Self::default(),
        }
    }

    /// The kind of the frame that is shown as `name`. `past_separator` says that a `--` frame lies nearer the root.
    pub(super) fn kind_of(self, name: &[u8], frame: &Frame, past_separator: bool) -> Kind {
        // A special kind never shares the hue of ordinary frames.
        let apart = |hue| match self {
            Self::Single(own) if own == hue => ORANGE,
            Self::Chain | Self::Java | Self::Js | Self::Perl if hue == BLUE => ORANGE,
            _ => hue,
        };
        let (label, hue) = match frame.kind {
            FrameKind::Kernel => ("kernel", apart(BLUE)),
            _ if frame.inlined => ("inlined", apart(AQUA)),
            FrameKind::Jit => ("JIT", apart(GREEN)),
            FrameKind::Waker => ("waker", apart(PURPLE)),
            _ if name == b"-" || name == b"--" => ("separator", GREY),
            _ => self.ordinary_kind(name, past_separator),
        };
        Kind { label, hue }
    }

    /// The label and hue of a frame that is of no special kind. The language palettes go by the look of its name.
    fn ordinary_kind(self, name: &[u8], past_separator: bool) -> (&'static str, Hue) {
        let has = |part: &str| name.contains_str(part);
        let is_library = name.starts_with(b"[") || name.starts_with(b"/") && has(".so");
        match self {
            Self::Single(hue) => (OTHER, hue),
            Self::Grouped(_) | Self::Heat => (OTHER, GREY),
            Self::Chain if past_separator => ("waker", PURPLE),
            Self::Chain => (OTHER, BLUE),
            _ if is_library => (OTHER, RED),
            Self::Java if is_java(name) => ("Java", GREEN),
            Self::Js if has(".js") || has(".mjs") || has(".cjs") || has(".ts") || has("node:") => {
                ("JavaScript", GREEN)
            }
            Self::Perl if has("Perl") || has(".pl") || has(".pm") => ("Perl", GREEN),
            Self::Python if has("site-packages") || has("dist-packages") => ("packages", YELLOW),
            Self::Python if has("lib/python") || has("<frozen ") || has("<built-in") => {
                ("standard library", ORANGE)
            }
            Self::Python if has(".py") => ("Python", GREEN),
            Self::Rust if is_rust_library(name) => ("standard library", ORANGE),
            Self::Rust if has("::") => ("Rust", GREEN),
            _ if has("::") => ("C++", YELLOW),
            _ => (OTHER, RED),
        }
    }
}

/// Whether the name opens with a package or a class, as `java/util/Map.get` and `Orders.main` do.
/// The clones that C compilers make (`read.part.0`) do not count.
fn is_java(name: &[u8]) -> bool {
    let head = name.split_str("::").next().unwrap_or_default();
    let head = head.split(|byte| matches!(byte, b'(' | b'<' | b' ')).next().unwrap_or_default();
    let names_class = head.split_str(".").any(|part| part.first().is_some_and(u8::is_ascii_uppercase));
    head.contains(&b'/') || head.contains(&b'.') && names_class || name.contains_str(":::")
}

/// Whether the name is of a function or a method in Rust's own crates.
fn is_rust_library(name: &[u8]) -> bool {
    let path = name.strip_prefix(b"<").unwrap_or(name);
    ["std::", "core::", "alloc::"].iter().any(|prefix| path.starts_with_str(prefix))
}
