//! The tags and attributes of an export that say something about a sample.

use quick_xml::events::BytesStart;

use crate::error::{Error, Result};
use crate::import::support::parse_address;
use crate::sys::{simd, text};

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
    /// The attributes of a time are read only if it `needs_time`.
    pub fn read(start: &BytesStart, needs_time: bool) -> Result<Self> {
        let mut element = Self { tag: Tag::named(start.name().as_ref().as_bytes()), ..Self::default() };
        if matches!(element.tag, Tag::Other | Tag::Row) || element.tag == Tag::Time && !needs_time {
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

/// If `text` opens with a tag such as `<frame ref="12"/>`: its kind, the id that it refers to, and its length.
#[inline]
pub fn opening_reference(text: &[u8]) -> Option<(Tag, u64, usize)> {
    let inside = text.strip_prefix(b"<")?;
    let window = inside.first_chunk()?;
    let name_len = (simd::within(window, b'a', b'z') | simd::within(window, b'-', b'-')).trailing_ones();
    let (name, rest) = inside.split_at(name_len as usize);
    let rest = rest.strip_prefix(b" ref=\"")?;
    let (digits, rest) =
        rest.split_at(simd::within(rest.first_chunk()?, b'0', b'9').trailing_ones() as usize);
    let after = rest.strip_prefix(b"\"/>")?;
    Some((Tag::named(name), text::number(digits, 10)?, text.len() - after.len()))
}

impl Tag {
    #[inline]
    fn named(name: &[u8]) -> Self {
        match name {
            b"row" => Self::Row,
            b"sample-time" => Self::Time,
            b"thread" => Self::Thread,
            b"tid" => Self::Tid,
            b"process" => Self::Process,
            b"pid" => Self::Pid,
            b"core" => Self::Core,
            b"thread-state" => Self::State,
            b"weight" => Self::Nanoseconds,
            b"cycle-weight" => Self::Cycles,
            // From Xcode 26 on, the frames are in a `tagged-backtrace`, or in a `backtrace` within that.
            b"backtrace" | b"tagged-backtrace" => Self::Backtrace,
            b"frame" => Self::Frame,
            b"text-addresses" => Self::Addresses,
            b"binary" => Self::Binary,
            b"source" => Self::Source,
            b"path" => Self::Path,
            _ => Self::Other,
        }
    }
}

/// Replaces entities such as `&lt;`.
pub fn unescape(escaped: &str) -> Result<Vec<u8>> {
    Ok(quick_xml::escape::unescape(escaped).map_err(Error::new)?.into_owned().into_bytes())
}
