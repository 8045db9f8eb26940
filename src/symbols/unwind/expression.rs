//! DWARF expressions, which rules use for signal frames, linkage stubs and frames that realign the stack.

use gimli::{EndianSlice, EvaluationResult, LittleEndian, Location, Piece, Value};

use super::state::{Registers, StackCopy, Unavailable};

/// An expression can loop. Those that compilers write take about ten steps.
const MAX_STEPS: u32 = 100;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Expression(Box<[u8]>);

impl Expression {
    /// `None` if the code is longer than could be run.
    pub fn new(code: &[u8]) -> Option<Self> {
        (code.len() <= 10 * MAX_STEPS as usize).then(|| Self(code.into()))
    }

    /// Runs the expression, with `initial` on its stack if there is one.
    pub fn evaluate(
        &self,
        initial: Option<u64>,
        registers: &Registers,
        stack: &StackCopy,
    ) -> Result<u64, Unavailable> {
        let encoding =
            gimli::Encoding { address_size: stack.word_size, format: gimli::Format::Dwarf32, version: 4 };
        let mut evaluation = gimli::Evaluation::new(EndianSlice::new(&self.0, LittleEndian), encoding);
        evaluation.set_max_iterations(MAX_STEPS);
        if let Some(value) = initial {
            evaluation.set_initial_value(value);
        }
        let mut progress = evaluation.evaluate();
        loop {
            progress = match progress {
                Ok(EvaluationResult::Complete) => break,
                Ok(EvaluationResult::RequiresRegister { register, .. }) => {
                    let value = registers.get(register).ok_or(Unavailable::Unknown)?;
                    evaluation.resume_with_register(Value::Generic(value))
                }
                Ok(EvaluationResult::RequiresMemory { address, size: size @ 1..=8, .. }) => {
                    let value = stack.word_at(address)? & u64::MAX >> (64 - 8 * size);
                    evaluation.resume_with_memory(Value::Generic(value))
                }
                _ => return Err(Unavailable::Unknown),
            };
        }
        match evaluation.as_result() {
            [Piece { location: Location::Address { address }, .. }] => Ok(*address),
            _ => Err(Unavailable::Unknown),
        }
    }
}
