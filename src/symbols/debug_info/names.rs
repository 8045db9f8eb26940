//! Qualified names for inlined functions that have no mangled name.
//!
//! Compilers omit that name for what is private to a file: static functions, lambdas, and templates that are
//! instantiated with them. The name is then put together from the scopes around the declaration.

use std::sync::Arc;

use gimli::{AttributeValue, UnitOffset};

use super::units::{Unit, Units};
use crate::symbols::bytes::Reader;
use crate::symbols::demangle::{demangle, is_mangled};

/// How many scopes and references are followed for one name. Damaged references can form a cycle.
const MAX_STEPS: usize = 64;

/// The units that a reference can lead to.
pub struct UnitFiles {
    pub main: Units,
    pub supplement: Option<Units>,
}

impl UnitFiles {
    /// The name of the function that the entry at `offset` describes, or is an inlined copy of.
    pub fn qualified_name(&self, mut unit: Arc<Unit>, mut offset: UnitOffset) -> Option<Vec<u8>> {
        // Innermost first.
        let mut parts: Vec<Vec<u8>> = Vec::new();
        // A definition may have a fuller name than its declaration, with the arguments of its template.
        let mut name = None;
        for _ in 0..MAX_STEPS {
            let entries = unit.entries();
            let entry = entries.entry(offset).ok()?;
            let string = |attribute| entries.attr_string(entry.attr_value(attribute)?).ok();
            if let Some(mangled) = string(gimli::DW_AT_linkage_name).filter(|name| is_mangled(name)) {
                parts.push(demangle(&mangled).into_owned());
                break;
            }
            name = name.or_else(|| string(gimli::DW_AT_name));
            let declaration = entry
                .attr_value(gimli::DW_AT_abstract_origin)
                .or(entry.attr_value(gimli::DW_AT_specification));
            if let Some(reference) = declaration {
                (unit, offset) = self.follow(&unit, reference)?;
                continue;
            }
            parts.push(match name.take() {
                Some(name) => name.to_vec(),
                None => stand_in(entry.tag(), parts.last()?).to_vec(),
            });
            match unit.outline.scope_of(offset) {
                Some(scope) => offset = scope,
                None => break,
            }
        }
        parts.reverse();
        Some(parts.join(&b"::"[..])).filter(|name| !name.is_empty())
    }

    fn follow(&self, from: &Arc<Unit>, reference: AttributeValue<Reader>) -> Option<(Arc<Unit>, UnitOffset)> {
        match reference {
            AttributeValue::UnitRef(offset) => Some((from.clone(), offset)),
            AttributeValue::DebugInfoRef(offset) => {
                let mut files = self.supplement.iter().chain([&self.main]);
                files.find(|file| file.holds(from))?.at_offset(offset)
            }
            AttributeValue::DebugInfoRefSup(offset) => self.supplement.as_ref()?.at_offset(offset),
            _ => None,
        }
    }
}

/// What a scope without a name is called, given the name of the member that was found in it.
fn stand_in(tag: gimli::DwTag, member: &[u8]) -> &'static [u8] {
    match tag {
        gimli::DW_TAG_namespace => b"(anonymous namespace)",
        _ if member.starts_with(b"operator()") => b"{lambda}",
        _ => b"{unnamed type}",
    }
}
