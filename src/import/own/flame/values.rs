//! What all lines of the payload are made of.

use crate::error::{Error, Result};
use crate::wire::flame::restored_text;
use crate::wire::json::JsonReader;

/// The error for parts of a payload that do not fit together.
pub fn damaged(what: &str) -> Error {
    Error::new(format!("the profile in the flame graph is damaged: {what}"))
}

pub fn text(json: &mut JsonReader) -> Result<Vec<u8>> {
    json.string().map(restored_text)
}

pub fn integers<T: TryFrom<i128>>(json: &mut JsonReader) -> Result<Vec<T>> {
    json.list(JsonReader::integer)
}

/// Calls `read` with each key of an object, to read or skip its value. `null` is an object without keys.
pub fn members(
    json: &mut JsonReader,
    mut read: impl FnMut(&mut JsonReader, &str) -> Result<()>,
) -> Result<()> {
    if json.null()? {
        return Ok(());
    }
    json.object()?;
    while let Some(key) = json.key()? {
        let key = String::from_utf8_lossy(key).into_owned();
        read(json, &key)?;
    }
    Ok(())
}
