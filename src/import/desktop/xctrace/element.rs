//! The tags and attributes of an export that say something about a sample.

use quick_xml::events::BytesStart;

use crate::error::{Error, Result};
use crate::import::support::parse_address;
use crate::sys::text;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tag {
    Row,
    Time,
    Thread,
    Tid,
    Process,
    Pid,
    Core,
    State,
    Nanoseconds,
    Cycles,
    Backtrace,
    Frame,
    /// Part of a backtrace before Xcode 14.3: addresses in decimal, without names.
    Addresses,
    Binary,
    Source,
    Path,
    #[default]
    Other,
}

/// An opening tag.
#[derive(Default)]
pub struct Element {
    pub tag: Tag,
    /// The number by which later elements may refer to this one.
    pub id: Option<u64>,
    /// The number of the earlier element that this one stands for.
    pub reference: Option<u64>,
    /// A function's name, a binary's path or name, or the description of a thread.
    pub name: Vec<u8>,
    /// A frame's address, or a source's line.
    pub number: Option<u64>,
}

impl Element {
    pub fn read(start: &BytesStart) -> Result<Self> {
        let mut element = Self { tag: Tag::named(start.name().as_ref()), ..Self::default() };
        if element.tag == Tag::Other {
            return Ok(element);
        }
        for attribute in start.attributes().with_checks(false) {
            let attribute = attribute.map_err(Error::new)?;
            let value = attribute.value;
            let id = || text::number(value.as_bytes(), 10).ok_or_else(|| Error::new("an id is no number"));
            match attribute.key.as_ref() {
                "id" => element.id = Some(id()?),
                "ref" => element.reference = Some(id()?),
                "addr" => element.number = parse_address(value.as_bytes()),
                "line" => element.number = text::number(value.as_bytes(), 10),
                "path" => element.name = unescape(&value)?,
                "name" if element.name.is_empty() => element.name = unescape(&value)?,
                "fmt" if element.tag == Tag::Thread => element.name = unescape(&value)?,
                _ => {}
            }
        }
        Ok(element)
    }
}

impl Tag {
    fn named(name: &str) -> Self {
        match name {
            "row" => Self::Row,
            "sample-time" => Self::Time,
            "thread" => Self::Thread,
            "tid" => Self::Tid,
            "process" => Self::Process,
            "pid" => Self::Pid,
            "core" => Self::Core,
            "thread-state" => Self::State,
            "weight" => Self::Nanoseconds,
            "cycle-weight" => Self::Cycles,
            // From Xcode 26 on, the frames are in a `tagged-backtrace`, or in a `backtrace` within that.
            "backtrace" | "tagged-backtrace" => Self::Backtrace,
            "frame" => Self::Frame,
            "text-addresses" => Self::Addresses,
            "binary" => Self::Binary,
            "source" => Self::Source,
            "path" => Self::Path,
            _ => Self::Other,
        }
    }
}

/// Replaces entities such as `&lt;`.
pub fn unescape(escaped: &str) -> Result<Vec<u8>> {
    Ok(quick_xml::escape::unescape(escaped).map_err(Error::new)?.into_owned().into_bytes())
}
