//! Colours. All are from the 256 that terminals share, and text on a colour always has a colour of its own, so
//! that it reads the same on a light terminal and on a dark one.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use ratatui::style::{Color, Modifier, Style};

use crate::analysis::diff::{STEPS_OF_CHANGE, step_of_change};
use crate::model::{Frame, FrameKind};

const BLACK: u8 = 16;
const WHITE: u8 = 231;
const GREY: u8 = 252;
const WARM: [u8; 8] = [209, 215, 221, 216, 222, 214, 220, 223];
const BLUE: [u8; 3] = [111, 117, 153];
const GREEN: [u8; 3] = [114, 150, 151];
const AQUA: [u8; 3] = [116, 122, 159];
const MAGENTA: u8 = 213;
/// From the greatest fall to the greatest rise.
const CHANGES: [u8; 2 * STEPS_OF_CHANGE + 1] =
    [33, 69, 75, 111, 153, 189, GREY, 224, 217, 210, 209, 203, 196];

#[derive(Clone, Copy, PartialEq)]
pub enum Theme {
    Colours,
    /// Reverse video, bold and underlining alone.
    Monochrome,
}

impl Theme {
    /// A frame of a plain graph. Its colour depends on its name, and on its mark if it has one.
    pub fn frame(self, name: &[u8], frame: &Frame) -> Style {
        let family: &[u8] = match frame.kind {
            _ if !frame.marked => &WARM,
            _ if frame.inlined => &AQUA,
            FrameKind::Kernel => &BLUE,
            FrameKind::Jit => &GREEN,
            _ => &WARM,
        };
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(name);
        self.on(family[hash as usize % family.len()])
    }

    /// A frame whose share changed by `change`, where the greatest change is `reach`: red for more, blue for less.
    pub fn change(self, change: f64, reach: f64) -> Style {
        self.on(CHANGES[STEPS_OF_CHANGE.saturating_add_signed(step_of_change(change, reach))])
    }

    /// What stands for the whole, such as the root.
    pub fn neutral(self) -> Style {
        self.on(GREY)
    }

    pub fn matched(self) -> Style {
        match self {
            Self::Colours => self.on(MAGENTA),
            Self::Monochrome => Style::new().add_modifier(Modifier::BOLD | Modifier::UNDERLINED),
        }
    }

    /// The bars of the lanes, whose colours show on any background.
    pub fn bar(self) -> Style {
        self.ink(208)
    }

    pub fn matched_bar(self) -> Style {
        self.ink(201)
    }

    pub fn faded_bar(self) -> Style {
        self.ink(245)
    }

    fn ink(self, colour: u8) -> Style {
        if self == Self::Colours { Style::new().fg(Color::Indexed(colour)) } else { Style::new() }
    }

    pub fn selected(self) -> Style {
        const DEEP_BLUE: u8 = 25;
        match self {
            Self::Colours => self.on(DEEP_BLUE).fg(Color::Indexed(WHITE)).add_modifier(Modifier::BOLD),
            Self::Monochrome => Style::new().add_modifier(Modifier::REVERSED),
        }
    }

    fn on(self, background: u8) -> Style {
        match self {
            Self::Colours => Style::new().fg(Color::Indexed(BLACK)).bg(Color::Indexed(background)),
            Self::Monochrome => Style::new(),
        }
    }
}
