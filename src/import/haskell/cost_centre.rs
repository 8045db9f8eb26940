//! What GHC's two forms of profile share.

use bstr::ByteSlice;

use crate::import::support::leading_number;
use crate::model::{Columns, Counted, Frame, Source};

/// The columns of a GHC profile. The default is the ticks, which GHC counts its samples in.
pub fn columns() -> Columns {
    let mut columns = Columns::named([(Columns::TICKS, "count"), ("alloc", "bytes")]).first_chosen();
    columns.set_counted(1, Counted::Exact);
    columns
}

/// A part of a Haskell program that costs are charged to.
pub struct CostCentre<'a> {
    pub label: &'a [u8],
    pub module: &'a [u8],
    /// `File.hs:12:5-9`, `File.hs:(12,1)-(14,7)`, or a note such as `<built-in>`.
    pub source: &'a [u8],
}

impl<'a> CostCentre<'a> {
    /// The function is `Module.label`, since every module has labels such as `CAF`. It is spelled in `name`.
    pub fn frame(&self, name: &'a mut Vec<u8>) -> Frame<'a> {
        name.clear();
        name.extend_from_slice(self.module);
        name.push(b'.');
        name.extend_from_slice(self.label);
        let line_after = |colon: usize| {
            let position = &self.source[colon + 1..];
            let mut numbers = position
                .strip_prefix(b"(")
                .unwrap_or(position)
                .split(|byte| b":,".contains(byte))
                .map(leading_number);
            Some(
                Source::new(&self.source[..colon], numbers.next()??)
                    .at_column(numbers.next().flatten().unwrap_or(0)),
            )
        };
        let source = self.source.find_iter(":").find_map(line_after);
        Frame { source, module: self.module, ..Frame::named(name) }
    }
}
