//! Walks up a copied stack, one frame at a time.

use super::architecture::Architecture;
use super::expression::Expression;
use super::rule::{FrameAddress, Recovery, Rule, RuleKind};
use super::state::{Registers, StackCopy, Unavailable};

/// How many frames may take no room on the stack, or lie on another stack than their callers.
const MAX_STEPS_WITHOUT_PROGRESS: u32 = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    /// The cursor is now at the caller.
    Caller,
    /// The frame is the outermost of its thread.
    Root,
    /// The caller lies beyond the copied bytes.
    CopyEnded,
    /// The caller cannot be found for any other reason.
    Lost,
}

/// One frame of a stopped thread, at first the innermost. Every walk ends, whatever the rules and the stack.
pub struct Cursor<'a> {
    architecture: Architecture,
    registers: Registers,
    stack: StackCopy<'a>,
    program_counter: u64,
    /// That of the innermost frame.
    first_frame_pointer: Option<u64>,
    /// Whether the frame was stopped at its program counter, rather than being due to return to it.
    was_interrupted: bool,
    steps_without_progress: u32,
}

impl<'a> Cursor<'a> {
    /// The stack is given in two parts, from the stack pointer up. `None` if that or the program counter is unknown.
    pub fn new(
        architecture: Architecture,
        registers: Registers,
        [bytes, more]: [&'a [u8]; 2],
    ) -> Option<Self> {
        let start = registers.get(architecture.stack_pointer())?;
        Some(Self {
            architecture,
            stack: StackCopy { start, bytes, more, word_size: architecture.word_size() },
            program_counter: registers.get(architecture.program_counter())?,
            first_frame_pointer: registers.get(architecture.frame_pointer()),
            registers,
            was_interrupted: true,
            steps_without_progress: 0,
        })
    }

    pub fn program_counter(&self) -> u64 {
        self.program_counter
    }

    /// The frame's stack pointer, or 0 if that is not known.
    #[inline]
    pub fn stack_address(&self) -> u64 {
        self.stack_pointer().unwrap_or(0)
    }

    /// An address in the instruction that the frame is running. A return address is already past the call,
    /// and may be in another line or function.
    #[inline]
    pub fn instruction(&self) -> u64 {
        self.program_counter.wrapping_sub(u64::from(!self.was_interrupted))
    }

    /// Moves to the caller, given the rule for [`Self::instruction`]. After any other outcome the walk is over.
    #[inline]
    pub fn step(&mut self, rule: &Rule) -> Step {
        if matches!(rule.kind, RuleKind::Go | RuleKind::Trampoline) {
            return self.step_out_of_sized_frame(rule);
        }
        self.apply(rule)
    }

    #[inline]
    fn apply(&mut self, rule: &Rule) -> Step {
        match self.try_step(rule) {
            Ok(step) => step,
            Err(Unavailable::AboveCopy) if self.is_plausible(rule) => Step::CopyEnded,
            Err(_) => Step::Lost,
        }
    }

    fn step_out_of_sized_frame(&mut self, rule: &Rule) -> Step {
        let register = self.architecture.frame_pointer();
        let two_words = 2 * u64::from(self.architecture.word_size());
        match (self.frame_pointer(), self.frame_address(rule)) {
            (Some(_), _) if rule.kind == RuleKind::Go && !self.was_interrupted => {
                self.apply(&Rule::frame_pointer(self.architecture))
            }
            // It does not point into this frame, so it is still the caller's.
            (Some(callers), Ok(frame_address)) if callers.wrapping_add(two_words) != frame_address => {
                let step = self.apply(rule);
                self.registers.set(register, Some(callers));
                step
            }
            _ => self.apply(rule),
        }
    }

    fn frame_pointer(&self) -> Option<u64> {
        self.registers.get(self.architecture.frame_pointer())
    }

    /// Whether the rule needs the frame pointer, which is not known.
    #[inline]
    pub fn lacks_frame_pointer(&self, rule: &Rule) -> bool {
        self.frame_pointer().is_none()
            && rule.kind == RuleKind::Call
            && self.frame_address(rule) == Err(Unavailable::Unknown)
    }

    /// Sets the frame pointer to the first place, `least_size` or more above the stack pointer, that is followed
    /// by the frame's return address. `is_return_address` judges a word, and is told how far past the first it lies.
    pub fn search_frame_pointer(
        &mut self,
        least_size: u64,
        mut is_return_address: impl FnMut(u64, u64) -> bool,
    ) {
        let Ok(stack_pointer) = self.stack_pointer() else { return };
        // At a call, the stack is aligned.
        let size = if self.was_interrupted { least_size } else { least_size.saturating_add(15) & !15 };
        let first = stack_pointer.saturating_add(size);
        let words =
            (first..u64::MAX - 8).step_by(8).map_while(|at| Some((at, self.stack.word_at(at + 8).ok()?)));
        let found = words.into_iter().find(|&(at, word)| is_return_address(word, at - first));
        self.registers.set(self.architecture.frame_pointer(), found.map(|(at, _)| at));
    }

    /// How many links of the chain of frame pointers lead from the innermost frame to this one.
    pub fn depth_in_frame_chain(&self, max_depth: usize) -> Option<usize> {
        let chain = std::iter::successors(self.first_frame_pointer, |&link| self.stack.word_at(link).ok());
        chain.take(max_depth).position(|link| Some(link) == self.frame_pointer())
    }

    /// Whether an address above the copy can lie in the stack at all. Code without rules may keep any value in
    /// the frame pointer, so a guess from it counts only within `MAX_STACK` of the stack pointer.
    fn is_plausible(&self, rule: &Rule) -> bool {
        const MAX_STACK: u64 = 64 << 20;
        let frame_pointer = self.frame_pointer().unwrap_or(0);
        rule.kind != RuleKind::FramePointer || frame_pointer.wrapping_sub(self.stack.start) < MAX_STACK
    }

    #[inline]
    fn try_step(&mut self, rule: &Rule) -> Result<Step, Unavailable> {
        let architecture = self.architecture;
        if rule.is_outermost() {
            return Ok(Step::Root);
        }
        let frame_address = self.frame_address(rule)?;
        let return_address = self.recover(&rule.return_address, frame_address, &self.registers)?;
        let return_address = architecture.without_signature(return_address);
        if return_address == 0 && !rule.is_signal_frame() {
            // Where the rule is a guess, any zero on the stack could pass for the end.
            return Ok(if rule.kind == RuleKind::Call { Step::Root } else { Step::Lost });
        }
        let callee_stack_pointer = self.stack_pointer()?;
        self.restore_registers(rule, frame_address);
        self.registers.set(architecture.program_counter(), Some(return_address));
        self.check_progress(callee_stack_pointer)?;
        self.program_counter = return_address;
        self.was_interrupted = rule.is_signal_frame();
        Ok(Step::Caller)
    }

    #[inline]
    fn frame_address(&self, rule: &Rule) -> Result<u64, Unavailable> {
        match &rule.frame_address {
            FrameAddress::RegisterPlus(register, offset) => {
                Ok(self.registers.get(*register).ok_or(Unavailable::Unknown)?.wrapping_add_signed(*offset))
            }
            FrameAddress::Expression(expression) => expression.evaluate(None, &self.registers, &self.stack),
        }
    }

    /// Replaces the registers with the caller's.
    #[inline]
    fn restore_registers(&mut self, rule: &Rule, frame_address: u64) {
        // Most rules only load from the stack. The others must see the registers as they were.
        let only_loads = rule.registers.iter().all(|(_, recovery)| matches!(recovery, Recovery::SavedAt(_)));
        let callee = (!only_loads).then(|| Box::new(self.registers.clone()));
        self.registers.set(self.architecture.stack_pointer(), Some(frame_address));
        if let Some(link) = self.architecture.link_register() {
            // The call overwrote the link register. Only a rule that has it saved can bring it back.
            self.registers.set(link, None);
        }
        for (register, recovery) in &rule.registers {
            match self.recover(recovery, frame_address, callee.as_deref().unwrap_or(&self.registers)) {
                // An epilogue has already popped the register, which compilers' rules do not record.
                Err(Unavailable::BelowCopy) => {}
                value => self.registers.set(*register, value.ok()),
            }
        }
    }

    #[inline]
    fn recover(
        &self,
        recovery: &Recovery,
        frame_address: u64,
        callee: &Registers,
    ) -> Result<u64, Unavailable> {
        let evaluate =
            |expression: &Expression| expression.evaluate(Some(frame_address), callee, &self.stack);
        match recovery {
            Recovery::SavedAt(offset) => self.stack.word_at(frame_address.wrapping_add_signed(*offset)),
            Recovery::SavedAtExpression(expression) => self.stack.word_at(evaluate(expression)?),
            Recovery::InRegister(register) => callee.get(*register).ok_or(Unavailable::Unknown),
            Recovery::FrameAddressPlus(offset) => Ok(frame_address.wrapping_add_signed(*offset)),
            Recovery::Expression(expression) => evaluate(expression),
            Recovery::Undefined => Err(Unavailable::Unknown),
        }
    }

    /// Only a signal frame loads the stack pointer, so if it is unknown, that frame was not all copied.
    #[inline]
    fn stack_pointer(&self) -> Result<u64, Unavailable> {
        self.registers.get(self.architecture.stack_pointer()).ok_or(Unavailable::AboveCopy)
    }

    /// A caller lies further up the copied stack, with a few exceptions that must not repeat for ever.
    #[inline]
    fn check_progress(&mut self, callee_stack_pointer: u64) -> Result<(), Unavailable> {
        let was_in_copy = self.stack.holds(callee_stack_pointer);
        if self.stack_pointer()? <= callee_stack_pointer || !was_in_copy {
            self.steps_without_progress += 1;
        }
        if self.steps_without_progress > MAX_STEPS_WITHOUT_PROGRESS {
            Err(Unavailable::Unknown)
        } else {
            Ok(())
        }
    }
}
