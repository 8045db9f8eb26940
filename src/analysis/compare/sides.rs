//! Values that come in pairs: before and after a change, and without and with a function's callees.

use std::ops::{AddAssign, Index, IndexMut};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Before,
    After,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Before, Self::After];
}

/// A value for each [`Side`].
#[derive(Clone, Copy, Debug, Default)]
pub struct BySide<T> {
    pub before: T,
    pub after: T,
}

impl<T> BySide<T> {
    pub fn from_fn(mut value: impl FnMut(Side) -> T) -> Self {
        Self { before: value(Side::Before), after: value(Side::After) }
    }
}

impl BySide<f64> {
    /// Negative for a fall.
    pub fn rise(self) -> f64 {
        self.after - self.before
    }

    pub fn sum(self) -> f64 {
        self.before + self.after
    }

    pub fn least(self) -> f64 {
        self.before.min(self.after)
    }

    pub fn most(self) -> f64 {
        self.before.max(self.after)
    }
}

impl<T: AddAssign> AddAssign for BySide<T> {
    fn add_assign(&mut self, other: Self) {
        self.before += other.before;
        self.after += other.after;
    }
}

impl<T> Index<Side> for BySide<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        match side {
            Side::Before => &self.before,
            Side::After => &self.after,
        }
    }
}

impl<T> IndexMut<Side> for BySide<T> {
    fn index_mut(&mut self, side: Side) -> &mut T {
        match side {
            Side::Before => &mut self.before,
            Side::After => &mut self.after,
        }
    }
}

/// Which stacks count towards a function's cost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// Those that end in it: its self cost.
    Own,
    /// Those that hold it, each taken once: its inclusive cost.
    Total,
}

impl Reach {
    pub const BOTH: [Self; 2] = [Self::Own, Self::Total];
}

/// A value for each [`Reach`].
#[derive(Clone, Copy, Debug, Default)]
pub struct ByReach<T> {
    pub own: T,
    pub total: T,
}

impl<T> ByReach<T> {
    pub fn from_fn(mut value: impl FnMut(Reach) -> T) -> Self {
        Self { own: value(Reach::Own), total: value(Reach::Total) }
    }
}

impl<T> Index<Reach> for ByReach<T> {
    type Output = T;

    fn index(&self, reach: Reach) -> &T {
        match reach {
            Reach::Own => &self.own,
            Reach::Total => &self.total,
        }
    }
}
