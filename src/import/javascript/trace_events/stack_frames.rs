//! Samples that refer to the trace's table of `stackFrames`, as those of Hermes do.

use super::event::{Event, Ident, Idents};
use super::threads::Track;
use crate::error::Result;
use crate::import::support::forest::{Cycle, Forest, NodeOnThread, NodeSamples, TableRow};
use crate::import::support::json::{located_frame, split_script_location};
use crate::import::support::time_order::TimeOrder;
use crate::model::{Frame, FrameId, Id, Merge, SampleSink, ThreadId, Weight};
use crate::sys::hash::HashMap;
use crate::wire::json::Reader;

pub struct StackFrames {
    entries: Vec<Entry>,
    /// The place in `entries` of each id.
    places: HashMap<Ident, usize>,
    samples: TimeOrder<SampleKey, 1>,
    has_samples: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct SampleKey {
    /// The id of the sample's leaf in `stackFrames`.
    leaf: Ident,
    track: Track,
}

struct Entry {
    parent: Ident,
    frame: FrameId,
}

impl StackFrames {
    pub fn new(merge: Merge) -> Self {
        // Neighbours are known only once all kinds of samples have been put together.
        let merge = if merge == Merge::All { Merge::All } else { Merge::Nothing };
        Self {
            entries: Vec::new(),
            places: HashMap::default(),
            samples: TimeOrder::new(merge),
            has_samples: false,
        }
    }

    pub fn has_samples(&self) -> bool {
        self.has_samples
    }

    /// Reads the value of `stackFrames`.
    pub fn read(&mut self, json: &mut Reader, idents: &mut Idents, sink: &mut dyn SampleSink) -> Result<()> {
        json.object()?;
        while let Some(id) = json.key()?.map(|key| idents.of(key)) {
            let mut parent = Ident::Absent;
            let mut name = Vec::new();
            json.object()?;
            while let Some(key) = json.key()? {
                match key {
                    b"name" => name = json.string_or_null()?.to_vec(),
                    b"parent" => parent = idents.read(json)?,
                    _ => json.skip()?,
                }
            }
            let frame = match split_script_location(&name) {
                Some((function, source)) => {
                    sink.frame(Frame { source: Some(source), ..Frame::named(function) })
                }
                None => located_frame(sink, &name, b"", None),
            };
            self.places.insert(id, self.entries.len());
            json.text.hold(&mut self.entries, Entry { parent, frame })?;
        }
        Ok(())
    }

    /// Takes an item of `samples`, or a sample event.
    pub fn add_sample(&mut self, event: &Event, track: Track) -> Result<()> {
        self.has_samples = true;
        let time = event.time.map(|time| time.max(0).unsigned_abs());
        let key = SampleKey { leaf: event.stack_frame, track };
        self.samples.add(key, time, [event.weight.unwrap_or(Weight::ONE)])
    }

    /// Adds the samples, each with its count and no duration.
    pub fn add_to(
        mut self,
        json: &Reader,
        threads: &[ThreadId],
        forest: &mut Forest,
        out: &mut NodeSamples<2>,
    ) -> Result<()> {
        let find = |id: Ident, whose: &str| {
            let missing = || json.text.misfit(format_args!("{whose} is not among the \"stackFrames\""));
            self.places.get(&id).copied().ok_or_else(missing)
        };
        let row = |entry: &Entry| {
            let parent =
                (entry.parent != Ident::Absent).then(|| find(entry.parent, "the \"parent\" of a frame"));
            Ok(TableRow { parent: parent.transpose()?, frame: Some(entry.frame) })
        };
        let rows = self.entries.iter().map(row).collect::<Result<Vec<_>>>()?;
        let nodes = forest.add_table(&rows).map_err(|Cycle(index)| {
            json.text
                .misfit(format_args!("a cycle: entry {index} of the \"stackFrames\" is its own ancestor"))
        })?;
        for sample in self.samples.take()? {
            let SampleKey { leaf, track } = sample.key;
            let key = NodeOnThread {
                node: nodes[find(leaf, "the \"sf\" of a sample")?],
                thread: Some(threads[track.index()]),
            };
            out.add(key, sample.time, [sample.weights[0], Weight::ZERO])?;
        }
        Ok(())
    }
}
