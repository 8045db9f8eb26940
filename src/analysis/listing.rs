//! Hot source lines among the lines around them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::grouping::{GroupId, Groups};
use super::sources::Sources;
use crate::error::Result;
use crate::io::{Input, Pace, Report, lines};
use crate::model::ids;
use crate::sys::hash::HashMap;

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

/// A line of a file, as the profile names them.
type FileAndLine<'a> = (&'a [u8], u64);

/// Lists the files of the `hot` groups, with `margin` lines on either side of each. The groups are by line.
/// The files that are found come first, and then the hottest.
pub fn list<'a>(
    groups: &'a Groups,
    hot: &[GroupId],
    margin: u64,
    sources: &Sources,
    report: &Report,
) -> Vec<Listing<'a>> {
    let place = |group: GroupId| groups.source(group).map(|source| (source.file, source.line));
    let group_at: HashMap<FileAndLine, GroupId> =
        ids(groups.names.len()).filter_map(|group| Some((place(group)?, group))).collect();
    let all_files = Vec::from_iter(group_at.keys().map(|&(file, _)| file).collect::<BTreeSet<_>>());
    let mut paths: HashMap<_, _> = all_files.iter().copied().zip(sources.locate(&all_files)).collect();
    let mut hot_files = Vec::new();
    let mut hot_lines = BTreeMap::<_, BTreeSet<u64>>::new();
    for (file, line) in hot.iter().filter_map(|&group| place(group)) {
        hot_files.extend((!hot_lines.contains_key(file)).then_some(file));
        hot_lines.entry(file).or_default().insert(line);
    }
    let listing = |recorded: &'a [u8]| {
        let path = paths.remove(recorded).flatten();
        let content =
            path.as_ref().and_then(|path| read(path).map_err(|error| report.note(error.brief())).ok());
        let texts: Vec<&[u8]> = content.iter().flat_map(|content| lines(content)).collect();
        let hot = &hot_lines[recorded];
        let length = texts.len() as u64;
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
    let mut listings: Vec<Listing> = hot_files.into_iter().map(listing).collect();
    listings.sort_by_key(|listing| listing.found.is_none());
    listings
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let input = Input::open(path, Pace::default(), &Report::default())?;
    let content = input.normalized().and_then(|mut input| input.read_whole("a source file"));
    content.map_err(|error| error.in_file(&path.display().to_string()))
}

/// The hot lines, and those near them in a file of `length` lines.
fn with_margins(hot: &BTreeSet<u64>, margin: u64, length: u64) -> BTreeSet<u64> {
    let mut shown = hot.clone();
    let mut next = 1;
    for &line in hot.iter().filter(|line| (1..=length).contains(line)) {
        let last = line.saturating_add(margin).min(length);
        shown.extend(line.saturating_sub(margin).max(next)..=last);
        next = last + 1;
    }
    shown
}
