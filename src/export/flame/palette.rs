//! The colours of a plain graph. Each depends on the frame's name alone, and is light enough for dark text.

use bstr::ByteSlice;

use crate::folded;

/// A family of colours: all that lie between two.
#[derive(Clone, Copy, PartialEq)]
pub struct Hue(u32, u32);

const HOT: Hue = Hue(0xf2_6b4e, 0xfc_cf55);
const RED: Hue = Hue(0xee_6a62, 0xf9_9a8e);
const ORANGE: Hue = Hue(0xee_8c30, 0xfb_b560);
const YELLOW: Hue = Hue(0xd9_c232, 0xf2_e468);
const GREEN: Hue = Hue(0x5c_b85c, 0xa4_dd78);
const AQUA: Hue = Hue(0x44_c2be, 0x8a_e4dc);
const BLUE: Hue = Hue(0x6c_9ff0, 0x9f_c4fa);
const PURPLE: Hue = Hue(0xa8_8ae8, 0xcd_b2f6);
const GREY: Hue = Hue(0xb4_b8be, 0xb4_b8be);

impl Hue {
    /// The colour at a place between the ends, and paler by up to a fifth; both are out of 255.
    fn at(self, place: u8, paleness: u8) -> u32 {
        let channel = |shift: u32| {
            let (from, to, place) = (self.0 >> shift & 255, self.1 >> shift & 255, u32::from(place));
            let mixed = (from * (255 - place) + to * place) / 255;
            (mixed + (255 - mixed) * u32::from(paleness) / (5 * 255)) << shift
        };
        channel(16) | channel(8) | channel(0)
    }

    /// The colour that stands for the family in the legend.
    pub fn sample(self) -> u32 {
        self.at(110, 60)
    }

    /// One colour for each name, on every platform and in every run.
    pub fn colour_of(self, name: &[u8]) -> u32 {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        let mix = |hash: u64, &byte| (hash.rotate_left(23) ^ u64::from(byte)).wrapping_mul(ODD);
        let [place, paleness, ..] = name.iter().chain(b";;").fold(ODD, mix).to_be_bytes();
        self.at(place, paleness)
    }
}

/// A kind of frame that the legend names, and its colours.
pub type Kind = (&'static str, Hue);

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
}

impl Palette {
    pub const NAMES: &[&str] = &[
        "hot", "mem", "io", "wakeup", "chain", "java", "js", "perl", "red", "green", "blue", "aqua",
        "yellow", "purple", "orange",
    ];

    /// The palette with one of [`Palette::NAMES`].
    pub fn named(name: &str) -> Self {
        match name {
            "chain" => Self::Chain,
            "java" => Self::Java,
            "js" => Self::Js,
            "perl" => Self::Perl,
            "mem" | "green" => Self::Single(GREEN),
            "io" | "blue" => Self::Single(BLUE),
            "wakeup" | "aqua" => Self::Single(AQUA),
            "red" => Self::Single(RED),
            "yellow" => Self::Single(YELLOW),
            "purple" => Self::Single(PURPLE),
            "orange" => Self::Single(ORANGE),
            _ => Self::Single(HOT),
        }
    }

    /// `past_separator` says that a `--` frame lies nearer the root.
    pub fn kind_of(self, name: &[u8], past_separator: bool) -> Kind {
        let (name, mark) = folded::split_mark(name);
        // A mark never shares the hue of unmarked frames.
        let apart = |hue| match self {
            Self::Single(own) if own == hue => ORANGE,
            Self::Chain if hue == BLUE => ORANGE,
            Self::Java | Self::Js | Self::Perl if hue == BLUE => ORANGE,
            _ => hue,
        };
        match mark {
            b"_[k]" => ("kernel", apart(BLUE)),
            b"_[j]" => ("JIT", apart(GREEN)),
            b"_[i]" => ("inlined", apart(AQUA)),
            b"_[w]" => ("waker", apart(PURPLE)),
            _ if name == b"-" || name == b"--" => ("separator", GREY),
            _ => self.unmarked_kind(name, past_separator),
        }
    }

    fn unmarked_kind(self, name: &[u8], past_separator: bool) -> Kind {
        let has = |part: &str| name.contains_str(part);
        let is_library = name.starts_with(b"[") || name.starts_with(b"/") && has(".so");
        match self {
            Self::Single(hue) => (OTHER, hue),
            Self::Chain if past_separator => ("waker", PURPLE),
            Self::Chain => (OTHER, BLUE),
            _ if is_library => (OTHER, RED),
            Self::Java if is_java(name) => ("Java", GREEN),
            Self::Js if has(".js") || has(".mjs") || has(".cjs") || has(".ts") || has("node:") => {
                ("JavaScript", GREEN)
            }
            Self::Perl if has("Perl") || has(".pl") || has(".pm") => ("Perl", GREEN),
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
