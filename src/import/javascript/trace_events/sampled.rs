//! The two kinds of samples that a trace may hold.

use super::event::{Ident, Idents, Time, TraceEvent, TrackId, read_position};
use crate::error::Result;
use crate::import::javascript::split_script_location;
use crate::import::javascript::v8::{CpuProfile, Gaps, ProfilePart};
use crate::import::support::json::{JsonImport, located_frame};
use crate::import::support::{Cycle, ForestSamples, TableRow, TimeOrder};
use crate::model::{Frame, FrameId, Id, LineColumn, Merge, SampleSink, ThreadId, Weight};
use crate::sys::hash::HashMap;
use crate::wire::json::{JsonReader, read_object};

/// The most columns that a trace has: the count and the time of samples, and the time of spans.
pub const MAX_COLUMNS: usize = 3;

/// V8's CPU profiles inside a trace: each whole in one event, or in chunks.
#[derive(Default)]
pub struct Profiles {
    profiles: Vec<ChunkedProfile>,
    /// The place in `profiles` of each process's profile with each id.
    places: HashMap<(Ident, Vec<u8>), usize>,
    has_samples: bool,
}

struct ChunkedProfile {
    /// The sampled thread, from the `Profile` event. If that event is lost, the thread that wrote the first chunk.
    track: TrackId,
    /// In microseconds.
    start: Option<Weight>,
    chunks: Vec<ProfileChunk>,
}

struct ProfileChunk {
    written: Option<Time>,
    part: Box<CpuProfile>,
}

impl Profiles {
    pub fn has_samples(&self) -> bool {
        self.has_samples
    }

    /// Takes a `Profile` event, which starts a profile.
    pub fn start(&mut self, event: &TraceEvent, track: TrackId) {
        let profile = self.by_id(event, track);
        profile.track = track;
        profile.start = event.profile_start.or(event.time.map(|time| Weight::signed(time / 1000)));
    }

    /// Takes a `ProfileChunk` event.
    pub fn add_chunk(&mut self, track: TrackId, event: &mut TraceEvent) {
        if let Some(chunk) = self.chunk_of(event) {
            self.by_id(event, track).chunks.push(chunk);
        }
    }

    /// Takes a `CpuProfile` event.
    pub fn add_whole(&mut self, track: TrackId, event: &mut TraceEvent) {
        let chunks = Vec::from_iter(self.chunk_of(event));
        self.profiles.push(ChunkedProfile { track, start: None, chunks });
    }

    fn chunk_of(&mut self, event: &mut TraceEvent) -> Option<ProfileChunk> {
        let part = event.profile.take()?;
        self.has_samples |= part.has_samples();
        Some(ProfileChunk { written: event.time, part })
    }

    fn by_id(&mut self, event: &TraceEvent, track: TrackId) -> &mut ChunkedProfile {
        let place = *self.places.entry((event.pid, event.id.clone())).or_insert_with(|| {
            self.profiles.push(ChunkedProfile { track, start: None, chunks: Vec::new() });
            self.profiles.len() - 1
        });
        &mut self.profiles[place]
    }

    /// Puts the chunks of each profile together.
    pub fn join(self) -> WholeProfiles {
        let join = |mut profile: ChunkedProfile| {
            profile.chunks.sort_by_key(|chunk| chunk.written);
            let parts = profile.chunks.into_iter().map(|chunk| *chunk.part).collect();
            (profile.track, CpuProfile::from_chunks(profile.start, parts))
        };
        WholeProfiles(self.profiles.into_iter().map(join).filter(|(_, whole)| whole.has_samples()).collect())
    }
}

/// The profiles that have samples, each with the thread that it is of.
pub struct WholeProfiles(Vec<(TrackId, CpuProfile)>);

impl WholeProfiles {
    pub fn have_durations(&self) -> Result<bool> {
        self.0.iter().try_fold(true, |all, (_, profile)| Ok(all && profile.has_durations()?))
    }

    /// Adds the samples, each with its count and, if `with_durations`, its duration.
    ///
    /// V8 writes every running profile into the trace, so several may cover a thread at once. Each instant is then
    /// taken from the one that started first.
    pub fn add_to(
        mut self,
        import: &mut JsonImport,
        threads: &[ThreadId],
        samples: &mut ForestSamples<MAX_COLUMNS>,
        with_durations: bool,
    ) -> Result<()> {
        self.0.sort_by_key(|(_, profile)| profile.start());
        let mut covered_until = vec![None; threads.len()];
        for (track, profile) in &self.0 {
            let covered = &mut covered_until[track.index()];
            let thread = Some(threads[track.index()]);
            let part = ProfilePart { thread, gaps: Gaps::Allow, with_durations, after: *covered };
            let last = profile.add_to(import, samples, part)?;
            // Without its start, a profile's times are on no clock that others share.
            *covered = last.filter(|_| profile.start().is_some()).max(*covered);
        }
        Ok(())
    }
}

/// Samples that refer to the trace's table of `stackFrames`, as those of Hermes do.
#[derive(Default)]
pub struct StackFrames {
    /// The id of each frame's parent, and the frame.
    entries: Vec<(Ident, FrameId)>,
    /// The place in `entries` of each id.
    places: HashMap<Ident, usize>,
    /// By the id of their leaf, and their track. `None` before the first.
    samples: Option<TimeOrder<(Ident, TrackId), 1>>,
}

impl StackFrames {
    pub fn has_samples(&self) -> bool {
        self.samples.is_some()
    }

    /// Reads the value of `stackFrames`.
    pub fn read(
        &mut self,
        json: &mut JsonReader,
        idents: &mut Idents,
        sink: &mut dyn SampleSink,
    ) -> Result<()> {
        json.object()?;
        while let Some(id) = json.key()?.map(|key| idents.of(key)) {
            let mut parent = Ident::Absent;
            let mut name = Vec::new();
            let mut start = LineColumn::default();
            read_object!(json, {
                b"funcLine" => start.line = read_position(json)?,
                b"funcColumn" => start.column = read_position(json)?,
                b"name" => name = json.owned_string()?,
                b"parent" => parent = idents.read(json)?,
            });
            let frame = match split_script_location(&name) {
                Some((function, source)) => {
                    sink.frame(Frame { source: Some(source.in_function_at(start)), ..Frame::named(function) })
                }
                None => located_frame(sink, &name, b"", 0, 0),
            };
            self.places.insert(id, self.entries.len());
            json.text.hold(&mut self.entries, (parent, frame))?;
        }
        Ok(())
    }

    /// Takes an item of `samples`, or a sample event.
    pub fn add_sample(&mut self, event: &TraceEvent, track: TrackId, merge: Merge) -> Result<()> {
        // Neighbours are known only once all kinds of samples have been put together.
        let merge = if merge == Merge::All { Merge::All } else { Merge::Nothing };
        let samples = self.samples.get_or_insert_with(|| TimeOrder::new(merge));
        let time = event.time.map(|time| time.max(0).unsigned_abs());
        samples.add((event.stack_frame, track), time, [event.weight.unwrap_or(Weight::ONE)])
    }

    /// Adds the samples, each with its count and no duration.
    pub fn add_to(
        mut self,
        json: &JsonReader,
        threads: &[ThreadId],
        out: &mut ForestSamples<MAX_COLUMNS>,
    ) -> Result<()> {
        let Some(mut samples) = self.samples.take() else { return Ok(()) };
        let find = |id: Ident, whose: &str| {
            let missing = || json.text.misfit(format_args!("{whose} is not among the \"stackFrames\""));
            self.places.get(&id).copied().ok_or_else(missing)
        };
        let row = |&(parent, frame): &(Ident, FrameId)| {
            let parent = (parent != Ident::Absent).then(|| find(parent, "the \"parent\" of a frame"));
            Ok(TableRow { parent: parent.transpose()?, frame: Some(frame) })
        };
        let rows = self.entries.iter().map(row).collect::<Result<Vec<_>>>()?;
        let nodes = out.forest.add_table(&rows).map_err(|Cycle(index)| {
            json.text
                .misfit(format_args!("a cycle: entry {index} of the \"stackFrames\" is its own ancestor"))
        })?;
        for sample in samples.take()? {
            let (leaf, track) = sample.key;
            let node = nodes[find(leaf, "the \"sf\" of a sample")?];
            let weights = [sample.weights[0], Weight::ZERO, Weight::ZERO];
            out.add(node, Some(threads[track.index()]), sample.time, weights)?;
        }
        Ok(())
    }
}
