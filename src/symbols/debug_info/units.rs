//! The compilation units of one file, found by address or by offset, and outlined when first needed.

use std::cell::OnceCell;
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
    pub fn read(dwarf: &Arc<Dwarf<Reader>>, header: UnitHeader<Reader>) -> Result<Arc<Self>, Damage> {
        let unit = dwarf.unit(header)?;
        let outline = Outline::read(unit.unit_ref(dwarf))?;
        Ok(Arc::new(Self { dwarf: dwarf.clone(), unit, outline }))
    }

    pub fn entries(&self) -> UnitRef<'_, Reader> {
        self.unit.unit_ref(&self.dwarf)
    }
}

struct LazyUnit {
    header: UnitHeader<Reader>,
    /// Whether `.debug_aranges` has given its addresses.
    is_indexed: bool,
    unit: OnceCell<Result<Arc<Unit>, Damage>>,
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
    /// Reads the units' headers, and `.debug_aranges`. Only a unit that is not listed there is opened.
    pub fn list(dwarf: &Arc<Dwarf<Reader>>) -> Result<Self, Damage> {
        let mut units = Vec::new();
        let mut headers = dwarf.units();
        while let Some(header) = headers.next()? {
            units.push(LazyUnit { header, is_indexed: false, unit: OnceCell::new() });
        }
        let mut list =
            Self { dwarf: dwarf.clone(), units, index_by_address: Ranges::default(), damage: None };
        list.damage = list.index_listed_units().err().map(Damage::from);
        for index in 0..list.units.len() {
            if let Err(error) = list.index_unlisted_unit(index) {
                list.damage.get_or_insert(error.into());
            }
        }
        Ok(list)
    }

    fn index_listed_units(&mut self) -> gimli::Result<()> {
        let mut lists = self.dwarf.debug_aranges.headers();
        while let Some(list) = lists.next()? {
            let Some(index) = self.index_at(list.debug_info_offset()) else { continue };
            let mut entries = list.entries();
            while let Some(entry) = entries.next()? {
                self.add_range(entry.range(), index);
            }
            self.units[index].is_indexed = true;
        }
        Ok(())
    }

    fn index_unlisted_unit(&mut self, index: usize) -> gimli::Result<()> {
        let LazyUnit { header, is_indexed: false, .. } = &self.units[index] else { return Ok(()) };
        let mut ranges = self.dwarf.unit_ranges(&self.dwarf.unit(header.clone())?)?;
        while let Some(range) = ranges.next()? {
            self.add_range(range, index);
        }
        Ok(())
    }

    fn add_range(&mut self, range: gimli::Range, index: usize) {
        // Linkers leave code that they have dropped at address 0 or 1.
        if range.begin > 1 {
            self.index_by_address.insert(range.begin, range.end.saturating_sub(range.begin), index);
        }
    }

    fn index_at(&self, offset: DebugInfoOffset) -> Option<usize> {
        self.units.partition_point(|unit| unit.header.offset().0 <= offset.0).checked_sub(1)
    }

    /// The unit that describes the code at `address`, if any does.
    pub fn at_address(&self, address: u64) -> Result<Option<Arc<Unit>>, Damage> {
        self.index_by_address.get(address).map(|index| self.get(index)).transpose()
    }

    /// The unit that holds the entry at `offset`, and where in it the entry lies.
    pub fn at_offset(&self, offset: DebugInfoOffset) -> Option<(Arc<Unit>, UnitOffset)> {
        let index = self.index_at(offset)?;
        Some((self.get(index).ok()?, offset.to_unit_offset(&self.units[index].header)?))
    }

    pub fn holds(&self, unit: &Unit) -> bool {
        Arc::ptr_eq(&self.dwarf, &unit.dwarf)
    }

    fn get(&self, index: usize) -> Result<Arc<Unit>, Damage> {
        let LazyUnit { header, unit, .. } = &self.units[index];
        unit.get_or_init(|| Unit::read(&self.dwarf, header.clone())).clone()
    }
}
