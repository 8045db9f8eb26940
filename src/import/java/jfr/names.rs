//! How Java's classes and methods are spelled.

use bstr::ByteSlice;

/// `java/util/Map$Entry` as `java.util.Map$Entry`, and `[[I` as `int[][]`.
pub fn class_name(internal: &[u8]) -> Vec<u8> {
    let dimensions = internal.iter().take_while(|&&byte| byte == b'[').count();
    let element: &[u8] = match &internal[dimensions..] {
        plain if dimensions == 0 => plain,
        b"Z" => b"boolean",
        b"B" => b"byte",
        b"C" => b"char",
        b"S" => b"short",
        b"I" => b"int",
        b"J" => b"long",
        b"F" => b"float",
        b"D" => b"double",
        [b'L', class @ .., b';'] | class => class,
    };
    let dotted = element.iter().map(|&byte| if byte == b'/' { b'.' } else { byte });
    dotted.chain(b"[]".repeat(dimensions)).collect()
}

/// A class without the numbers that the JVM gives to those it makes up, which differ in every run:
/// `Shop$$Lambda$12+0x0000000800c03000/1234` is `Shop$$Lambda`.
pub fn without_serial_numbers(class: &[u8]) -> &[u8] {
    const LAMBDA: &[u8] = b"$$Lambda";
    let starts_number = |pair: &[u8]| b"+/.".contains(&pair[0]) && pair[1].is_ascii_digit();
    let class = &class[..class.windows(2).position(starts_number).unwrap_or(class.len())];
    let uncounted = class.trim_end_with(|character| character.is_ascii_digit()).strip_suffix(b"$");
    uncounted.filter(|name| name.ends_with(LAMBDA)).unwrap_or(class)
}

/// The file that `javac` would compile a class from. A recording has lines, but no files.
pub fn source_file(internal: &[u8]) -> Vec<u8> {
    let simple_name = internal.rfind_byte(b'/').map_or(0, |slash| slash + 1);
    let nested = (simple_name + 1..internal.len()).find(|&at| internal[at] == b'$');
    [&internal[..nested.unwrap_or(internal.len())], b".java"].concat()
}
