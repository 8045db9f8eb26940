//! The usual form of a number in a profile, read without a loop over its digits.

use crate::sys::simd;

/// The most digits on each side of the point.
const MAX_DIGITS: usize = 15;

/// So much text holds the longest such number, and every load of sixteen bytes that starts inside it.
pub const LOOK_AHEAD: usize = 2 * (MAX_DIGITS + 1);

const POWERS_OF_TEN: [u64; MAX_DIGITS + 1] = {
    let mut powers = [1; _];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = 10 * powers[exponent - 1];
        exponent += 1;
    }
    powers
};

/// Digits, perhaps with a point among them, but with no sign or exponent.
#[derive(Clone, Copy)]
pub struct PlainNumber {
    whole: u64,
    /// The digits after the point, and how many they are.
    fraction: u64,
    places: usize,
}

impl PlainNumber {
    /// The number that `text` opens with, and its length. `None` if it is of another form, or a word goes on after it.
    #[inline(always)]
    pub(super) fn opening(text: &[u8; LOOK_AHEAD]) -> Option<(Self, usize)> {
        let (whole, mut len) = leading_digits(text.first_chunk()?)?;
        let (mut fraction, mut places) = (0, 0);
        if text[len] == b'.' {
            (fraction, places) = leading_digits(text[len + 1..].first_chunk()?)?;
            len += 1 + places;
        }
        matches!(text[len], b',' | b']' | b'}' | b'\n').then_some((Self { whole, fraction, places }, len))
    }

    /// The number times ten to the power of `exponent`, if it has no more places than that and the product fits.
    #[inline(always)]
    pub fn scaled(self, exponent: usize) -> Option<u64> {
        let fraction = self.fraction * POWERS_OF_TEN.get(exponent.checked_sub(self.places)?)?;
        self.whole.checked_mul(*POWERS_OF_TEN.get(exponent)?)?.checked_add(fraction)
    }

    /// The nearest `f64`, if its digits are exact as one. Their scale is too, so the quotient is correctly rounded.
    #[inline(always)]
    pub(super) fn to_f64(self) -> Option<f64> {
        if self.places == 0 {
            return Some(self.whole.cast_signed() as f64);
        }
        let digits = self.scaled(self.places).filter(|&digits| digits < 1 << f64::MANTISSA_DIGITS)?;
        Some(digits.cast_signed() as f64 / POWERS_OF_TEN[self.places].cast_signed() as f64)
    }
}

/// The value of the digits that `text` opens with, and how many they are, if that is from 1 to [`MAX_DIGITS`].
#[inline(always)]
fn leading_digits(text: &[u8; 16]) -> Option<(u64, usize)> {
    let len = simd::within(text, b'0', b'9').trailing_ones() as usize;
    let bytes = u128::from_le_bytes(*text);
    // Shifting the digits to the last bytes puts zeros in front of them.
    let value = match len {
        1..=8 => eight_digits((bytes as u64) << (64 - 8 * len)),
        9..=MAX_DIGITS => {
            let padded = bytes << (128 - 8 * len);
            eight_digits(padded as u64) * POWERS_OF_TEN[8] + eight_digits((padded >> 64) as u64)
        }
        _ => return None,
    };
    Some((value, len))
}

/// The value of eight digits, the first of them in the lowest byte. Each step joins neighbours into one number.
#[inline(always)]
fn eight_digits(bytes: u64) -> u64 {
    let ones = bytes & 0x0f0f_0f0f_0f0f_0f0f;
    let twos = (ones * 10 + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos * 100 + (twos >> 16)) & 0x0000_ffff_0000_ffff;
    (fours * 10_000 + (fours >> 32)) & 0xffff_ffff
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(word: &str) -> Option<(PlainNumber, usize)> {
        PlainNumber::opening(format!("{word},{:1$}", "", LOOK_AHEAD).as_bytes().first_chunk().unwrap())
    }

    #[test]
    fn every_length_gives_what_the_standard_library_gives() {
        const DIGITS: &str = "907182736459918";
        for (whole, places) in
            (1..=MAX_DIGITS).flat_map(|whole| (0..=MAX_DIGITS).map(move |places| (whole, places)))
        {
            let word = format!("{}.{}", &DIGITS[..whole], &DIGITS[MAX_DIGITS - places..]);
            let word = word.trim_end_matches('.');
            let (number, len) = read(word).unwrap();
            assert_eq!(len, word.len());
            assert_eq!(number.scaled(places), word.replace('.', "").parse().ok());
            assert_eq!(number.scaled(0), word.parse().ok());
            match number.to_f64() {
                Some(value) => assert_eq!(Ok(value), word.parse()),
                None => assert!(whole + places > MAX_DIGITS),
            }
        }
    }

    #[test]
    fn other_forms_are_left_to_the_general_reader() {
        for word in
            ["-1", "1e3", "1.", ".5", "1.2.3", "12x", "1234567890123456", "0.1234567890123456", "null"]
        {
            assert!(read(word).is_none(), "{word}");
        }
    }
}
