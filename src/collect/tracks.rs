//! Every sample in the order of its thread, for outputs that show threads side by side in time.

use super::outlet::{Moment, Outlet};
use crate::error::Result;
use crate::model::{
    Facts, FrameId, Id, Nanoseconds, Profile, Row, Thread, ThreadId, Weight, negative_weights,
};

/// A profile, and the samples that add up to its chosen column.
pub struct TrackedProfile {
    pub profile: Profile,
    /// In the order first seen.
    pub tracks: Vec<Track>,
}

#[derive(Default)]
pub struct Track {
    /// `None` for the samples that have no thread.
    thread: Option<ThreadId>,
    /// The number of the recording that has its first sample.
    recording: usize,
    /// In time order, or else in that of the input.
    pub samples: Vec<TrackSample>,
}

#[derive(Clone, Copy)]
pub struct TrackSample {
    pub row: Row,
    /// Since the zero of the first recording. Recordings of different threads that overlap on their clock, as Node's
    /// files for its workers do, lie side by side. Otherwise each starts at the last sample of the one before.
    pub time: Option<Nanoseconds>,
    pub weight: Weight,
}

impl TrackedProfile {
    pub fn thread(&self, track: &Track) -> Thread<'_> {
        self.profile.catalog.thread_or_default(track.thread)
    }

    /// Refuses any sample with a negative weight. `subject` is what cannot take one.
    pub fn refuse_negative(&self, subject: &str) -> Result<()> {
        let mut samples = self.tracks.iter().flat_map(|track| &track.samples);
        if samples.any(|sample| sample.weight.is_negative()) {
            Err(negative_weights(subject))
        } else {
            Ok(())
        }
    }
}

impl Track {
    pub fn total(&self) -> Weight {
        self.samples.iter().map(|sample| sample.weight).sum()
    }
}

/// Makes a [`TrackedProfile`].
#[derive(Default)]
pub struct Tracker {
    tracks: Vec<Track>,
    /// The place in `tracks` of the samples without a thread, and then of each thread.
    places: Vec<Option<usize>>,
    recordings: Vec<RecordingSpan>,
    /// Whether some track has samples of several recordings.
    has_joined_track: bool,
    recording_start: Nanoseconds,
    latest: Nanoseconds,
}

#[derive(Clone, Copy)]
struct RecordingSpan {
    /// On its own clock.
    zero: Nanoseconds,
    /// Where it lies when recordings follow each other.
    start: Nanoseconds,
    length: Nanoseconds,
}

impl Tracker {
    /// `profile` is the one that the samples were added to.
    pub fn finish(mut self, profile: Profile) -> TrackedProfile {
        if let Some(first_zero) = self.shared_zero() {
            for track in &mut self.tracks {
                let RecordingSpan { zero, start, .. } = self.recordings[track.recording];
                let times = track.samples.iter_mut().filter_map(|sample| sample.time.as_mut());
                times.for_each(|time| *time = (*time - start).saturating_add(zero - first_zero));
            }
        }
        // Text that was joined or edited may be out of order.
        self.tracks.iter_mut().for_each(|track| track.samples.sort_by_key(|sample| sample.time));
        TrackedProfile { profile, tracks: self.tracks }
    }

    /// The earliest zero, if the recordings ran side by side.
    fn shared_zero(&self) -> Option<Nanoseconds> {
        let mut recordings = self.recordings.clone();
        recordings.sort_by_key(|recording| recording.zero);
        let first_zero = recordings.first().filter(|_| !self.has_joined_track)?.zero;
        let overlap = |end: Nanoseconds, next: &RecordingSpan| {
            (next.zero <= end).then(|| end.max(next.zero.saturating_add(next.length)))
        };
        recordings.iter().try_fold(first_zero, overlap).map(|_| first_zero)
    }

    fn track(&mut self, thread: Option<ThreadId>) -> &mut Track {
        let index = thread.map_or(0, |thread| thread.index() + 1);
        self.places.resize(self.places.len().max(index + 1), None);
        let place = *self.places[index].get_or_insert_with(|| {
            self.tracks.push(Track { thread, recording: self.recordings.len(), samples: Vec::new() });
            self.tracks.len() - 1
        });
        self.has_joined_track |= self.tracks[place].recording != self.recordings.len();
        &mut self.tracks[place]
    }
}

impl Outlet for Tracker {
    const NEEDS: Facts = Facts::all_of(&[Facts::ORDER, Facts::TIME, Facts::THREAD_AND_IDS]);

    fn add(
        &mut self,
        profile: &mut Profile,
        stack: &[FrameId],
        weights: &[Weight],
        moment: Moment,
    ) -> Result<()> {
        let row = profile.stacks.add(stack, 0, weights)?;
        let time = moment.elapsed.map(|elapsed| elapsed.saturating_add(self.recording_start));
        self.latest = self.latest.max(time.unwrap_or(0));
        let weight = weights[profile.columns().chosen];
        self.track(moment.thread).samples.push(TrackSample { row, time, weight });
        Ok(())
    }

    fn end_recording(&mut self, zero: Nanoseconds) {
        let start = self.recording_start;
        self.recordings.push(RecordingSpan { zero, start, length: self.latest - start });
        self.recording_start = self.latest;
    }
}
