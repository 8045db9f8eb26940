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
use crate::sys::text;

/// The lines to show of one file.
pub struct Listing<'a> {
    /// The file as the profile names it.
    pub recorded: &'a [u8],
    /// Where it lies in the folder of sources.
    pub found: Option<PathBuf>,
    pub origin: Origin,
    pub lines: Vec<Line>,
}

impl Listing<'_> {
    /// For people, since a minified file is all one line.
    pub fn cut_long_lines(&mut self) {
        const MAX_LEN: usize = 240;
        for text in
            self.lines.iter_mut().filter_map(|line| line.text.as_mut()).filter(|text| text.len() > MAX_LEN)
        {
            let starts_character = |&at: &usize| text[at] & 0xc0 != 0x80;
            text.truncate((0..=MAX_LEN).rfind(starts_character).unwrap_or(0));
            text.extend("…".bytes());
        }
    }
}

/// Where the text of a listing comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    File,
    /// A file that was changed after it was built or recorded, so that its lines may have moved.
    EditedFile,
    /// A source map, which holds the text that was built. The file is missing, or differs.
    SourceMap,
    Nowhere,
}

impl Origin {
    /// What follows the name of the file.
    pub fn remark(self) -> &'static str {
        match self {
            Self::File => "",
            Self::EditedFile => " (edited since, so lines may have moved)",
            Self::SourceMap => " (as its source map has it)",
            Self::Nowhere => " (source not found)",
        }
    }
}

pub struct Line {
    pub number: u64,
    /// Its group, if it has a cost.
    pub group: Option<GroupId>,
    pub text: Option<Vec<u8>>,
}

/// The files of groups that are by line, and where each lies.
pub struct Lister<'a> {
    groups: &'a Groups,
    sources: &'a Sources,
    /// By the file, as the profile names it, and the line.
    group_at: HashMap<(&'a [u8], u64), GroupId>,
    paths: HashMap<&'a [u8], PathBuf>,
    /// The files whose text a source map holds.
    mapped: HashMap<&'a [u8], Vec<u8>>,
}

impl<'a> Lister<'a> {
    pub fn new(groups: &'a Groups, sources: &'a Sources) -> Self {
        let place = |group| groups.source(group).map(|source| ((source.file, source.line), group));
        let group_at: HashMap<_, _> = ids(groups.names.len()).filter_map(place).collect();
        let files = Vec::from_iter(group_at.keys().map(|&(file, _)| file).collect::<BTreeSet<_>>());
        let located = files.iter().zip(sources.locate(&files));
        let paths = located.filter_map(|(&file, path)| Some((file, path?))).collect();
        Self { groups, sources, group_at, paths, mapped: sources.mapped_texts(&files) }
    }

    /// Whether a group is a line of a file that can be shown.
    pub fn can_show(&self, group: GroupId) -> bool {
        let is_at_hand = |file| self.paths.contains_key(file) || self.mapped.contains_key(file);
        self.groups.source(group).is_some_and(|source| is_at_hand(source.file))
    }

    /// Lists the files of the `hot` groups, with `margin` lines on either side of each. The files that can be shown
    /// come first, and then the hottest. Files that are not what was profiled get a note.
    pub fn list(&self, hot: &[GroupId], margin: u64, report: &Report) -> Vec<Listing<'a>> {
        let mut hot_files = Vec::new();
        let mut hot_lines = BTreeMap::<_, BTreeSet<u64>>::new();
        for source in hot.iter().filter_map(|&group| self.groups.source(group)) {
            hot_files.extend((!hot_lines.contains_key(source.file)).then_some(source.file));
            hot_lines.entry(source.file).or_default().insert(source.line);
        }
        let listing = |file| self.listing(file, &hot_lines[file], margin, report);
        let mut listings = Vec::from_iter(hot_files.into_iter().map(listing));
        listings.sort_by_key(|listing| listing.origin == Origin::Nowhere);
        note_edited(&listings, report);
        listings
    }

    fn listing(&self, recorded: &'a [u8], hot: &BTreeSet<u64>, margin: u64, report: &Report) -> Listing<'a> {
        let path = self.paths.get(recorded);
        let on_disk = path.and_then(|path| read(path).map_err(|error| report.note(error.brief())).ok());
        let mapped = self.mapped.get(recorded);
        let texts =
            Vec::from_iter(mapped.or(on_disk.as_ref()).into_iter().flat_map(|content| lines(content)));
        let length = texts.len() as u64;
        let found = path.map(|path| self.sources.relative(path).to_owned());
        let is_too_short = on_disk.is_some() && mapped.is_none() && hot.last() > Some(&length);
        if let Some(found) = found.as_ref().filter(|_| is_too_short) {
            report.note(format!("{} is shorter than the file that was profiled", found.display()));
        }
        let origin = match (path, mapped) {
            (_, Some(mapped)) if on_disk.as_ref() == Some(mapped) => Origin::File,
            (_, Some(_)) => Origin::SourceMap,
            (Some(path), None) if self.sources.ages.is_edited(recorded, path) => Origin::EditedFile,
            (Some(_), None) => Origin::File,
            (None, None) => Origin::Nowhere,
        };
        let line = |number: u64| Line {
            number,
            group: self.group_at.get(&(recorded, number)).copied(),
            text: (1..=length).contains(&number).then(|| texts[number as usize - 1].replace("\t", "    ")),
        };
        let lines = with_margins(hot, margin, length).into_iter().map(line).collect();
        Listing { recorded, found, origin, lines }
    }
}

fn note_edited(listings: &[Listing], report: &Report) {
    let edited = listings.iter().filter(|listing| listing.origin == Origin::EditedFile);
    let paths = edited.filter_map(|listing| Some(listing.found.as_ref()?.as_os_str().as_encoded_bytes()));
    if let Some(paths) = text::first_few(paths) {
        report.note(format!(
            "edited since the program was built or recorded, so lines may have moved: {paths}"
        ));
    }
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
