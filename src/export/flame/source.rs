//! The hot parts of the source, for the page.

use std::collections::BTreeMap;

use crate::analysis::grouping::{GroupId, Grouping, Groups};
use crate::analysis::listing::{Lister, Listing, Origin};
use crate::analysis::sources::Sources;
use crate::analysis::top::Tally;
use crate::io::Report;
use crate::model::{Id, Profile, ids};

/// The page has this many of the hottest lines, each with `MARGIN` lines on either side, as in `lines.js`.
const HOT_LINES: usize = 2000;
const MARGIN: u64 = 3;

/// What the page has of one file.
pub struct Excerpt {
    pub origin: Origin,
    /// The number and the text of each.
    pub lines: Vec<(u64, Vec<u8>)>,
}

/// By file, as the profile names it.
pub type Excerpts = BTreeMap<Vec<u8>, Excerpt>;

/// A line is as hot as its greatest share of any column.
pub fn excerpts(profile: &Profile, sources: &Sources, report: &Report) -> Excerpts {
    let mut groups = Groups::new(Grouping::Line);
    let group_of = groups.of(profile);
    let mut heat = vec![0.0; groups.names.len()];
    for column in 0..profile.columns().count() {
        let mut tally = Tally::default();
        tally.add(profile, column, &group_of);
        for group in tally.groups() {
            heat[group.index()] = tally.share(tally.cost(group).total).abs().max(heat[group.index()]);
        }
    }
    let lister = Lister::new(&groups, sources);
    let is_line = |group: GroupId| groups.source(group).is_some_and(|source| source.line > 0);
    let is_hot = |&group: &GroupId| heat[group.index()] > 0.0 && is_line(group) && lister.can_show(group);
    let mut hot = Vec::from_iter(ids(heat.len()).filter(is_hot));
    hot.sort_by(|a, b| heat[b.index()].total_cmp(&heat[a.index()]));
    hot.truncate(HOT_LINES);
    if hot.is_empty() {
        let cause = if ids(heat.len()).any(is_line) {
            "none of its files is there"
        } else {
            "the profile has no source lines"
        };
        report.note(format!("--source adds nothing to the page, since {cause}"));
    }
    let excerpt = |mut listing: Listing| {
        listing.cut_long_lines();
        let lines = listing.lines.into_iter().filter_map(|line| Some((line.number, line.text?)));
        (listing.recorded.to_vec(), Excerpt { origin: listing.origin, lines: lines.collect() })
    };
    lister.list(&hot, MARGIN, report).into_iter().map(excerpt).collect()
}
