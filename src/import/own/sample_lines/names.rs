//! The names of functions, files, threads, events and labels, as sample lines write them.

use crate::error::Result;
use crate::wire::json::{self, Reader};

/// Reads a string, and gives the bytes of the name that `stack-to-json` wrote it for.
pub fn read_name(json: &mut Reader) -> Result<Vec<u8>> {
    Ok(json::restore_name(json.string()?).into_owned())
}
