//! Finds the entry for an address in `.eh_frame` or `.debug_frame`, and reads a rule from it.

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, FrameDescriptionEntry, ParsedEhFrameHdr, RegisterRule, UnwindContext,
    UnwindExpression, UnwindSection,
};

use super::expression::Expression;
use super::rule::{FrameAddress, Recovery, Rule, RuleKind};
use super::state::Registers;
use crate::symbols::bytes::Reader;

/// Where the entry for the function at `address` lies in the section.
struct Indexed {
    address: u64,
    offset: usize,
}

enum Index {
    /// The linker's sorted table, in `.eh_frame_hdr`.
    Linked(ParsedEhFrameHdr<Reader>),
    /// By address.
    Built(Vec<Indexed>),
}

pub struct FrameEntries<S> {
    section: S,
    bases: BaseAddresses,
    index: Index,
    /// The first thing that was found wrong.
    pub damage: Option<gimli::Error>,
}

impl<S: UnwindSection<Reader>> FrameEntries<S> {
    /// Without a `header` that has a table, this reads every entry to make one.
    pub fn new(section: S, bases: BaseAddresses, header: Option<ParsedEhFrameHdr<Reader>>) -> Self {
        if let Some(header) = header.filter(|header| header.table().is_some()) {
            return Self { section, bases, index: Index::Linked(header), damage: None };
        }
        let mut index = Vec::new();
        let damage = list_entries(&section, &bases, &mut index).err();
        index.sort_by_key(|entry| entry.address);
        Self { section, bases, index: Index::Built(index), damage }
    }

    pub fn rule(&mut self, address: u64, context: &mut UnwindContext<usize>) -> Option<Rule> {
        self.try_rule(address, context).unwrap_or_else(|error| {
            self.damage.get_or_insert(error);
            None
        })
    }

    /// The address of the function that holds `address`.
    pub fn function_start(&self, address: u64) -> Option<u64> {
        Some(self.entry(address).ok()??.initial_address())
    }

    fn entry(&self, address: u64) -> gimli::Result<Option<FrameDescriptionEntry<Reader>>> {
        let offset = match &self.index {
            Index::Linked(header) => {
                let Some(table) = header.table() else { return Ok(None) };
                let entry_address = table.lookup(address, &self.bases)?.direct()?;
                entry_address.wrapping_sub(self.bases.eh_frame.section.unwrap_or(0)) as usize
            }
            Index::Built(index) => {
                match index[..index.partition_point(|entry| entry.address <= address)].last() {
                    Some(entry) => entry.offset,
                    None => return Ok(None),
                }
            }
        };
        let entry = self.section.fde_from_offset(&self.bases, offset.into(), S::cie_from_offset)?;
        Ok(entry.contains(address).then_some(entry))
    }

    fn try_rule(&self, address: u64, context: &mut UnwindContext<usize>) -> gimli::Result<Option<Rule>> {
        let Some(entry) = self.entry(address)? else { return Ok(None) };
        let row = entry.unwind_info_for_address(&self.section, &self.bases, context, address)?;
        let frame_address = match row.cfa() {
            CfaRule::RegisterAndOffset { register, offset } => FrameAddress::RegisterPlus(*register, *offset),
            CfaRule::Expression(code) => FrameAddress::Expression(self.expression(code)?),
        };
        let return_register = entry.cie().return_address_register();
        let mut return_address = Recovery::InRegister(return_register);
        let mut registers = Vec::new();
        for (register, rule) in row.registers() {
            let recovery = self.recovery(*register, rule)?;
            if *register == return_register {
                return_address = recovery;
            } else if Registers::tracks(*register) {
                registers.push((*register, recovery));
            }
        }
        let kind = if entry.is_signal_trampoline() { RuleKind::Signal } else { RuleKind::Call };
        Ok(Some(Rule { kind, frame_address, return_address, registers }))
    }

    fn recovery(&self, register: gimli::Register, rule: &RegisterRule<usize>) -> gimli::Result<Recovery> {
        Ok(match rule {
            RegisterRule::SameValue => Recovery::InRegister(register),
            RegisterRule::Offset(offset) => Recovery::SavedAt(*offset),
            RegisterRule::ValOffset(offset) => Recovery::FrameAddressPlus(*offset),
            RegisterRule::Register(other) => Recovery::InRegister(*other),
            RegisterRule::Expression(code) => Recovery::SavedAtExpression(self.expression(code)?),
            RegisterRule::ValExpression(code) => Recovery::Expression(self.expression(code)?),
            _ => Recovery::Undefined,
        })
    }

    fn expression(&self, code: &UnwindExpression<usize>) -> gimli::Result<Expression> {
        Expression::new(&code.get(&self.section)?.0).ok_or(gimli::Error::TooManyIterations)
    }
}

/// Adds the entries that come before any damage.
fn list_entries<S: UnwindSection<Reader>>(
    section: &S,
    bases: &BaseAddresses,
    index: &mut Vec<Indexed>,
) -> gimli::Result<()> {
    let mut entries = section.entries(bases);
    while let Some(entry) = entries.next()? {
        if let CieOrFde::Fde(partial) = entry {
            let entry = partial.parse(S::cie_from_offset)?;
            if entry.len() > 0 {
                index.push(Indexed { address: entry.initial_address(), offset: entry.offset() });
            }
        }
    }
    Ok(())
}
