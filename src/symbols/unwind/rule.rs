//! How to get from the registers at one instruction to those of the caller.

use gimli::Register;

use super::architecture::{Architecture, SignalReturn};
use super::expression::Expression;

/// How to compute the canonical frame address (CFA): the caller's stack pointer at the call.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum FrameAddress {
    RegisterPlus(Register, i64),
    Expression(Expression),
}

/// Where the caller's value of a register is.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Recovery {
    Undefined,
    /// On the stack, this far from the frame address.
    SavedAt(i64),
    /// On the stack, at the address that the expression gives.
    SavedAtExpression(Expression),
    InRegister(Register),
    FrameAddressPlus(i64),
    Expression(Expression),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum RuleKind {
    /// An ordinary frame, as its compiler described it.
    Call,
    /// The frame that the kernel builds for a signal. Its caller was interrupted, and made no call.
    Signal,
    /// The frame pointer leads to the caller. For code that has no rules, this is a guess.
    FramePointer,
    /// A frame of known size in Go, whose frame pointer is right whenever it has made a call. Where it was
    /// interrupted, it may not have set that yet, and its size is used.
    Go,
    /// A frame of known size that may or may not keep a frame pointer, as Python's trampolines do by version.
    Trampoline,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Rule {
    pub(super) kind: RuleKind,
    pub(super) frame_address: FrameAddress,
    /// Undefined in the outermost frame of a thread.
    pub(super) return_address: Recovery,
    /// A register that is not listed keeps its value.
    pub(super) registers: Vec<(Register, Recovery)>,
}

impl Rule {
    /// For code without rules: the frame pointer points at the caller's, and the return address follows.
    pub fn frame_pointer(architecture: Architecture) -> Self {
        let word = i64::from(architecture.word_size());
        Self {
            kind: RuleKind::FramePointer,
            frame_address: FrameAddress::RegisterPlus(architecture.frame_pointer(), 2 * word),
            return_address: Recovery::SavedAt(-word),
            registers: vec![(architecture.frame_pointer(), Recovery::SavedAt(-2 * word))],
        }
    }

    /// For a frame on x86 that has taken `size` bytes below its return address. If it has saved the frame
    /// pointer, that is the first thing in them.
    pub(super) fn sized(architecture: Architecture, kind: RuleKind, size: u32) -> Self {
        let word = i64::from(architecture.word_size());
        let saved = (size > 0).then_some((architecture.frame_pointer(), Recovery::SavedAt(-2 * word)));
        Self {
            kind,
            frame_address: FrameAddress::RegisterPlus(architecture.stack_pointer(), word + i64::from(size)),
            return_address: Recovery::SavedAt(-word),
            registers: Vec::from_iter(saved),
        }
    }

    /// For the first function of a thread.
    pub(super) fn outermost(architecture: Architecture) -> Self {
        Self { return_address: Recovery::Undefined, ..Self::just_called(architecture) }
    }

    /// For code that has been called and has not touched the stack since.
    pub(super) fn just_called(architecture: Architecture) -> Self {
        let word = i64::from(architecture.word_size());
        let (pushed, return_address) = match architecture.link_register() {
            Some(link) => (0, Recovery::InRegister(link)),
            None => (word, Recovery::SavedAt(-word)),
        };
        let frame_address = FrameAddress::RegisterPlus(architecture.stack_pointer(), pushed);
        Self { kind: RuleKind::Call, frame_address, return_address, registers: Vec::new() }
    }

    pub(super) fn signal_return(architecture: Architecture, layout: &SignalReturn) -> Self {
        let offsets = (0..).step_by(architecture.word_size().into());
        let saved = layout.registers.iter().zip(offsets);
        let mut registers: Vec<_> =
            saved.map(|(&number, at)| (Register(number), Recovery::SavedAt(at))).collect();
        // The program counter is saved last.
        let return_address = registers.pop().map_or(Recovery::Undefined, |(_, recovery)| recovery);
        let frame_address = FrameAddress::RegisterPlus(architecture.stack_pointer(), layout.saved_at);
        Self { kind: RuleKind::Signal, frame_address, return_address, registers }
    }

    pub fn is_signal_frame(&self) -> bool {
        self.kind == RuleKind::Signal
    }

    pub fn is_outermost(&self) -> bool {
        self.return_address == Recovery::Undefined
    }

    /// Whether the frame pointer leads to the caller once the frame has made a call.
    pub fn keeps_frame_pointer(&self, architecture: Architecture) -> bool {
        let two_words = 2 * i64::from(architecture.word_size());
        self.kind == RuleKind::Go
            || self.frame_address == FrameAddress::RegisterPlus(architecture.frame_pointer(), two_words)
    }

    /// How many bytes of registers the frame has saved below its frame pointer, on x86-64.
    pub(super) fn saved_below_frame_pointer(&self) -> u64 {
        let depth = |(_, recovery): &(Register, Recovery)| match recovery {
            Recovery::SavedAt(offset) => u64::try_from((-16i64).saturating_sub(*offset)).ok(),
            _ => None,
        };
        self.registers.iter().filter_map(depth).max().unwrap_or(0)
    }

    /// Whether the return address has yet to be saved, so that following frame pointers skips the caller.
    pub fn returns_through_register(&self) -> bool {
        matches!(self.return_address, Recovery::InRegister(_))
    }
}
