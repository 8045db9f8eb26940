//! The compilation units of one file, found by address or by offset, and outlined when first needed.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use gimli::{DebugInfoOffset, Dwarf, UnitHeader, UnitOffset, UnitRef};

use super::outline::Outline;
use super::sections::Damage;
use crate::symbols::bytes::Reader;
use crate::symbols::ranges::Ranges;

/// A unit all of whose entries have been found readable.
pub struct Unit {
    dwarf: Arc<Dwarf<Reader>>,
    unit: gimli::Unit<Reader>,
    pub outline: Outline,
}

impl Unit {
    pub fn read(dwarf: &Arc<Dwarf<Reader>>, header: UnitHeader<Reader>) -> Result<Rc<Self>, Damage> {
        let unit = dwarf.unit(header)?;
        let outline = Outline::read(unit.unit_ref(dwarf))?;
        Ok(Rc::new(Self { dwarf: dwarf.clone(), unit, outline }))
    }

    pub fn entries(&self) -> UnitRef<'_, Reader> {
        self.unit.unit_ref(&self.dwarf)
    }
}

struct LazyUnit {
    header: UnitHeader<Reader>,
    unit: OnceCell<Result<Rc<Unit>, Damage>>,
}

pub struct Units {
    dwarf: Arc<Dwarf<Reader>>,
    /// In the order of their offsets.
    units: Vec<LazyUnit>,
    index_by_address: Ranges<usize>,
    /// Why some unit is left out.
    pub damage: Option<Damage>,
}

impl Units {
    pub fn list(dwarf: &Arc<Dwarf<Reader>>) -> Result<Self, Damage> {
        let mut list = Self {
            dwarf: dwarf.clone(),
            units: Vec::new(),
            index_by_address: Ranges::default(),
            damage: None,
        };
        let mut headers = dwarf.units();
        while let Some(header) = headers.next()? {
            if let Err(error) = list.index_addresses(header.clone()) {
                list.damage.get_or_insert(error.into());
            }
            list.units.push(LazyUnit { header, unit: OnceCell::new() });
        }
        Ok(list)
    }

    fn index_addresses(&mut self, header: UnitHeader<Reader>) -> gimli::Result<()> {
        let unit = self.dwarf.unit(header)?;
        let mut ranges = self.dwarf.unit_ranges(&unit)?;
        while let Some(range) = ranges.next()? {
            // Linkers leave code that they have dropped at address 0 or 1.
            if range.begin > 1 {
                self.index_by_address.insert(
                    range.begin,
                    range.end.saturating_sub(range.begin),
                    self.units.len(),
                );
            }
        }
        Ok(())
    }

    /// The unit that describes the code at `address`, if any does.
    pub fn at_address(&self, address: u64) -> Result<Option<Rc<Unit>>, Damage> {
        self.index_by_address.get(address).map(|index| self.get(index)).transpose()
    }

    /// The unit that holds the entry at `offset`, and where in it the entry lies.
    pub fn at_offset(&self, offset: DebugInfoOffset) -> Option<(Rc<Unit>, UnitOffset)> {
        let index = self.units.partition_point(|unit| unit.header.offset().0 <= offset.0).checked_sub(1)?;
        Some((self.get(index).ok()?, offset.to_unit_offset(&self.units[index].header)?))
    }

    pub fn holds(&self, unit: &Unit) -> bool {
        Arc::ptr_eq(&self.dwarf, &unit.dwarf)
    }

    fn get(&self, index: usize) -> Result<Rc<Unit>, Damage> {
        let LazyUnit { header, unit } = &self.units[index];
        unit.get_or_init(|| Unit::read(&self.dwarf, header.clone())).clone()
    }
}
