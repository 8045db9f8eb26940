//! V8's CPU profiles inside a trace: each whole in one event, or in chunks.

use super::event::{Event, Ident, Time};
use super::threads::Track;
use crate::error::Result;
use crate::import::javascript::v8::{CpuProfile, Gaps};
use crate::import::support::forest::{Forest, NodeSamples};
use crate::import::support::json::JsonImport;
use crate::model::{Id, ThreadId, Weight};
use crate::sys::hash::HashMap;

#[derive(Default)]
pub struct Profiles {
    profiles: Vec<Profile>,
    /// The place in `profiles` of each process's profile with each id.
    places: HashMap<(Ident, Vec<u8>), usize>,
    has_samples: bool,
}

struct Profile {
    /// The sampled thread, from the `Profile` event. If that event is lost, the thread that wrote the first chunk.
    track: Track,
    /// In microseconds.
    start: Option<Weight>,
    chunks: Vec<Chunk>,
}

struct Chunk {
    written: Option<Time>,
    part: Box<CpuProfile>,
}

impl Profiles {
    pub fn has_samples(&self) -> bool {
        self.has_samples
    }

    /// Takes a `Profile` event, which starts a profile.
    pub fn start(&mut self, event: &Event, track: Track) {
        let profile = self.by_id(event, track);
        profile.track = track;
        profile.start = event.profile_start.or(event.time.map(|time| Weight::signed(time / 1000)));
    }

    /// Takes a `ProfileChunk` event.
    pub fn add_chunk(&mut self, event: &mut Event, track: Track) {
        if let Some(chunk) = self.chunk_of(event) {
            self.by_id(event, track).chunks.push(chunk);
        }
    }

    /// Takes a `CpuProfile` event.
    pub fn add_whole(&mut self, event: &mut Event, track: Track) {
        let chunks = Vec::from_iter(self.chunk_of(event));
        self.profiles.push(Profile { track, start: None, chunks });
    }

    fn chunk_of(&mut self, event: &mut Event) -> Option<Chunk> {
        let part = event.profile.take()?;
        self.has_samples |= part.has_samples();
        Some(Chunk { written: event.time, part })
    }

    fn by_id(&mut self, event: &Event, track: Track) -> &mut Profile {
        let place = *self.places.entry((event.pid, event.id.clone())).or_insert_with(|| {
            self.profiles.push(Profile { track, start: None, chunks: Vec::new() });
            self.profiles.len() - 1
        });
        &mut self.profiles[place]
    }

    /// Adds the samples, each with its count and duration. False if some profile gives no durations.
    pub fn add_to(
        self,
        import: &mut JsonImport,
        threads: &[ThreadId],
        forest: &mut Forest,
        samples: &mut NodeSamples<2>,
    ) -> Result<bool> {
        let mut has_durations = true;
        for mut profile in self.profiles {
            profile.chunks.sort_by_key(|chunk| chunk.written);
            let parts = profile.chunks.into_iter().map(|chunk| *chunk.part).collect();
            let whole = CpuProfile::from_chunks(profile.start, parts);
            if whole.has_samples() {
                has_durations &= whole.add_to(
                    import,
                    forest,
                    samples,
                    Some(threads[profile.track.index()]),
                    Gaps::Allow,
                )?;
            }
        }
        Ok(has_durations)
    }
}
