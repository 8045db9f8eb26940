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
    pub fn instruction(&self) -> u64 {
        self.program_counter - u64::from(!self.was_interrupted)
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

    /// Code without rules may keep anything in the frame pointer. No stack is as large as this distance.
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
        let return_address =
            architecture.without_signature(self.recover(&rule.return_address, frame_address)?);
        if return_address == 0 && !rule.is_signal_frame() {
            return Ok(Step::Root);
        }
        let mut caller = self.registers.clone();
        caller.set(architecture.stack_pointer(), Some(frame_address));
        if let Some(link) = architecture.link_register() {
            // The call overwrote it. Only a rule that has it saved can bring it back.
            caller.set(link, None);
        }
        for (register, recovery) in &rule.registers {
            match self.recover(recovery, frame_address) {
                // An epilogue has popped it already; compilers do not bother to say so.
                Err(Unavailable::BelowCopy) => {}
                value => caller.set(*register, value.ok()),
            }
        }
        caller.set(architecture.program_counter(), Some(return_address));
        self.check_progress(&caller)?;
        self.registers = caller;
        self.program_counter = return_address;
        self.was_interrupted = rule.is_signal_frame();
        Ok(Step::Caller)
    }

    #[inline]
    fn recover(&self, recovery: &Recovery, frame_address: u64) -> Result<u64, Unavailable> {
        let evaluate =
            |expression: &Expression| expression.evaluate(Some(frame_address), &self.registers, &self.stack);
        match recovery {
            Recovery::SavedAt(offset) => self.stack.word_at(frame_address.wrapping_add_signed(*offset)),
            Recovery::SavedAtExpression(expression) => self.stack.word_at(evaluate(expression)?),
            Recovery::InRegister(register) => self.registers.get(*register).ok_or(Unavailable::Unknown),
            Recovery::FrameAddressPlus(offset) => Ok(frame_address.wrapping_add_signed(*offset)),
            Recovery::Expression(expression) => evaluate(expression),
            Recovery::Undefined => Err(Unavailable::Unknown),
        }
    }

    /// A caller lies further up the copied stack, with a few exceptions that must not repeat for ever.
    #[inline]
    fn check_progress(&mut self, caller: &Registers) -> Result<(), Unavailable> {
        let stack_pointer = self.architecture.stack_pointer();
        let from = self.registers.get(stack_pointer).ok_or(Unavailable::Unknown)?;
        let to = caller.get(stack_pointer).ok_or(Unavailable::AboveCopy)?;
        if to <= from || self.stack.word_at(from).is_err() {
            self.steps_without_progress += 1;
        }
        if self.steps_without_progress > MAX_STEPS_WITHOUT_PROGRESS {
            Err(Unavailable::Unknown)
        } else {
            Ok(())
        }
    }
}
