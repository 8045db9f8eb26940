//! Puts a sample's stack together from whatever it has: one address, a call chain, or a copy to unwind.

use super::chain::{UserPart, place_chain, split_at_user_part};
use super::quality::Quality;
use super::unwinder::{Cut, Unwinder};
use crate::import::perf::data::batch::{AddressRole, PlaceId};
use crate::import::perf::data::file::record::Mode;
use crate::import::perf::data::file::sample::{RawSample, UserRegisters};
use crate::import::perf::data::machine::{AddressSpace, Machine, Places};
use crate::symbols::unwind::{Callee, Step};

pub struct StackBuilder {
    pub machine: Machine,
    pub quality: Quality,
    /// `None` on a processor whose stacks cannot be unwound.
    unwinder: Option<Unwinder>,
    /// The stack that was built last, leaf first.
    pub stack: Vec<PlaceId>,
    /// Where it ends, if it is deeper than its copy.
    pub cut: Option<Cut>,
}

impl StackBuilder {
    pub fn new(machine: Machine, unwinder: Option<Unwinder>) -> Self {
        Self { machine, quality: Quality::default(), unwinder, stack: Vec::new(), cut: None }
    }

    /// Builds the stack of a sample. A sample without a call chain gets its own address as its one frame,
    /// looked up in `lone_mode`; with `None` it gets no frame. Returns the cookie of the sample's user frames if
    /// they come in a later record.
    #[inline]
    pub fn build(
        &mut self,
        space: &AddressSpace,
        sample: &RawSample,
        lone_mode: Option<Mode>,
    ) -> Option<u64> {
        self.stack.clear();
        self.cut = None;
        let Some(chain) = sample.chain else {
            self.stack
                .extend(lone_mode.map(|mode| self.machine.place(space, mode, sample.ip, AddressRole::Alone)));
            return None;
        };
        if let Some((copy, (ending, cut))) = sample.stack.zip(self.unwind(space, sample, &[])) {
            // Where the kernel copied less than it had room for, more room would not help.
            let is_cut = ending == Step::CopyEnded && copy.capacity > 0 && copy.bytes.len() == copy.capacity;
            self.quality.count_unwound(is_cut.then_some(copy.capacity));
            self.cut = is_cut.then_some(cut);
            return None;
        }
        match place_chain(&mut self.machine, space, chain, &mut self.stack) {
            UserPart::From(start) => self.finish_user_frames(space, start, sample.registers),
            UserPart::Deferred { cookie } => return Some(cookie),
            UserPart::Garbled => self.quality.count_chain(false),
            UserPart::Absent => {}
        }
        None
    }

    /// Builds a stack once more, with `more` bytes after its copy, and says how that ended.
    pub fn unwind_again(&mut self, space: &AddressSpace, sample: &RawSample, more: &[u8]) -> Option<Step> {
        self.stack.clear();
        self.unwind(space, sample, more).map(|(ending, _)| ending)
    }

    /// `None` for a sample that has no copy of its stack.
    #[inline]
    fn unwind(&mut self, space: &AddressSpace, sample: &RawSample, more: &[u8]) -> Option<(Step, Cut)> {
        let (copy, registers, unwinder) = (sample.stack?, sample.registers?, self.unwinder.as_mut()?);
        let (kernel_chain, user_chain) = split_at_user_part(sample.chain?);
        place_chain(&mut self.machine, space, kernel_chain, &mut self.stack);
        let mut walk = unwinder.walk(&mut self.machine, space, &mut self.stack);
        Some((walk.unwind(registers, [copy.bytes, more], user_chain), walk.cut()))
    }

    /// Builds the stack of a deferred chain, which has only user frames.
    pub fn build_deferred(&mut self, space: &AddressSpace, chain: &[u8]) {
        self.stack.clear();
        place_chain(&mut self.machine, space, chain, &mut self.stack);
        self.finish_user_frames(space, 0, None);
    }

    /// Completes and judges the frames from `start` on, which the kernel found by following frame pointers.
    #[inline]
    fn finish_user_frames(&mut self, space: &AddressSpace, start: usize, registers: Option<UserRegisters>) {
        let Some(&leaf) = self.stack.get(start) else { return };
        if let (Some(registers), Some(unwinder)) = (registers, &mut self.unwinder)
            && let Some(caller) = unwinder.skipped_caller(&mut self.machine, space, registers, leaf)
        {
            self.stack.insert(start + 1, caller);
        }
        let caller = self.stack.get(start + 1);
        self.quality.count_chain(caller.is_some_and(|&caller| self.machine.places.get(caller).is_code));
    }

    /// The offset of the function that a place lies in, as its unwinding rules have it.
    pub fn function_start(&mut self, place: PlaceId) -> Option<u64> {
        let place = self.machine.places.get(place);
        let offset = place.offset.wrapping_sub(u64::from(place.role == AddressRole::ReturnAddress));
        self.unwinder.as_mut()?.tables(&self.machine, place.library?)?.function_start(offset)
    }

    /// What the unwound frame at `caller` calls, as far as its code tells.
    pub fn callee(&mut self, caller: PlaceId) -> Option<Callee> {
        let caller = self.machine.places.get(caller);
        self.unwinder.as_mut()?.tables(&self.machine, caller.library?)?.callee_before(caller.offset + 1)
    }

    /// Numbers places from 0 again.
    pub fn forget_places(&mut self) {
        self.machine.places = Places::new();
        if let Some(unwinder) = &mut self.unwinder {
            unwinder.forget_places();
        }
    }

    pub fn warnings(&self, kept_samples: u64) -> Vec<String> {
        let damage = self.unwinder.iter().flat_map(|unwinder| unwinder.warnings(&self.machine));
        damage.chain(self.quality.warnings(kept_samples)).collect()
    }
}
