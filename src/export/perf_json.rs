//! Samples in the layout of `perf data convert --to-json`, each on a line of its own.

use std::io::Write;

use super::json;
use crate::error::Result;
use crate::model::samples::{Fact, Sample, SampleSink};

pub struct PerfJson<W> {
    out: W,
    /// What has not been written yet.
    text: Vec<u8>,
    frames: Vec<u8>,
    keys: Vec<&'static str>,
    /// The event of the first sample. Once there is one, the headers are closed.
    first_event: Option<Vec<u8>>,
    mixes_events: bool,
}

impl<W: Write> PerfJson<W> {
    pub fn new(out: W) -> Self {
        let text = b"{\"linux-perf-json-version\":1,\"headers\":{".to_vec();
        Self { out, text, frames: Vec::new(), keys: Vec::new(), first_event: None, mixes_events: false }
    }

    /// Whether samples of several events went in, which the layout cannot tell apart.
    pub fn mixes_events(&self) -> bool {
        self.mixes_events
    }

    pub fn finish(mut self) -> Result<()> {
        self.text.extend_from_slice(if self.first_event.is_some() {
            b"\n]}\n"
        } else {
            b"},\"samples\":[]}\n"
        });
        Ok(self.out.write_all(&self.text)?)
    }
}

fn push_key(out: &mut Vec<u8>, key: &str) {
    out.push(b'"');
    out.extend_from_slice(key.as_bytes());
    out.extend_from_slice(b"\":");
}

fn push_number(out: &mut Vec<u8>, key: &str, number: Option<impl itoa::Integer>) {
    if let Some(number) = number {
        push_key(out, key);
        json::push_integer(out, number);
        out.push(b',');
    }
}

impl<W: Write + Send> SampleSink for PerfJson<W> {
    /// With several inputs, the headers are those of the first.
    fn header(&mut self, key: &'static str, fact: Fact) {
        if self.first_event.is_some() || self.keys.contains(&key) {
            return;
        }
        self.text.extend((!self.keys.is_empty()).then_some(b','));
        self.keys.push(key);
        push_key(&mut self.text, key);
        match fact {
            Fact::Number(number) => json::push_integer(&mut self.text, number),
            Fact::Text(text) => json::push_string(&mut self.text, text),
            Fact::Words(words) => json::push_array(&mut self.text, words, json::push_string),
        }
    }

    fn frame(&mut self, address: u64, symbol: &[u8], library: &[u8]) {
        let out = &mut self.frames;
        out.extend((!out.is_empty()).then_some(b','));
        out.extend_from_slice(b"{\"ip\":\"0x");
        let digits = 0..=address.checked_ilog2().unwrap_or(0) / 4;
        out.extend(digits.rev().map(|digit| b"0123456789abcdef"[(address >> (4 * digit)) as usize % 16]));
        out.push(b'"');
        // perf names the library only along with a symbol.
        for (key, name) in
            [("symbol", symbol), ("dso", library)].into_iter().take_while(|(_, name)| !name.is_empty())
        {
            out.push(b',');
            push_key(out, key);
            json::push_string(out, name);
        }
        out.push(b'}');
    }

    fn drop_frames(&mut self) {
        self.frames.clear();
    }

    fn sample(&mut self, sample: &Sample) -> Result<()> {
        let out = &mut self.text;
        out.extend_from_slice(if self.first_event.is_some() { b",\n{" } else { b"},\"samples\":[\n{" });
        self.mixes_events |= self.first_event.get_or_insert_with(|| sample.event.to_vec()) != sample.event;
        push_number(out, "timestamp", sample.time);
        push_number(out, "pid", sample.pid);
        push_number(out, "tid", sample.tid);
        push_number(out, "cpu", sample.cpu);
        if let Some(comm) = sample.comm {
            push_key(out, "comm");
            json::push_string(out, comm);
            out.push(b',');
        }
        out.extend_from_slice(b"\"callchain\":[");
        out.append(&mut self.frames);
        out.extend_from_slice(b"]}");
        self.out.write_all(out)?;
        out.clear();
        Ok(())
    }
}
