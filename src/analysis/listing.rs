//! Hot source lines among the lines around them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::grouping::{GroupId, Groups};
use super::sources::{Found, Sources};
use crate::error::Result;
use crate::io::{Input, Pace, Report, lines};
use crate::model::ids;

/// The lines to show of one file.
pub struct Listing<'a> {
    /// The file as the profile names it.
    pub recorded: &'a [u8],
    /// Where it lies in the folder of sources.
    pub found: Option<PathBuf>,
    pub lines: Vec<Line>,
}

pub struct Line {
    pub number: u64,
    /// Its group, if it has a cost.
    pub group: Option<GroupId>,
    pub text: Option<Vec<u8>>,
}

/// Lists the files of the `hot` groups, the hottest first, with `margin` lines on either side of each.
/// The groups are by line.
pub fn list<'a>(
    groups: &'a Groups,
    hot: &[GroupId],
    margin: u64,
    sources: &Sources,
    report: &Report,
) -> Vec<Listing<'a>> {
    let place = |group: GroupId| groups.source(group).map(|source| (source.file, source.line));
    let (mut files, mut hot_lines) = (Vec::new(), BTreeMap::<_, BTreeSet<u64>>::new());
    for (file, line) in hot.iter().filter_map(|&group| place(group)) {
        files.extend((!hot_lines.contains_key(file)).then_some(file));
        hot_lines.entry(file).or_default().insert(line);
    }
    let group_at: ahash::AHashMap<_, _> =
        ids(groups.names.len()).filter_map(|group| Some((place(group)?, group))).collect();
    let listing = |(&recorded, path): (&&'a [u8], Option<PathBuf>)| {
        let content =
            path.as_ref().and_then(|path| read(path).map_err(|error| report.note(error.brief())).ok());
        let texts: Vec<&[u8]> = content.iter().flat_map(|content| lines(content)).collect();
        let (hot, length) = (&hot_lines[recorded], texts.len() as u64);
        let found = path.map(|path| sources.relative(&path).to_owned());
        if let Some(found) = found.as_ref().filter(|_| content.is_some() && hot.last() > Some(&length)) {
            report.note(format!("{} is shorter than the file that was profiled", found.display()));
        }
        let line = |number: u64| Line {
            number,
            group: group_at.get(&(recorded, number)).copied(),
            text: (1..=length).contains(&number).then(|| texts[number as usize - 1].replace("\t", "    ")),
        };
        Listing { recorded, found, lines: with_margins(hot, margin, length).into_iter().map(line).collect() }
    };
    files.iter().zip(locate(&files, sources)).map(listing).collect()
}

/// Where each file lies. Of namesakes that lead to one file, only the closest get it.
fn locate(files: &[&[u8]], sources: &Sources) -> Vec<Option<PathBuf>> {
    let found: Vec<Option<Found>> = files.iter().map(|file| sources.find(file)).collect();
    let mut closest = BTreeMap::<&Path, usize>::new();
    for Found { path, shared_parts } in found.iter().flatten() {
        let most = closest.entry(path).or_default();
        *most = (*most).max(*shared_parts);
    }
    let is_closest = |file: &[u8], found: &Found| {
        found.shared_parts == closest[found.path.as_path()]
            || file.to_path().is_ok_and(|recorded| found.path.ends_with(recorded))
    };
    let path = |(file, found): (&&[u8], &Option<Found>)| {
        found.as_ref().filter(|found| is_closest(file, found)).map(|found| found.path.clone())
    };
    files.iter().zip(&found).map(path).collect()
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let input = Input::open(path, Pace::default(), &Report::default())?;
    let content = input.normalized().and_then(|mut input| input.read_whole("a source file"));
    content.map_err(|error| error.in_file(&path.display().to_string()))
}

/// The hot lines, and those near them in a file of `length` lines.
fn with_margins(hot: &BTreeSet<u64>, margin: u64, length: u64) -> BTreeSet<u64> {
    let (mut shown, mut next) = (hot.clone(), 1);
    for &line in hot.iter().filter(|line| (1..=length).contains(line)) {
        let last = line.saturating_add(margin).min(length);
        shown.extend(line.saturating_sub(margin).max(next)..=last);
        next = last + 1;
    }
    shown
}
