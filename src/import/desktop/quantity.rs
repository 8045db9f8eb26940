//! Numbers as they are shown to people: with any locale's separators, and with a unit.

use crate::error::{Error, Result};
use crate::model::Weight;
use crate::sys::text;

/// What locales put between groups of digits, besides a point or a comma.
const GROUP_MARKS: [&str; 6] = [" ", "'", "\u{a0}", "\u{202f}", "\u{2009}", "\u{2019}"];

/// What a single point or comma before three digits means in a column, as in `1,234`.
#[derive(Clone, Copy, PartialEq)]
pub enum ThreeDigits {
    /// The profiler never prints three decimal places there.
    Thousands,
    /// It never groups digits there.
    Fraction,
}

/// The symbols of a kind of quantity, each with its size in the smallest unit.
pub type Units = &'static [(&'static str, u64)];

pub const COUNT: Units = &[("", 1)];
pub const NANOSECONDS: Units = &[
    ("s", 1_000_000_000),
    ("ms", 1_000_000),
    ("µs", 1_000),
    ("μs", 1_000),
    ("us", 1_000),
    ("usec", 1_000),
    ("ns", 1),
    ("min", 60_000_000_000),
    ("h", 3_600_000_000_000),
];

/// How the cells of a column are read.
#[derive(Clone, Copy)]
pub struct Notation {
    pub units: Units,
    /// The symbol that a bare number stands for.
    pub implied_unit: &'static str,
    pub three_digits: ThreeDigits,
}

#[derive(Clone, Copy, Default)]
pub struct Quantity {
    /// In the smallest unit, and whole.
    pub value: Weight,
    /// What its last digit is worth, which bounds the error of rounding.
    pub precision: u64,
}

impl Notation {
    pub const COUNT: Self = Self { units: COUNT, implied_unit: "", three_digits: ThreeDigits::Thousands };

    /// Reads a number, then perhaps a unit, then perhaps a percentage. An empty cell or a dash is zero.
    pub fn read(&self, cell: &[u8]) -> Result<Quantity> {
        let cell = cell.trim_ascii();
        if matches!(cell, b"" | b"-") {
            return Ok(Quantity::default());
        }
        let refuse = |cause: &str| Error::new(format!("`{}` {cause}", text::excerpt(cell)));
        let (number, rest) = split_number(cell, self.three_digits).ok_or_else(|| refuse("is no number"))?;
        let symbol = match unit_symbol(rest) {
            b"" => self.implied_unit.as_bytes(),
            symbol => symbol,
        };
        // Byte by byte, since `memcmp` is very slow for empty slices on some processors.
        let unit = self.units.iter().find(|(known, _)| known.as_bytes().iter().eq(symbol));
        let &(_, size) = unit.ok_or_else(|| refuse("is not in a unit of this column"))?;
        let divisor = 10u128.pow(number.places);
        let value = (u128::from(number.digits) * u128::from(size) + divisor / 2) / divisor;
        let value = u64::try_from(value).map_err(|_| refuse("is too large"))?;
        let precision = if value == 0 { 0 } else { u128::from(size).div_ceil(divisor) as u64 };
        Ok(Quantity { value: value.into(), precision })
    }
}

/// The first word of what follows a number, unless that is a share of the total.
pub fn unit_symbol(text: &[u8]) -> &[u8] {
    let text = strip_group_mark(text).unwrap_or(text).trim_ascii_start();
    let len = text.iter().position(|&byte| matches!(byte, b' ' | b'(' | b'0'..=b'9' | 0xe2));
    let word = &text[..len.unwrap_or(text.len())];
    word.strip_suffix("\u{a0}".as_bytes()).unwrap_or(word)
}

/// A number without its separators: `digits` divided by ten to the power of `places`.
pub struct Decimal {
    digits: u64,
    places: u32,
}

/// The number that `text` opens with, and the rest.
pub fn split_number(mut text: &[u8], three_digits: ThreeDigits) -> Option<(Decimal, &[u8])> {
    const MOST_PLACES: usize = 30;
    let whole = take_digits(&mut text);
    let mut digits = text::number(whole, 10)?;
    let could_be_group = whole.len() <= 3 && digits > 0;
    let mut group_mark = None;
    let mut last_group = 3;
    let mut places = 0;
    while places == 0 {
        let Some(mut rest) =
            text.strip_prefix(b".").or(text.strip_prefix(b",")).or_else(|| strip_group_mark(text))
        else {
            break;
        };
        let mark = text[0];
        let run = take_digits(&mut rest);
        if run.is_empty() {
            break;
        }
        let is_group = match (mark, group_mark) {
            (_, Some(earlier)) if earlier == mark => true,
            (b'.' | b',', Some(_)) => false,
            (b'.' | b',', None) if matches!(rest, [b'.' | b',', b'0'..=b'9', ..]) => true,
            (b'.' | b',', None) => could_be_group && run.len() == 3 && three_digits == ThreeDigits::Thousands,
            _ => true,
        };
        // India groups by two, apart from the last three digits.
        if is_group && !(could_be_group && matches!(run.len(), 2 | 3)) || run.len() > MOST_PLACES {
            return None;
        }
        if is_group {
            group_mark = Some(mark);
            last_group = run.len();
        } else {
            places = run.len() as u32;
        }
        digits =
            digits.checked_mul(10u64.checked_pow(run.len() as u32)?)?.checked_add(text::number(run, 10)?)?;
        text = rest;
    }
    let is_sound = last_group == 3 && !matches!(text, [b'.' | b',', ..]);
    let (number, rest) = with_exponent(Decimal { digits, places }, text)?;
    (is_sound && number.places as usize <= MOST_PLACES).then_some((number, rest))
}

/// Applies the `E-05` that a spreadsheet gives to small numbers. A large number, as in `1.2E+11`, has lost
/// digits, so that exponent is left in the text, where it is refused as an unknown unit.
fn with_exponent(number: Decimal, text: &[u8]) -> Option<(Decimal, &[u8])> {
    let [b'e' | b'E', b'-', rest @ ..] = text else { return Some((number, text)) };
    let mut rest = rest;
    let exponent = u32::try_from(text::number(take_digits(&mut rest), 10)?).ok()?;
    Some((Decimal { places: number.places.checked_add(exponent)?, ..number }, rest))
}

fn take_digits<'a>(text: &mut &'a [u8]) -> &'a [u8] {
    let (digits, rest) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    *text = rest;
    digits
}

fn strip_group_mark(text: &[u8]) -> Option<&[u8]> {
    GROUP_MARKS.iter().find_map(|mark| text.strip_prefix(mark.as_bytes()))
}
