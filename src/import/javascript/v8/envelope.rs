//! A profile by itself, or inside the inspector's answer to the command that stops the profiler.

use crate::error::Result;
use crate::wire::json::Reader;

/// Calls `read` at each value of the profile's object, with its key.
pub fn read_members(json: &mut Reader, mut read: impl FnMut(&mut Reader, &[u8]) -> Result<()>) -> Result<()> {
    json.object()?;
    let mut open_objects = 1;
    while open_objects > 0 {
        match json.key()?.map(<[u8]>::to_vec).as_deref() {
            Some(b"result" | b"profile") if json.peek()? == b'{' => {
                json.object()?;
                open_objects += 1;
            }
            Some(key) => read(json, key)?,
            None => open_objects -= 1,
        }
    }
    Ok(())
}
