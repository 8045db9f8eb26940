//! Which namespace, type or function each entry of a unit is declared in. DWARF only links downwards.

use gimli::{Abbreviation, AttributeSpecification, UnitOffset, UnitRef};

use super::sections::Damage;
use crate::symbols::bytes::Reader;

/// `addr2line` recurses on nested entries, so a unit that nests deeper than any compiler's is refused.
const MAX_DEPTH: isize = 500;

/// From `start` until the next run, entries lie directly in `scope`.
struct ScopeRun {
    start: UnitOffset,
    scope: Option<UnitOffset>,
}

struct OpenScope {
    entry: UnitOffset,
    depth: isize,
}

pub struct Outline {
    runs: Vec<ScopeRun>,
    /// Whether a function takes its name from an entry of another unit, as after link-time optimisation.
    pub refers_to_other_units: bool,
}

impl Outline {
    /// Walks over every entry of the unit once.
    pub fn read(unit: UnitRef<Reader>) -> Result<Self, Damage> {
        let mut runs = Vec::new();
        let mut open: Vec<OpenScope> = Vec::new();
        let mut current_scope = None;
        let mut refers_to_other_units = false;
        let mut entries = unit.entries_raw(None)?;
        while !entries.is_empty() {
            let entry = entries.next_offset();
            let depth = entries.next_depth();
            let Some(abbreviation) = entries.read_abbreviation()? else { continue };
            if depth > MAX_DEPTH {
                return Err(Damage(format!("its entries nest deeper than the limit of {MAX_DEPTH}")));
            }
            entries.skip_attributes(abbreviation.attributes())?;
            while open.pop_if(|scope| scope.depth >= depth).is_some() {}
            refers_to_other_units = refers_to_other_units || is_named_elsewhere(abbreviation);
            if !is_scope(abbreviation.tag()) {
                continue;
            }
            let scope = open.last().map(|scope| scope.entry);
            if scope != current_scope {
                runs.push(ScopeRun { start: entry, scope });
                current_scope = scope;
            }
            open.push(OpenScope { entry, depth });
        }
        Ok(Self { runs, refers_to_other_units })
    }

    /// The scope around a function, a type or a namespace; `None` at the top of the unit.
    pub fn scope_of(&self, entry: UnitOffset) -> Option<UnitOffset> {
        self.runs[..self.runs.partition_point(|run| run.start <= entry)].last()?.scope
    }
}

fn is_named_elsewhere(abbreviation: &Abbreviation) -> bool {
    let leads_elsewhere = |attribute: &AttributeSpecification| {
        let is_local = (gimli::DW_FORM_ref1..=gimli::DW_FORM_ref_udata).contains(&attribute.form());
        matches!(attribute.name(), gimli::DW_AT_abstract_origin | gimli::DW_AT_specification) && !is_local
    };
    matches!(abbreviation.tag(), gimli::DW_TAG_subprogram | gimli::DW_TAG_inlined_subroutine)
        && abbreviation.attributes().iter().any(leads_elsewhere)
}

fn is_scope(tag: gimli::DwTag) -> bool {
    matches!(
        tag,
        gimli::DW_TAG_namespace
            | gimli::DW_TAG_module
            | gimli::DW_TAG_class_type
            | gimli::DW_TAG_structure_type
            | gimli::DW_TAG_union_type
            | gimli::DW_TAG_enumeration_type
            | gimli::DW_TAG_subprogram
    )
}
