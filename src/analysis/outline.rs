//! The call tree as rows to print, and the direct callers and callees of chosen frames.

use std::cmp::Reverse;

use super::signs;
use crate::error::{Error, Result};
use crate::model::tree::{self, Branch, Order};
use crate::model::{FrameId, Id, Profile, Row, Weight};
use crate::sys::hash::HashMap;

#[derive(Clone, Copy)]
pub enum OutlineLabel {
    Frame(FrameId),
    /// The weight of the empty stack.
    NoFrame,
    /// This number of siblings together, each too small to show.
    Rest(u64),
}

pub struct OutlineEntry {
    pub label: OutlineLabel,
    pub depth: usize,
    pub total: Weight,
    pub own: Weight,
}

/// Whether `part` is at least `share` of `whole`, allowing for a share such as 0.07 not being exact.
pub fn reaches(part: Weight, whole: Weight, share: f64) -> bool {
    part.magnitude().share_of(whole) >= share * (1.0 - 1e-12)
}

/// The tree depth first and heaviest first, down to `max_depth` levels. If `inverted`, it grows from
/// the leaves, which are then the only entries with weight of their own. Negative weights have a tree of their
/// own, beside that of the positive ones.
pub fn outline(
    mut profile: Profile,
    min_share: f64,
    max_depth: usize,
    inverted: bool,
) -> Result<(Profile, Vec<OutlineEntry>)> {
    if inverted {
        profile.stacks = profile.restacked(|stack| stack.reverse())?;
    }
    let freed = signs::set_apart(&mut profile)?;
    let first_level = usize::from(freed.is_some());
    let mut is_freed = false;
    let column = profile.columns().chosen;
    let mut entries = Vec::<OutlineEntry>::new();
    let whole = profile.total(column);
    tree::walk(&profile, Order::HeavyByName, |branch| {
        let Branch { depth, total, .. } = *branch;
        if depth == 0 {
            is_freed = freed.is_some() && branch.frame == freed;
        }
        let label = match branch.frame {
            None if depth > 0 => return Ok(false),
            _ if !reaches(total, whole, min_share) => OutlineLabel::Rest(1),
            frame => frame.map_or(OutlineLabel::NoFrame, OutlineLabel::Frame),
        };
        let own = match depth {
            _ if !inverted => branch.own_in(column),
            _ if depth == first_level => total,
            _ => Weight::ZERO,
        };
        let [total, own] = [total, own].map(|weight| if is_freed { weight.negated() } else { weight });
        crate::sys::allocator::try_reserve(&mut entries, 1).map_err(|_| {
            Error::new("not enough memory for the rows of the tree")
                .hint("show fewer with --max-depth or --min-share")
        })?;
        // Small siblings come last, so they follow each other.
        match (label, entries.last_mut()) {
            (
                OutlineLabel::Rest(_),
                Some(OutlineEntry { label: OutlineLabel::Rest(count), depth: at, total: sum, own: own_sum }),
            ) if *at == depth => {
                *count += 1;
                *sum += total;
                *own_sum += own;
            }
            _ => entries.push(OutlineEntry { label, depth, total, own }),
        }
        Ok(matches!(label, OutlineLabel::Frame(_)) && depth + 1 - first_level < max_depth)
    })?;
    Ok((profile, entries))
}

/// What a [`Relation`] adds up for its subject. The roles are shown in this order.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum RelationKind {
    Caller,
    /// The stacks that hold the frame.
    Total,
    /// Those that end in it.
    Own,
    /// Those where it calls itself.
    Recursion,
    Callee,
}

impl RelationKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Caller => "caller",
            Self::Total => "total",
            Self::Own => "self",
            Self::Recursion => "recursion",
            Self::Callee => "callee",
        }
    }
}

/// The weight of the stacks where `other` plays a role for the frame `subject`.
pub struct Relation {
    pub subject: FrameId,
    pub role: RelationKind,
    pub other: FrameId,
    pub weight: Weight,
}

/// The relations of the wanted frames in one column, the heaviest frame first. Each counts a stack once, however
/// often it recurs there.
pub fn relations(profile: &Profile, column: usize, is_wanted: impl Fn(&[u8]) -> bool) -> Vec<Relation> {
    let wanted: Vec<bool> = profile.catalog.names().map(is_wanted).collect();
    // Each sum has the row that was added last, which must not be added again.
    let mut sums = HashMap::<(FrameId, RelationKind, FrameId), (Weight, Option<Row>)>::default();
    for row in profile.rows() {
        let stack = profile.stacks.frames(row);
        for (at, &subject) in stack.iter().enumerate().filter(|&(_, &frame)| wanted[frame.index()]) {
            let caller = stack[..at].last().filter(|&&caller| caller != subject);
            let below = match stack.get(at + 1) {
                None => (RelationKind::Own, subject),
                Some(&callee) => {
                    (if callee == subject { RelationKind::Recursion } else { RelationKind::Callee }, callee)
                }
            };
            for (role, other) in caller
                .map(|&caller| (RelationKind::Caller, caller))
                .into_iter()
                .chain([(RelationKind::Total, subject), below])
            {
                let (sum, last_row) = sums.entry((subject, role, other)).or_default();
                if last_row.replace(row) != Some(row) {
                    *sum += profile.stacks.weights(row)[column];
                }
            }
        }
    }
    let relation = |(&(subject, role, other), &(weight, _))| Relation { subject, role, other, weight };
    let mut relations: Vec<Relation> = sums.iter().map(relation).collect();
    let name = |frame| profile.catalog.name(frame);
    relations.sort_by_cached_key(|&Relation { subject, role, other, weight }| {
        let total = sums[&(subject, RelationKind::Total, subject)].0;
        (Reverse(total.magnitude()), name(subject), role, Reverse(weight.magnitude()), name(other))
    });
    relations
}
