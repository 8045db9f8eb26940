//! The public view of what each function costs.

use std::fmt;

use bstr::BStr;

use crate::analysis::grouping::{GroupId, Grouping, Groups};
use crate::analysis::top::Tally;
use crate::model::{Profile, Weight};

/// What one function costs, as [`Profile::top`](crate::Profile::top) lists it.
///
/// ```
/// let profile = stackutils::Import::new().read(&b"fib;fib 3\nfib;print 1\n"[..])?;
/// let fib = &profile.top()[0];
/// assert_eq!((fib.own, fib.total), (3.into(), 4.into()));
/// # Ok::<(), stackutils::Error>(())
/// ```
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct TopRow {
    /// The function's name.
    pub function: Vec<u8>,
    /// The weight of the stacks that end in it.
    pub own: Weight,
    /// The weight of the stacks that hold it, each taken once.
    pub total: Weight,
    /// `total` as a fraction of the profile's weight.
    pub share: f64,
}

impl fmt::Debug for TopRow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TopRow")
            .field("function", &BStr::new(&self.function))
            .field("own", &self.own)
            .field("total", &self.total)
            .field("share", &self.share)
            .finish()
    }
}

pub fn rows(profile: &Profile) -> Vec<TopRow> {
    let mut groups = Groups::new(Grouping::Function);
    let mut tally = Tally::default();
    tally.add(profile, profile.columns().chosen, &groups.of(profile));
    let mut ranked: Vec<GroupId> = tally.groups().collect();
    tally.rank(&mut ranked, &groups.names, false, usize::MAX);
    let row = |group| {
        let cost = tally.cost(group);
        TopRow {
            function: groups.names.get(group).to_vec(),
            own: cost.own.weight,
            total: cost.total.weight,
            share: tally.share(cost.total),
        }
    };
    ranked.into_iter().map(row).collect()
}
