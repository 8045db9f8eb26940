//! The `Symbolizer` of a build without the feature `symbols`. It names nothing, and says why.

use super::layout::CodeLayout;
use super::query::{Detail, Function, LibraryId, Position, Search};

#[derive(Clone, Default)]
pub struct SymbolCache {}

impl Search {
    pub fn code_layout(&self, _recorded: &[u8]) -> CodeLayout {
        CodeLayout::default()
    }
}

pub struct Symbolizer {
    was_asked: bool,
}

impl Symbolizer {
    pub fn new(_: Search, _: Detail, _: &SymbolCache) -> Self {
        Self { was_asked: false }
    }

    pub fn add_file(&mut self, _path: &[u8], _build_id: Option<&[u8]>) -> LibraryId {
        LibraryId(0)
    }

    pub fn functions(&mut self, _: LibraryId, _: Position) -> Vec<Function> {
        self.was_asked = true;
        vec![Function::default()]
    }

    pub fn take_warnings(&mut self) -> Vec<String> {
        let warning = "naming addresses needs the feature `symbols`, which this build lacks";
        std::mem::take(&mut self.was_asked).then(|| warning.to_owned()).into_iter().collect()
    }
}
