//! Writing protocol buffers by hand.

pub fn varint(mut value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
    bytes
}

pub fn number(field: u64, value: u64) -> Vec<u8> {
    [varint(field << 3), varint(value)].concat()
}

pub fn bytes(field: u64, content: impl AsRef<[u8]>) -> Vec<u8> {
    [varint(field << 3 | 2), varint(content.as_ref().len() as u64), content.as_ref().to_vec()].concat()
}

/// A message's numbers, from field 1.
pub fn numbers(values: &[u64]) -> Vec<u8> {
    values.iter().zip(1..).flat_map(|(&value, field)| number(field, value)).collect()
}

/// A repeated field of numbers.
pub fn packed(field: u64, values: &[u64]) -> Vec<u8> {
    bytes(field, values.iter().flat_map(|&value| varint(value)).collect::<Vec<_>>())
}
