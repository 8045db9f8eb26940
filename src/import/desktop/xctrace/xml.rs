//! The elements of an export, in the order of the file.

use std::io::{BufRead, Read};

use quick_xml::events::Event;

use super::element::{Element, opening_reference, unescape};
use super::rows::XctraceRows;
use crate::error::{Error, Result};
use crate::io::{Input, MAX_LINE, too_long};
use crate::model::SampleSink;
use crate::sys::text;

/// `title` is what messages call the format.
pub fn read(input: Input, title: &'static str, sink: &mut dyn SampleSink) -> Result<()> {
    let mut xml = quick_xml::Reader::from_reader(input.take(0));
    let mut rows = XctraceRows::new(sink, title);
    let mut buffer = Vec::new();
    loop {
        buffer.clear();
        xml.get_mut().set_limit(MAX_LINE as u64);
        let start = xml.buffer_position();
        let event = xml.read_event_into(&mut buffer);
        let ends_tag = matches!(event, Ok(Event::Start(_) | Event::Empty(_) | Event::End(_)));
        let outcome = match event {
            _ if xml.get_ref().limit() == 0 => Err(too_long("tag")),
            Ok(Event::Start(tag) | Event::Empty(tag)) if tag.contains('\0') => Err(zero_byte()),
            Ok(Event::Text(text)) if text.contains('\0') => Err(zero_byte()),
            Ok(Event::Start(tag)) => {
                Element::read(&tag, rows.needs_time).and_then(|element| rows.open(element))
            }
            Ok(Event::Empty(tag)) => {
                Element::read(&tag, rows.needs_time).and_then(|element| rows.empty(element))
            }
            Ok(Event::End(_)) => rows.close(),
            Ok(Event::Text(text)) => rows.push_text(text.as_bytes()),
            Ok(Event::GeneralRef(name)) => {
                unescape(&format!("&{};", &*name)).and_then(|text| rows.push_text(&text))
            }
            Ok(Event::Eof) if rows.is_complete() => break,
            Ok(Event::Eof) => Err(Error::new("it is cut off")),
            Ok(_) => Ok(()),
            Err(error) => Err(Error::new(error)),
        };
        outcome.map_err(|error| unreadable(start, &error))?;
        if ends_tag {
            let start = xml.buffer_position();
            take_references(&mut xml.stream(), start, &mut rows)?;
        }
        rows.limit.earn((xml.buffer_position() - start) as usize);
    }
    if let unweighed @ 1.. = rows.finish()? {
        let input = xml.get_ref().get_ref();
        input.report().note(format!(
            "{}: skipped {} without a weight",
            input.name(),
            text::count(unweighed, "row")
        ));
    }
    Ok(())
}

/// Takes the references that come next, which start at byte `start`. They are most of an export and all of one form,
/// so they need no parser of XML. One that is only partly in the buffer is left to that.
#[inline]
fn take_references(input: &mut impl BufRead, start: u64, rows: &mut XctraceRows) -> Result<()> {
    let text = input.fill_buf()?;
    let mut taken = 0;
    while let Some((tag, id, len)) = opening_reference(&text[taken..]) {
        rows.refer(tag, id).map_err(|error| unreadable(start + taken as u64, &error))?;
        taken += len;
    }
    input.consume(taken);
    Ok(())
}

fn unreadable(offset: u64, cause: &Error) -> Error {
    Error::new(format!("this xctrace export cannot be read at byte {offset}: {}", cause.brief()))
}

/// XML allows no zero byte, so one stands in place of text that never reached the disk.
fn zero_byte() -> Error {
    Error::new("part of it is overwritten with zero bytes")
}
