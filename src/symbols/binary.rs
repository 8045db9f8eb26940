//! Names for the code of one ELF binary, from its symbols and its debug information.

use std::sync::Arc;

use super::debug_info::DebugInfo;
use super::elf::{Image, SymbolTable};
use super::go::GoTable;
use super::query::{Detail, Function, Position, Search};
use super::search::Files;

pub struct Binary {
    pub code: Image,
    symbols: SymbolTable,
    debug_info: Option<DebugInfo>,
    /// Stands in for the symbols and the debug information that a Go binary was stripped of.
    go: Option<GoTable>,
    detail: Detail,
    /// The first thing that was found wrong with its debug information.
    damage: Option<String>,
}

impl Binary {
    pub fn load(files: &Files, search: &Search, detail: Detail) -> Self {
        let wants_detail = detail.needs_debug_info();
        let lacks_a_file = files.symbols.is_none() || wants_detail && files.debug.is_none();
        let refused = files.refused.as_ref().filter(|_| lacks_a_file);
        let mut damage = refused.map(|path| format!("{} is damaged, or of another build", path.display()));
        let symbols = match &files.symbols {
            Some(image) => SymbolTable::new(&files.code, [image]),
            None => {
                // The embedded table leaves out what the dynamic one has.
                let embedded = files.code.mini_debug_info().map_err(|cause| damage = Some(cause));
                SymbolTable::new(&files.code, embedded.iter().flatten().chain([&files.code]))
            }
        };
        let debug_file = files.debug.as_ref().filter(|_| wants_detail);
        let debug_info = debug_file.and_then(|image| {
            DebugInfo::load(image, &files.local_path, search).map_err(|cause| damage = Some(cause)).ok()
        });
        let go = GoTable::find(&files.code);
        Self { code: files.code.clone(), symbols, debug_info, go, detail, damage }
    }

    pub fn offset_of(&self, position: Position) -> Option<u64> {
        match position {
            Position::Offset(offset) => self.code.has_true_offsets.then_some(offset),
            Position::Address(address) => self.code.offset_of(address),
            Position::FromBase(distance) => {
                self.code.offset_of(self.code.base_address().checked_add(distance)?)
            }
        }
    }

    pub fn symbol(&mut self, offset: u64) -> Option<Arc<[u8]>> {
        self.symbols.find(offset).or_else(|| self.go.as_ref()?.name(self.code.address_of(offset)?))
    }

    /// The function at `offset`, then those inlined into it.
    pub fn functions(&mut self, offset: u64) -> Vec<Function> {
        let address = self.code.address_of(offset).filter(|_| self.detail.needs_debug_info());
        let described = match (address, &mut self.debug_info, &self.go) {
            (Some(address), Some(debug_info), _) => debug_info.functions(address, self.detail),
            (Some(address), None, Some(go)) => go.functions(address, self.detail),
            _ => Vec::new(),
        };
        Function::under_symbol(self.symbol(offset), described)
    }

    /// Why some names, inlined frames or lines that were asked for may be missing.
    pub fn damage(&self) -> Option<&str> {
        self.damage.as_deref().or_else(|| self.debug_info.as_ref()?.damage())
    }
}
