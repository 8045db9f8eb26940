//! Sets of the things that a profile may record besides stacks and weights.

use std::ops::{BitOr, BitOrAssign};

/// What a format provides, or what a tool needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Facts(u32);

impl Facts {
    pub const NONE: Self = Self(0);
    /// All that an input may record, which leaves out [`Facts::ID_FRAMES`] and [`Facts::FILE`].
    pub const ALL: Self = Self(Self::ID_FRAMES.0 - 1);

    /// Each sample by itself and in time order. Without it, an importer may add equal samples up first.
    pub const ORDER: Self = Self(1);
    /// When each sample was taken. A sink that needs it needs [`Facts::ORDER`] too.
    pub const TIME: Self = Self(1 << 1);
    /// The names of threads. A format that shows them as root frames always reports them.
    pub const THREAD: Self = Self(1 << 2);
    pub const PID: Self = Self(1 << 3);
    pub const TID: Self = Self(1 << 4);
    pub const CPU: Self = Self(1 << 5);
    /// Whether a thread ran, waited or was blocked.
    pub const STATE: Self = Self(1 << 6);
    pub const LABELS: Self = Self(1 << 7);
    /// Which event took each sample. A format that has events always reports them.
    pub const EVENT: Self = Self(1 << 8);

    /// The function alone, where the input writes it into one name with its line or mark.
    pub const FUNCTION: Self = Self(1 << 9);
    /// Source files and lines.
    pub const SOURCE: Self = Self(1 << 10);
    /// The module of every frame. That of a frame without a function is always reported.
    pub const MODULE: Self = Self(1 << 11);
    /// The kind of each frame, and whether it was inlined.
    pub const KIND: Self = Self(1 << 12);
    /// The addresses of frames that have no function.
    pub const UNNAMED_ADDRESS: Self = Self(1 << 13);
    /// The address of every frame. A sink that needs it needs [`Facts::UNNAMED_ADDRESS`] too.
    pub const ADDRESS: Self = Self(1 << 14);
    /// Frames as the profiler itself would list them: symbols neither tidied nor split, and addresses as they lay
    /// in the process's memory, where the input tells.
    pub const RAW: Self = Self(1 << 15);
    /// The columns within source lines. A sink that needs them needs [`Facts::SOURCE`] too.
    pub const COLUMN: Self = Self(1 << 16);
    /// Which frames of folded text are only the id of a thread or a process. They then count as a thread's root.
    pub const ID_FRAMES: Self = Self(1 << 17);
    /// The file of each function, without its lines, from an importer that has it at no cost.
    pub const FILE: Self = Self(1 << 18);

    /// The `Instruction` of each frame. A sink that needs it needs [`Facts::ADDRESS`] and [`Facts::MODULE`] too.
    pub const MAPPING: Self = Self(1 << 20);
    /// How long the recording lasted. An importer that states no `Run::wall` gives the times of its samples, though
    /// it may still add them up.
    pub const DURATION: Self = Self(1 << 21);

    /// All that is known of a thread.
    pub const THREAD_AND_IDS: Self = Self::all_of(&[Self::THREAD, Self::PID, Self::TID]);

    /// What messages and the table of formats call the facts that a user can ask for.
    const NAMES: [(Self, &str); 10] = [
        (Self::TIME, "times"),
        (Self::THREAD, "thread names"),
        (Self::PID, "process ids"),
        (Self::TID, "thread ids"),
        (Self::CPU, "CPU numbers"),
        (Self::STATE, "thread states"),
        (Self::LABELS, "labels"),
        (Self::EVENT, "events"),
        (Self::SOURCE, "source lines"),
        (Self::MODULE, "modules"),
    ];

    /// The union, in a form that constants can use.
    pub const fn all_of(mut parts: &[Self]) -> Self {
        let mut bits = 0;
        while let [first, rest @ ..] = parts {
            bits |= first.0;
            parts = rest;
        }
        Self(bits)
    }

    /// Whether any of `other` is in the set.
    #[inline]
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The set if `condition` holds, and else the empty one.
    #[inline]
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Plural nouns, such as `times` and `thread names`.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        Self::NAMES.into_iter().filter(move |&(fact, _)| self.has(fact)).map(|(_, name)| name)
    }
}

impl BitOr for Facts {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Facts {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
