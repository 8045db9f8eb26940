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

/// Which stacks count towards a function's cost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// Those that end in it: its self cost.
    Own,
    /// Those that hold it, each taken once: its inclusive cost.
    Total,
}

/// Declares a struct with a value for each variant of an enum, which indexes it.
macro_rules! pair {
    (pub struct $name:ident[$key:ident] { $($field:ident: $variant:ident),+ }) => {
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name<T> { $(pub $field: T),+ }

        impl<T> $name<T> {
            pub fn from_fn(mut value: impl FnMut($key) -> T) -> Self {
                Self { $($field: value($key::$variant)),+ }
            }
        }

        impl<T> Index<$key> for $name<T> {
            type Output = T;

            fn index(&self, key: $key) -> &T {
                match key { $($key::$variant => &self.$field),+ }
            }
        }

        impl<T> IndexMut<$key> for $name<T> {
            fn index_mut(&mut self, key: $key) -> &mut T {
                match key { $($key::$variant => &mut self.$field),+ }
            }
        }
    };
}

pair! { pub struct BySide[Side] { before: Before, after: After } }
pair! { pub struct ByReach[Reach] { own: Own, total: Total } }

impl BySide<f64> {
    /// Negative for a fall.
    pub fn rise(self) -> f64 {
        self.after - self.before
    }

    /// With the value before multiplied by `ratio`.
    pub fn scaled(self, ratio: f64) -> Self {
        Self { before: self.before * ratio, ..self }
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

/// Adds the value of each stack to the costs of its functions, which are numbers below `count`.
pub fn tally<T: Copy + Default + AddAssign>(
    count: usize,
    rows: impl Iterator<Item = (impl Iterator<Item = usize>, T)>,
) -> Vec<ByReach<T>> {
    let mut costs = vec![ByReach::<T>::default(); count];
    let mut last_row = vec![usize::MAX; count];
    for (row, (stack, value)) in rows.enumerate() {
        let mut leaf = None;
        for function in stack {
            if std::mem::replace(&mut last_row[function], row) != row {
                costs[function].total += value;
            }
            leaf = Some(function);
        }
        leaf.into_iter().for_each(|leaf| costs[leaf].own += value);
    }
    costs
}
