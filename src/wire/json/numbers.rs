//! Reading numbers and truth values.

use super::reader::Reader;
use crate::error::Result;
use crate::sys::text;

impl Reader<'_> {
    /// Reads a number with `parse`, whose `None` becomes the error "expected `wanted`". The number may be in
    /// quotes, which is how writers keep a large one from being rounded by tools that use `f64`.
    #[inline]
    pub fn number<T>(&mut self, wanted: &str, parse: impl FnOnce(&[u8]) -> Option<Result<T>>) -> Result<T> {
        if self.peek()? != b'"' {
            return self.word(wanted, parse);
        }
        let parsed = parse(self.string()?).ok_or_else(|| self.unexpected(wanted))?;
        parsed.map_err(|error| self.text.fault(error))
    }

    /// A whole number that fits in `T`. It may be written as `5.0` or `1.7e18`.
    #[inline]
    pub fn integer<T: TryFrom<i128>>(&mut self) -> Result<T> {
        self.number("a whole number", |word| {
            T::try_from(few_digits(word).map(i128::from).or_else(|| parse_integer(word))?).ok().map(Ok)
        })
    }

    /// The nearest `f64`. Use it only for a value that the writer also held as a float.
    #[inline]
    pub fn float(&mut self) -> Result<f64> {
        self.number("a number", |word| {
            few_digits(word)
                .map(|whole| whole as f64)
                .or_else(|| short_decimal(word))
                .or_else(|| parse_float(word))
                .map(Ok)
        })
    }

    pub fn boolean(&mut self) -> Result<bool> {
        self.word("`true` or `false`", |word| {
            matches!(word, b"true" | b"false").then_some(Ok(word == b"true"))
        })
    }

    /// `None` for `null`, and else what `read` gives.
    #[inline]
    pub fn optional<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        if self.null()? { Ok(None) } else { read(self).map(Some) }
    }

    /// Whether a number without quotes is next.
    #[inline]
    pub fn is_at_number(&mut self) -> Result<bool> {
        Ok(matches!(self.peek()?, b'0'..=b'9' | b'-'))
    }
}

/// The usual form of a number: digits, too few to overflow.
#[inline]
fn few_digits(word: &[u8]) -> Option<i64> {
    let append =
        |value: i64, digit: &u8| digit.is_ascii_digit().then(|| 10 * value + i64::from(digit - b'0'));
    if matches!(word.len(), 1..=18) { word.iter().try_fold(0, append) } else { None }
}

/// The usual form of a fraction: a point among at most 15 digits. Those digits and their scale are both exact as
/// `f64`, so the quotient is correctly rounded.
#[inline]
fn short_decimal(word: &[u8]) -> Option<f64> {
    let point = word.iter().position(|&byte| byte == b'.').filter(|_| word.len() <= 16)?;
    let fraction = &word[point + 1..];
    let scale = 10i64.pow(fraction.len() as u32);
    Some((few_digits(&word[..point])? * scale + few_digits(fraction)?) as f64 / scale as f64)
}

fn parse_integer(word: &[u8]) -> Option<i128> {
    let exact = match word.strip_prefix(b"-") {
        Some(digits) => text::number(digits, 10).map(|size| -i128::from(size)),
        None => text::number(word, 10).map(i128::from),
    };
    exact.or_else(|| parse_float(word).filter(|value| value.fract() == 0.0).map(|value| value as i128))
}

fn parse_float(word: &[u8]) -> Option<f64> {
    str::from_utf8(word).ok()?.parse().ok().filter(|value: &f64| value.is_finite())
}
