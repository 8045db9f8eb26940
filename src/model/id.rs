//! Numbers that stand for the entries of tables. Each table has a type of its own.

/// A place in a table, counted from 0 in the order of arrival.
pub trait Id: Copy {
    fn from_index(index: usize) -> Self;
    fn index(self) -> usize;
}

/// For a table that is private to one algorithm, whose numbers cannot be mixed up with others.
impl Id for u32 {
    #[inline]
    fn from_index(index: usize) -> Self {
        Self::try_from(index).expect("memory runs out before 2^32 entries")
    }

    #[inline]
    fn index(self) -> usize {
        self as usize
    }
}

/// Declares a 32-bit [`Id`]: `id_type! { /** What it stands for. */ pub struct NodeId; }`.
macro_rules! id_type {
    ($(#[$doc:meta])* $visibility:vis struct $name:ident;) => {
        $crate::sys::plain_u32! {
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
            $visibility struct $name;
        }

        impl $crate::model::Id for $name {
            #[inline]
            fn from_index(index: usize) -> Self {
                Self(<u32 as $crate::model::Id>::from_index(index))
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
pub(crate) use id_type;

id_type! {
    /// A distinct frame.
    pub struct FrameId;
}

id_type! {
    /// A distinct thread.
    pub struct ThreadId;
}

id_type! {
    /// A distinct label: a key together with its value.
    pub struct LabelId;
}

id_type! {
    /// What made a profiler take a sample, such as `cycles`.
    pub struct EventId;
}

id_type! {
    /// A distinct piece of text, such as a function's name or a path.
    pub struct NameId;
}

id_type! {
    /// A stack's place in its profile, in the order first seen.
    pub struct Row;
}

/// The ids of a table with `len` entries.
pub fn ids<I: Id>(len: usize) -> impl DoubleEndedIterator<Item = I> + ExactSizeIterator + Clone {
    (0..len).map(I::from_index)
}
