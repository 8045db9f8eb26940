//! Reading a profile: its tables first, then each sample straight from its bytes.

use super::document::Document;
use super::locations::{Locations, Pruning};
use crate::error::{Error, Result};
use crate::import::pprof::protobuf::{Field, Protobuf};
use crate::import::support::{ENTRY, ExpansionLimit};
use crate::io::Input;
use crate::model::{
    Columns, Facts, FrameId, Label, LabelId, LabelValue, Sample, SampleSink, Thread, ThreadId, Weight,
};
use crate::sys::hash::HashMap;
use crate::sys::text;
use crate::wire::pprof as message;

/// `title` is what messages call the format.
pub fn read(mut input: Input, title: &'static str, sink: &mut dyn SampleSink) -> Result<()> {
    let bytes = input.read_whole(title)?;
    let mut expansion = ExpansionLimit::for_size(title, bytes.len());
    let file = Protobuf { bytes: &bytes, title: "the pprof profile" };
    let document = Document::new(&file, &mut expansion)?;
    let header = document.header(&mut expansion)?;
    sink.begin(&header.columns)?;
    sink.run(header.run.clone());
    let pruning = Pruning::new(&header).unwrap_or_else(|| {
        let warning = "the profile's pattern of frames to drop does not compile, so all are kept";
        input.report().note(format!("{}: {warning}", input.name()));
        Pruning::default()
    });
    let mut reader = SampleReader {
        document: &document,
        columns: &header.columns,
        locations: Locations::read(&document, &pruning, sink, &mut expansion)?,
        label_ids: sink.needs().has(Facts::LABELS).then(HashMap::default),
        thread_ids: sink.needs().has(Facts::THREAD_AND_IDS).then(HashMap::default),
        thread: LabelledThread::default(),
        expansion,
        sink,
        stack: Vec::new(),
        weights: Vec::new(),
        labels: Vec::new(),
    };
    document.each_sample(|sample| reader.report(sample))
}

/// A sample's labels `thread`, `pid` and `tid`. The name is an index into the strings.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct LabelledThread {
    name: Option<u64>,
    pid: Option<i64>,
    tid: Option<i64>,
}

struct SampleReader<'a> {
    document: &'a Document<'a>,
    columns: &'a Columns,
    locations: Locations,
    /// The labels so far, by the four integers of their messages. `None` if labels are not needed.
    label_ids: Option<HashMap<[u64; 4], LabelId>>,
    /// `None` if threads are not needed.
    thread_ids: Option<HashMap<LabelledThread, ThreadId>>,
    thread: LabelledThread,
    expansion: ExpansionLimit,
    sink: &'a mut dyn SampleSink,
    stack: Vec<FrameId>,
    weights: Vec<Weight>,
    labels: Vec<LabelId>,
}

impl SampleReader<'_> {
    /// Goes field by field, since a whole decoded `Sample` would take eight times its size.
    fn report(&mut self, sample: &Field) -> Result<()> {
        self.stack.clear();
        self.weights.clear();
        self.labels.clear();
        sample.each_field(|field| match field.number {
            message::Sample::LOCATIONS => {
                field.each_integer(|id| self.locations.push(id, sample, &mut self.stack, &mut self.expansion))
            }
            message::Sample::VALUES => {
                field.each_integer(|value| self.add_value(value.cast_signed(), sample))
            }
            message::Sample::LABELS => self.add_label(field.integers()?, sample),
            _ => Ok(()),
        })?;
        if self.weights.len() < self.columns.count() {
            return Err(self.miscounted(sample));
        }
        self.locations.prune(&mut self.stack);
        self.stack.reverse();
        let thread = self.take_thread(sample)?;
        self.sink.sample(&Sample { thread, labels: &self.labels, ..Sample::new(&self.stack, &self.weights) })
    }

    fn take_thread(&mut self, sample: &Field) -> Result<Option<ThreadId>> {
        let labelled = std::mem::take(&mut self.thread);
        let Some(ids) = self.thread_ids.as_mut().filter(|_| labelled != LabelledThread::default()) else {
            return Ok(None);
        };
        if let Some(&id) = ids.get(&labelled) {
            return Ok(Some(id));
        }
        let name = labelled.name.map(|index| self.document.string(index, sample)).transpose()?;
        self.expansion.spend(2 * ENTRY + name.map_or(0, <[u8]>::len))?;
        let id = self.sink.thread(Thread { name, pid: labelled.pid, tid: labelled.tid });
        Ok(Some(*ids.entry(labelled).or_insert(id)))
    }

    fn add_value(&mut self, value: i64, sample: &Field) -> Result<()> {
        if self.weights.len() == self.columns.count() {
            return Err(self.miscounted(sample));
        }
        self.weights.push(Weight::signed(value));
        Ok(())
    }

    #[cold]
    fn miscounted(&self, sample: &Field) -> Error {
        let wanted = text::count(self.columns.count() as u64, "value");
        sample.corrupt(format!("a sample does not have {wanted}, one for each sample type"))
    }

    fn add_label(&mut self, integers: [u64; 4], sample: &Field) -> Result<()> {
        let [key_index, text_index, number, unit_index] = integers;
        let key = self.document.string(key_index, sample)?;
        let text = self.document.string(text_index, sample)?;
        let unit = self.document.string(unit_index, sample)?;
        match (key, text_index) {
            (b"thread", 1..) => self.thread.name = Some(text_index),
            (b"pid", 0) => self.thread.pid = Some(number.cast_signed()),
            (b"tid", 0) => self.thread.tid = Some(number.cast_signed()),
            _ => {}
        }
        let Some(label_ids) = &mut self.label_ids else { return Ok(()) };
        let known = label_ids.len();
        let id = label_ids.get(&integers).copied().or_else(|| {
            let is_number = text_index == 0 && (number != 0 || unit_index != 0);
            let number = LabelValue::Number { value: number.cast_signed(), unit };
            let value = if is_number { number } else { LabelValue::Text(text) };
            self.sink.label(Label { key, value }).inspect(|&id| _ = label_ids.insert(integers, id))
        });
        self.labels.extend(id);
        let declared = match id {
            Some(_) if label_ids.len() == known => 0,
            Some(_) => 2 * ENTRY + text.len() + unit.len(),
            // The sink reads an unwanted label each time that it is declared.
            None => text.len(),
        };
        // A sample's labels are sorted by their keys, which reads those each time.
        self.expansion.spend(declared + key.len())
    }
}
