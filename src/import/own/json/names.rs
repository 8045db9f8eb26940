//! The names of frames, each declared once.

use crate::import::support::json::verbatim_frame;
use crate::model::{FrameId, Id, Interner, NameId, SampleSink};
use crate::wire::json;

#[derive(Default)]
pub struct Names {
    texts: Interner<u8, NameId>,
    /// By name.
    frames: Vec<FrameId>,
}

impl Names {
    #[inline]
    pub fn add(&mut self, sink: &mut dyn SampleSink, name: &[u8]) -> NameId {
        let id = self.texts.intern(name);
        if id.index() == self.frames.len() {
            self.frames.push(verbatim_frame(sink, &json::restore_name(name)));
        }
        id
    }

    pub fn text(&self, name: NameId) -> &[u8] {
        self.texts.get(name)
    }

    #[inline]
    pub fn frame(&self, name: NameId) -> FrameId {
        self.frames[name.index()]
    }
}
