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
    /// Whether the frame was stopped at its program counter, rather than being due to return to it.
    was_interrupted: bool,
    steps_without_progress: u32,
}

impl<'a> Cursor<'a> {
    /// `stack` starts at the stack pointer. `None` if that or the program counter is unknown.
    pub fn new(architecture: Architecture, registers: Registers, stack: &'a [u8]) -> Option<Self> {
        let start = registers.get(architecture.stack_pointer())?;
        Some(Self {
            architecture,
            stack: StackCopy { start, bytes: stack, word_size: architecture.word_size() },
            program_counter: registers.get(architecture.program_counter())?,
            registers,
            was_interrupted: true,
            steps_without_progress: 0,
        })
    }

    pub fn program_counter(&self) -> u64 {
        self.program_counter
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
        match self.try_step(rule) {
            Ok(step) => step,
            Err(Unavailable::AboveCopy) if self.is_plausible(rule) => Step::CopyEnded,
            Err(_) => Step::Lost,
        }
    }

    /// Whether an address above the copy can lie in the stack at all. Code without rules may keep any value in
    /// the frame pointer, so a guess from it counts only within `MAX_STACK` of the stack pointer.
    fn is_plausible(&self, rule: &Rule) -> bool {
        const MAX_STACK: u64 = 64 << 20;
        let frame_pointer = self.registers.get(self.architecture.frame_pointer()).unwrap_or(0);
        rule.kind != RuleKind::FramePointer || frame_pointer.wrapping_sub(self.stack.start) < MAX_STACK
    }

    #[inline]
    fn try_step(&mut self, rule: &Rule) -> Result<Step, Unavailable> {
        let architecture = self.architecture;
        let ends_frame_chain = rule.kind == RuleKind::FramePointer
            && self.registers.get(architecture.frame_pointer()) == Some(0);
        if rule.return_address == Recovery::Undefined || ends_frame_chain {
            return Ok(Step::Root);
        }
        let frame_address = match &rule.frame_address {
            FrameAddress::RegisterPlus(register, offset) => {
                self.registers.get(*register).ok_or(Unavailable::Unknown)?.wrapping_add_signed(*offset)
            }
            FrameAddress::Expression(expression) => {
                expression.evaluate(None, &self.registers, &self.stack)?
            }
        };
        let return_address = self.recover(&rule.return_address, frame_address, &self.registers)?;
        let return_address = architecture.without_signature(return_address);
        if return_address == 0 && !rule.is_signal_frame() {
            return Ok(Step::Root);
        }
        let callee_stack_pointer = self.stack_pointer()?;
        self.restore_registers(rule, frame_address);
        self.registers.set(architecture.program_counter(), Some(return_address));
        self.check_progress(callee_stack_pointer)?;
        self.program_counter = return_address;
        self.was_interrupted = rule.is_signal_frame();
        Ok(Step::Caller)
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
        let was_in_copy = callee_stack_pointer.wrapping_sub(self.stack.start) < self.stack.bytes.len() as u64;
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
