//! Reading the facts out of folded text's names, once the file has shown how it spells them.
//!
//! Samples pass straight through until one has a name that different spellings would read differently. From there
//! on, samples are held back and added up, so that all their names can vote on the spelling.

use crate::error::Result;
use crate::folded::{Spelling, thread_of_stack};
use crate::import::support::ThreadCache;
use crate::model::{Facts, Frame, FrameId, Id, Interner, Merge, Sample, SampleSink, Stacks, Weight};

/// The most stacks held back for a sink that takes samples in order, since that sink expects bounded memory.
const MOST_HELD_IN_ORDER: usize = 1000;

pub struct FactReader {
    /// The ids of these names are this reader's own and not the sink's. The stacks in `held` use them too.
    names: Interner<u8, FrameId>,
    /// What is known about each of `names`.
    frames: Vec<NameState>,
    /// `None` until the vote.
    spelling: Option<Spelling>,
    held: Stacks,
    /// The vote is taken when `held` has this many stacks.
    most_held: usize,
    /// `None` if the sink needs no threads.
    threads: Option<ThreadCache>,
    stack: Vec<FrameId>,
}

#[derive(Clone, Copy)]
enum NameState {
    /// The name's facts depend on the spelling.
    Doubtful,
    /// Every spelling reads the name alike.
    Plain,
    /// The sink has the frame, under this id.
    Declared(FrameId),
}

impl FactReader {
    /// A `live` input is not waited for: its first doubtful sample decides.
    pub fn new(sink: &dyn SampleSink, width: usize, live: bool) -> Self {
        let most_held = match sink.merge() {
            Merge::All => usize::MAX,
            _ if live => 1,
            _ => MOST_HELD_IN_ORDER,
        };
        Self {
            names: Interner::default(),
            frames: Vec::new(),
            spelling: None,
            held: Stacks::new(width, sink.merge()),
            most_held,
            threads: sink.needs().has(Facts::THREAD_AND_IDS).then(ThreadCache::default),
            stack: Vec::new(),
        }
    }

    /// The id by which [`FactReader::sample`] knows a name.
    pub fn name(&mut self, name: &[u8]) -> FrameId {
        let id = self.names.intern(name);
        if id.index() == self.frames.len() {
            self.frames.push(if Spelling::matters_to(name) { NameState::Doubtful } else { NameState::Plain });
        }
        id
    }

    #[inline]
    pub fn sample(&mut self, stack: &[FrameId], weights: &[Weight], sink: &mut dyn SampleSink) -> Result<()> {
        let is_doubtful = |name: &FrameId| matches!(self.frames[name.index()], NameState::Doubtful);
        if self.spelling.is_some() || self.held.len() == 0 && !stack.iter().any(is_doubtful) {
            return self.pass_on(stack, weights, sink);
        }
        self.held.add(stack, 0, weights)?;
        if self.held.len() >= self.most_held { self.release(sink) } else { Ok(()) }
    }

    /// Takes the vote, and passes on what is held. It must be called at the end of the input.
    pub fn release(&mut self, sink: &mut dyn SampleSink) -> Result<()> {
        if self.held.len() == 0 {
            return Ok(());
        }
        let held = std::mem::replace(&mut self.held, Stacks::new(1, Merge::All));
        // `names` may run ahead of the samples, by as much as happens to be in a block.
        let mut has_vote: Vec<bool> =
            self.frames.iter().map(|known| matches!(known, NameState::Declared(_))).collect();
        held.iter().flat_map(|(stack, _)| stack).for_each(|name| has_vote[name.index()] = true);
        let voters = self.names.iter().zip(has_vote).filter_map(|(name, has_vote)| has_vote.then_some(name));
        self.spelling = Some(Spelling::of(voters));
        held.iter().try_for_each(|(stack, weights)| self.pass_on(stack, weights, sink))
    }

    fn pass_on(&mut self, stack: &[FrameId], weights: &[Weight], sink: &mut dyn SampleSink) -> Result<()> {
        let spelling = self.spelling.unwrap_or(Spelling::FunctionFirst);
        let Self { names, frames, stack: declared_stack, .. } = self;
        let declared = |&name: &FrameId| {
            if let NameState::Declared(frame) = frames[name.index()] {
                return frame;
            }
            let text = names.get(name);
            let is_id = sink.needs().has(Facts::ID_FRAMES) && spelling.is_id(text);
            let frame = sink.frame(Frame { is_id, ..spelling.parse_frame(text) });
            frames[name.index()] = NameState::Declared(frame);
            frame
        };
        declared_stack.clear();
        declared_stack.extend(stack.iter().map(declared));
        let thread = self.threads.as_mut().and_then(|threads| {
            let thread = thread_of_stack(stack.iter().map(|&name| names.get(name)))?;
            Some(threads.id(thread, |_| sink.thread(thread)))
        });
        sink.sample(&Sample { thread, ..Sample::new(declared_stack, weights) })
    }
}
