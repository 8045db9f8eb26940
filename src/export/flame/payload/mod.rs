//! The whole profile as the script reads it, in the lines of `wire::flame`. The first has all but the stacks and
//! the timeline, which follow in blocks. `script/model/payload.js` describes each field.

mod blocks;
mod contents;
mod frames;
mod json;
mod page_facts;
mod stacks;
mod timeline;
mod verdicts;

use std::sync::OnceLock;

use self::blocks::{BLOCK_LEN, packed_lines};
use self::frames::NameTable;
pub use self::timeline::push_timeline;
use super::settings::{Format, Settings};
use super::subject::Subject;
use crate::error::Result;
use crate::model::Row;
use crate::wire::flame::push_line;

/// Makes the payload's elements, which suit SVG and HTML alike. Its parts may be made at the same time.
pub struct Payload<'a> {
    subject: &'a Subject,
    settings: &'a Settings,
    table: OnceLock<NameTable<'a>>,
}

impl<'a> Payload<'a> {
    pub fn new(subject: &'a Subject, settings: &'a Settings) -> Self {
        Self { subject, settings, table: OnceLock::new() }
    }

    fn table(&self) -> &NameTable<'a> {
        self.table
            .get_or_init(|| NameTable::new(self.subject.profile(), self.settings.format == Format::Html))
    }

    pub fn first_line(&self) -> String {
        let mut elements = String::new();
        push_line(&mut elements, &contents::line(self.subject, self.table(), self.settings).0);
        elements
    }

    /// `rows` are all of the profile's, in an order of [`super::row_order`].
    pub fn stacks(&self, rows: &[Row]) -> Result<String> {
        let Self { subject, settings, .. } = self;
        let table = self.table();
        // The script takes the number of columns from the first block, so an empty profile has one too.
        let blocks = Vec::from_iter(rows.chunks(BLOCK_LEN).chain(rows.is_empty().then_some(rows)));
        packed_lines(&blocks, settings.pace, |block| {
            stacks::block(subject.profile(), block, subject.carried_columns(settings), table)
        })
    }
}
