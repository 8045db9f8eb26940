//! Samples one by one, with the times and ids that folding drops. Only perf's formats have them.

use crate::error::Result;

/// The value of a header.
pub enum Fact<'a> {
    Number(u64),
    Text(&'a [u8]),
    Words(Vec<&'a [u8]>),
}

/// What the input tells of a sample, besides its stack.
pub struct Sample<'a> {
    pub event: &'a [u8],
    /// In nanoseconds.
    pub time: Option<u64>,
    pub comm: Option<&'a [u8]>,
    pub pid: Option<i64>,
    pub tid: Option<i64>,
    pub cpu: Option<u64>,
}

pub trait SampleSink: Send {
    /// A fact about the recording, under its name in `perf data convert --to-json`.
    fn header(&mut self, key: &'static str, fact: Fact);

    /// A frame of the coming sample, leaf first. What is not known is empty.
    fn frame(&mut self, address: u64, symbol: &[u8], library: &[u8]);

    /// Completes a sample.
    fn sample(&mut self, sample: &Sample) -> Result<()>;
}

pub struct Bridge<'a>(pub &'a mut dyn crate::model::SampleSink, pub Vec<crate::model::FrameId>);

impl SampleSink for Bridge<'_> {
    fn header(&mut self, key: &'static str, fact: Fact) {
        use crate::model::Header;
        self.0.header(
            key,
            match fact {
                Fact::Number(number) => Header::Number(number),
                Fact::Text(text) => Header::Text(text),
                Fact::Words(words) => Header::Words(words),
            },
        );
    }

    fn frame(&mut self, address: u64, function: &[u8], module: &[u8]) {
        let module = if module == crate::folded::UNKNOWN { b"" } else { module };
        self.1.push(self.0.frame(crate::model::Frame {
            function,
            module,
            address: Some(address),
            ..Default::default()
        }));
    }

    fn sample(&mut self, sample: &Sample) -> Result<()> {
        self.1.reverse();
        let thread =
            Some(self.0.thread(crate::model::Thread { name: sample.comm, pid: sample.pid, tid: sample.tid }));
        let event = Some(self.0.event(sample.event));
        let plain = crate::model::Sample::new(&self.1, &[crate::model::Weight::ONE]);
        self.0.sample(&crate::model::Sample {
            time: sample.time,
            thread,
            event,
            cpu: sample.cpu.map(|cpu| cpu as u32),
            ..plain
        })?;
        self.1.clear();
        Ok(())
    }
}
