//! The pages that are lists: functions, one function's callers, callees and lines, and threads.

use super::scene::Scene;
use crate::analysis::diff::{AFTER, BEFORE, share_change};
use crate::analysis::grouping::{GroupId, Grouping, Groups};
use crate::analysis::listing::Lister;
use crate::analysis::outline::{self, RelationKind};
use crate::analysis::top::Tally;
use crate::error::Result;
use crate::io::Report;
use crate::model::{Id, Weight};
use crate::sys::hash::HashMap;

#[derive(Clone, Copy, PartialEq)]
pub enum SortKey {
    Own,
    Total,
}

impl SortKey {
    pub fn other(self) -> Self {
        if self == Self::Own { Self::Total } else { Self::Own }
    }
}

#[derive(Clone, PartialEq)]
pub enum Topic {
    Functions(SortKey),
    /// The function of this name.
    Function(Vec<u8>),
    Threads,
}

pub struct List {
    pub topic: Topic,
    pub entries: Vec<Entry>,
    pub cursor: usize,
    /// The first entry on the screen.
    pub scroll: usize,
}

#[derive(Default)]
pub struct Entry {
    /// Such as `caller`; empty in a list whose entries are all alike.
    pub role: &'static str,
    pub name: Vec<u8>,
    pub total: Option<Weight>,
    pub own: Option<Weight>,
    /// In a diff, its share on each side.
    pub shares: Option<Shares>,
    /// Whether the name is that of a function, and not a line of text.
    pub can_open: bool,
    /// In the list of threads, the places of its lanes, in order.
    pub lanes: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Shares {
    pub before: f64,
    pub after: f64,
    pub change: f64,
}

impl Shares {
    /// `drawn` and `other` are each a weight and the total of its side.
    fn new(scene: &Scene, drawn: (Weight, Weight), other: (Weight, Weight)) -> Self {
        let mut sides = [other; 2];
        sides[scene.narrowing.column] = drawn;
        let [before, after] = sides.map(|(weight, whole)| weight.share_of(whole));
        Self { before, after, change: share_change(sides[BEFORE], sides[AFTER]) }
    }
}

impl List {
    pub fn new(topic: Topic, scene: &Scene) -> Result<Self> {
        let entries = match &topic {
            Topic::Functions(key) => functions(scene, *key),
            Topic::Function(name) => {
                let mut entries = relations(scene, name)?;
                entries.extend(hot_lines(scene, name));
                entries
            }
            Topic::Threads => threads(scene),
        };
        let cursor = match &topic {
            Topic::Functions(_) => None,
            Topic::Function(_) => entries.iter().position(|entry| entry.role == RelationKind::Total.name()),
            Topic::Threads => {
                entries.iter().position(|entry| Some(&entry.lanes) == scene.narrowing.lanes.as_ref())
            }
        };
        Ok(Self { topic, entries, cursor: cursor.unwrap_or(0), scroll: 0 })
    }

    pub fn selected(&self) -> Option<&Entry> {
        self.entries.get(self.cursor)
    }

    pub fn move_by(&mut self, entries: isize) {
        self.cursor = self.cursor.saturating_add_signed(entries).min(self.entries.len().saturating_sub(1));
    }
}

fn tally(scene: &Scene, column: usize, groups: &[GroupId]) -> Tally {
    let mut tally = Tally::default();
    tally.add(scene.profile(), column, groups);
    tally
}

/// The costliest first; in a diff, those whose share changed most.
fn functions(scene: &Scene, key: SortKey) -> Vec<Entry> {
    let mut groups = Groups::new(Grouping::Function);
    let group_of = groups.of(scene.profile());
    let drawn = tally(scene, scene.narrowing.column, &group_of);
    let other = scene.other_side().map(|side| tally(scene, side, &group_of));
    let mut ranked: Vec<GroupId> = drawn.groups().collect();
    drawn.rank(&mut ranked, &groups.names, key == SortKey::Own, usize::MAX);
    let shares = |group, other: &Tally| {
        let part = |tally: &Tally| {
            let cost = tally.cost(group);
            (if key == SortKey::Own { cost.own.weight } else { cost.total.weight }, tally.magnitude)
        };
        Shares::new(scene, part(&drawn), part(other))
    };
    let entry = |group| Entry {
        name: groups.names.get(group).to_vec(),
        total: Some(drawn.cost(group).total.weight),
        own: Some(drawn.cost(group).own.weight),
        shares: other.as_ref().map(|other| shares(group, other)),
        can_open: true,
        ..Entry::default()
    };
    let mut entries: Vec<Entry> = ranked.into_iter().map(entry).collect();
    let size_of_change = |entry: &Entry| entry.shares.map_or(0.0, |shares| shares.change.abs());
    entries.sort_by(|a, b| size_of_change(b).total_cmp(&size_of_change(a)));
    entries.retain(|entry| scene.is_diff() || entry.total != Some(Weight::ZERO));
    entries
}

/// A function between its callers and callees; in a diff, those of both sides.
fn relations(scene: &Scene, function: &[u8]) -> Result<Vec<Entry>> {
    let by_function = Grouping::Function.regrouped(scene.profile())?;
    let in_column = |column| outline::relations(&by_function, column, |name| name == function);
    let other_weights: HashMap<_, _> = (scene.other_side().into_iter().flat_map(in_column))
        .map(|relation| ((relation.role, relation.other), relation.weight))
        .collect();
    let other_magnitude = scene.other_side().map(|side| by_function.magnitude(side));
    let entry = |relation: outline::Relation| {
        let other_weight = other_weights.get(&(relation.role, relation.other)).copied().unwrap_or_default();
        let shares = |whole| Shares::new(scene, (relation.weight, scene.magnitude), (other_weight, whole));
        (relation.weight != Weight::ZERO || other_weight != Weight::ZERO).then(|| Entry {
            role: relation.role.name(),
            name: by_function.catalog.name(relation.other).to_vec(),
            total: Some(relation.weight),
            own: None,
            shares: other_magnitude.map(shares),
            can_open: matches!(relation.role, RelationKind::Caller | RelationKind::Callee),
            ..Entry::default()
        })
    };
    Ok(in_column(scene.narrowing.column).into_iter().filter_map(entry).collect())
}

/// The function's lines that have samples, among their neighbours, under the name of each file.
fn hot_lines(scene: &Scene, function: &[u8]) -> Vec<Entry> {
    const MARGIN: u64 = 2;
    let Some(sources) = &scene.subject.sources else { return Vec::new() };
    let catalog = &scene.profile().catalog;
    let mut groups = Groups::new(Grouping::Line);
    let group_of = groups.of(scene.profile());
    let tally = tally(scene, scene.narrowing.column, &group_of);
    let frames = catalog.frames().filter(|&frame| catalog.function_name(frame) == function);
    let mut hot: Vec<GroupId> = frames.map(|frame| group_of[frame.index()]).collect();
    hot.retain(|&group| tally.cost(group).total.weight != Weight::ZERO);
    let mut entries = Vec::new();
    // A note on standard error would tear the screen.
    for file in Lister::new(&groups, sources).list(&hot, MARGIN, &Report::default()) {
        let name = [file.recorded, file.origin.remark().as_bytes()].concat();
        entries.push(Entry { role: "file", name, ..Entry::default() });
        entries.extend(file.lines.iter().map(|line| {
            Entry {
                role: "line",
                name: [format!("{:>5}  ", line.number).as_bytes(), line.text.as_deref().unwrap_or_default()]
                    .concat(),
                total: line.group.map(|group| tally.cost(group).total.weight),
                own: line.group.map(|group| tally.cost(group).own.weight),
                ..Entry::default()
            }
        }));
    }
    entries
}

/// All threads together, all but the idle ones, and then each by itself, the busiest first. Threads that share a
/// name also have an entry together, before the first of them.
fn threads(scene: &Scene) -> Vec<Entry> {
    let sliced = &scene.subject.sliced;
    let narrowing = &scene.narrowing;
    let weight_of = |lane| narrowing.slices_of(lane).map(|(_, weights)| weights[narrowing.column]).sum();
    let weights: Vec<Weight> = sliced.table.lanes.iter().map(weight_of).collect();
    let entry = |name: Vec<u8>, lanes: Vec<usize>| {
        let total = Some(lanes.iter().map(|&lane| weights[lane]).sum());
        Entry { name, total, lanes, ..Entry::default() }
    };
    let mut entries = vec![entry(b"all threads".to_vec(), (0..weights.len()).collect())];
    let active = scene.active_lanes();
    if active.len() < weights.len() {
        entries.push(entry(format!("all but {} idle", weights.len() - active.len()).into_bytes(), active));
    }
    let mut namesakes = HashMap::<&[u8], Vec<usize>>::default();
    for lane in 0..weights.len() {
        scene.thread(lane).name.inspect(|&name| namesakes.entry(name).or_default().push(lane));
    }
    let arrangement = sliced.arrange(sliced.column_of_lanes(narrowing.column), &scene.idle);
    for lane in arrangement.busy.into_iter().chain(arrangement.folded) {
        let group = scene.thread(lane).name.and_then(|name| namesakes.remove_entry(name));
        if let Some((name, lanes)) = group.filter(|(_, lanes)| lanes.len() > 1) {
            entries.push(entry([name, format!(" ×{}", lanes.len()).as_bytes()].concat(), lanes));
        }
        entries.push(entry(scene.lane_name(lane), vec![lane]));
    }
    entries
}
