//! Cuts the data section into records, unpacks the compressed ones, and delivers all in time order.

use std::io::Read;

use zstd::stream::raw::{Decoder, Operation};

use super::header::PerfFileHeader;
use super::order::Order;
use super::record::{self, Record, damaged};
use super::window::Window;
use crate::error::{Error, Result};

/// Sends each record to the header, or by way of `order` to `deliver`.
struct Dispatch<'a, F> {
    header: &'a mut PerfFileHeader,
    order: Order,
    deliver: F,
}

impl<F: FnMut(&PerfFileHeader, &Record) -> Result<()>> Dispatch<'_, F> {
    /// `record` is the first unread one of `window`.
    fn take(&mut self, record: &Record, window: &Window) -> Result<()> {
        if record.kind < record::ATTR {
            let events = &self.header.events;
            match events.all[events.of(record)?].time(record) {
                None | Some(0 | u64::MAX) => return (self.deliver)(self.header, record),
                Some(time) => self.order.push(time, record, window),
            }
        } else if record.kind == record::AUXTRACE {
            return Err(damaged(record.offset, "a hardware trace begins that the header did not announce"));
        } else {
            self.header.absorb(record)?;
        }
        if record.kind == record::FINISHED_ROUND || self.order.is_full() {
            self.order.end_round(|record| (self.deliver)(self.header, record))?;
        }
        if record.kind == record::FINISHED_ROUND {
            (self.deliver)(self.header, record)?;
        }
        Ok(())
    }
}

/// The payloads of all compressed records make one zstd stream, and records straddle them.
struct Unpacker {
    decoder: Decoder<'static>,
    window: Window,
}

impl Unpacker {
    fn unpack(
        &mut self,
        record: &Record,
        mut take: impl FnMut(&Record, &Window) -> Result<()>,
    ) -> Result<()> {
        let mut fields = record.fields();
        let mut packed = match record.kind {
            record::COMPRESSED => Some(record.body),
            _ => fields.u64().and_then(|len| fields.bytes(len.try_into().ok()?)),
        }
        .ok_or_else(|| record.too_short())?;
        loop {
            let before = packed.len();
            let got = self.window.refill(|room| {
                let status = self.decoder.run_on_buffers(packed, room)?;
                packed = &packed[status.bytes_read..];
                Ok(status.bytes_written)
            });
            let got = got.map_err(|error| damaged(record.offset, format!("zstd: {error}")))?;
            if got == 0 && packed.len() == before {
                return Ok(());
            }
            let bytes = self.window.buffer.borrow();
            while let Some(inner) = Record::first(&bytes[self.window.unread.clone()], record.offset)? {
                take(&inner, &self.window)?;
                self.window.unread.start += inner.size();
            }
        }
    }
}

/// How the records came to an end.
pub enum Ending {
    Whole,
    /// In the middle of the record at this offset.
    Cut(u64),
}

/// Reads records, the first of which lies at `offset`, and delivers the kernel's in time order. The mark
/// at the end of a round is delivered too: on a live pipe, a pause follows it.
pub fn read(
    mut source: impl Read,
    mut offset: u64,
    header: &mut PerfFileHeader,
    deliver: impl FnMut(&PerfFileHeader, &Record) -> Result<()>,
) -> Result<Ending> {
    let mut dispatch = Dispatch { header, order: Order::default(), deliver };
    let mut window = Window::new();
    let mut unpacker = None;
    // Tracepoint formats follow their record, outside its size.
    let mut to_skip = 0;
    while window.refill(|room| source.read(room))? > 0 {
        let bytes = window.buffer.borrow();
        loop {
            let skipped = window.unread.len().min(to_skip);
            window.unread.start += skipped;
            offset += skipped as u64;
            to_skip -= skipped;
            let Some(record) = Record::first(&bytes[window.unread.clone()], offset)? else { break };
            match record.kind {
                record::COMPRESSED | record::COMPRESSED2 => {
                    let unpacker = match &mut unpacker {
                        Some(unpacker) => unpacker,
                        none => none.insert(Unpacker { decoder: Decoder::new()?, window: Window::new() }),
                    };
                    unpacker.unpack(&record, |inner, window| dispatch.take(inner, window))?;
                }
                record::TRACING_DATA => to_skip = trailer_len(&record)?,
                _ => dispatch.take(&record, &window)?,
            }
            offset += record.size() as u64;
            window.unread.start += record.size();
        }
    }
    dispatch.order.finish(|record| (dispatch.deliver)(dispatch.header, record))?;
    let unpacked_left = unpacker.is_some_and(|unpacker| !unpacker.window.unread.is_empty());
    Ok(if window.unread.is_empty() && to_skip == 0 && !unpacked_left {
        Ending::Whole
    } else {
        Ending::Cut(offset)
    })
}

/// How many bytes follow a record without being part of it.
pub fn trailer_len(record: &Record) -> Result<usize, Error> {
    match record.kind {
        record::TRACING_DATA => {
            record.fields().u32().map(|len| len as usize).ok_or_else(|| record.too_short())
        }
        _ => Ok(0),
    }
}
