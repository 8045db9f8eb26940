//! Walking a protocol buffer's fields in place, without decoding or allocating anything.

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    /// The bytes end inside a field.
    Short,
    Malformed,
}

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Number(u64),
    Bytes(&'a [u8]),
    /// Four or eight bytes, least significant first.
    Fixed(&'a [u8]),
}

/// Takes a variable-length integer off the front.
#[inline]
pub fn number(bytes: &mut &[u8]) -> Result<u64, Fault> {
    if let [low, high, ..] = **bytes
        && low & high < 0x80
    {
        // Numbers of one byte and of two alternate unpredictably, so both are read without a branch.
        let more = low >> 7;
        *bytes = &bytes[1 + usize::from(more)..];
        return Ok(u64::from(low & 0x7f) | u64::from(high * more) << 7);
    }
    let mut value = 0;
    for (at, &byte) in bytes.iter().enumerate() {
        if at == 9 && byte > 1 {
            return Err(Fault::Malformed);
        }
        value |= u64::from(byte & 0x7f) << (7 * at);
        if byte < 0x80 {
            *bytes = &bytes[at + 1..];
            return Ok(value);
        }
    }
    Err(Fault::Short)
}

/// Takes a field off the front, and gives its number and value.
#[inline(always)]
pub fn field<'a>(bytes: &mut &'a [u8]) -> Result<(u32, Value<'a>), Fault> {
    let key = number(bytes)?;
    let id = u32::try_from(key >> 3).ok().filter(|&id| id > 0).ok_or(Fault::Malformed)?;
    let take = |bytes: &mut &'a [u8], len: u64| {
        usize::try_from(len).ok().and_then(|len| bytes.split_off(..len)).ok_or(Fault::Short)
    };
    let value = match key & 7 {
        0 => Value::Number(number(bytes)?),
        1 => take(bytes, 8).map(Value::Fixed)?,
        2 => number(bytes).and_then(|len| take(bytes, len)).map(Value::Bytes)?,
        5 => take(bytes, 4).map(Value::Fixed)?,
        _ => return Err(Fault::Malformed),
    };
    Ok((id, value))
}

/// The kinds of a message's fields, from number 1: `n`umber, `b`ytes, or `r`epeated number.
pub type Shape = &'static [u8];

pub fn fits(shape: Shape, field: u32, value: Value) -> bool {
    matches!(
        (shape.get(field as usize - 1), value),
        (Some(b'n' | b'r'), Value::Number(_)) | (Some(b'b' | b'r'), Value::Bytes(_))
    )
}

pub fn has_shape(mut message: &[u8], shape: Shape) -> bool {
    while !message.is_empty() {
        if !field(&mut message).is_ok_and(|(number, value)| fits(shape, number, value)) {
            return false;
        }
    }
    true
}
