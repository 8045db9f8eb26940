//! Exact decimal weights.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};
use std::str::FromStr;

use crate::error::{Error, Result};
use crate::sys::text;

const PLACES: u32 = 9;
const UNIT: u64 = 10u64.pow(PLACES);

/// A decimal with nine places, so that sums are exact. It is negative where a profile records a loss, such as
/// memory that was freed.
///
/// A stack's weight goes up to [`Weight::MAX`], on either side of zero. Totals over many stacks may go beyond it.
///
/// ```
/// use stackutils::Weight;
///
/// let sum = "0.1".parse::<Weight>()? + "2e-1".parse()?;
/// assert_eq!(sum.to_string(), "0.3");
/// # Ok::<(), stackutils::Error>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Weight(i128);

impl Weight {
    /// No weight.
    pub const ZERO: Self = Self(0);
    /// The weight of one sample.
    pub const ONE: Self = Self(UNIT as i128);
    /// The largest weight of one stack: 2^64 - 1.
    pub const MAX: Self = Self(u64::MAX as i128 * UNIT as i128);

    /// The weight as an integer, if it has no fraction, is not negative and fits.
    pub fn to_u64(self) -> Option<u64> {
        let (whole, fraction) = self.split();
        u64::try_from(whole).ok().filter(|_| fraction == 0 && !self.is_negative())
    }

    /// The nearest floating-point number.
    pub fn to_f64(self) -> f64 {
        let (whole, fraction) = self.split();
        let magnitude = whole as f64 + f64::from(fraction) / UNIT as f64;
        if self.is_negative() { -magnitude } else { magnitude }
    }

    /// The weight of a signed integer.
    pub(crate) fn signed(whole: i64) -> Self {
        Self(i128::from(whole) * i128::from(UNIT))
    }

    /// The weight as a signed integer, if it has no fraction.
    pub(crate) fn to_i128(self) -> Option<i128> {
        let (whole, fraction) = self.split();
        (fraction == 0).then(|| whole.cast_signed() * self.0.signum())
    }

    /// Whether it is below zero.
    #[inline]
    pub fn is_negative(self) -> bool {
        self.0 < 0
    }

    /// The weight without its sign.
    #[inline]
    pub(crate) fn magnitude(self) -> Self {
        Self(self.0.saturating_abs())
    }

    #[inline]
    pub(crate) fn negated(self) -> Self {
        Self(self.0.saturating_neg())
    }

    /// The difference, which may be negative. The operator `-` stops at zero.
    #[inline]
    #[must_use]
    pub fn minus(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }

    /// The sum, or the error that says it is beyond [`Weight::MAX`].
    #[inline]
    pub(crate) fn try_add(self, other: Self) -> Result<Self> {
        (self + other).within_limit()
    }

    /// Refuses a total that could not be read back as the weight of a stack.
    #[inline]
    pub(crate) fn within_limit(self) -> Result<Self> {
        if self.0.unsigned_abs() > Self::MAX.0.unsigned_abs() { Err(overflow()) } else { Ok(self) }
    }

    /// The nearest whole number; a half goes up.
    pub(crate) fn rounded(self) -> Self {
        let unit = i128::from(UNIT);
        Self(self.0.saturating_add(unit / 2).div_euclid(unit) * unit)
    }

    /// How many decimal places the weight has.
    pub(crate) fn places(self) -> u32 {
        let fraction = self.split().1;
        (0..PLACES).find(|places| fraction.is_multiple_of(10u32.pow(PLACES - places))).unwrap_or(PLACES)
    }

    /// The fraction of `total` that this is; 0 if `total` is zero.
    pub(crate) fn share_of(self, total: Self) -> f64 {
        match (i64::try_from(self.0), i64::try_from(total.0)) {
            (_, Ok(0)) => 0.0,
            // The same value, without a call to convert 128 bits.
            (Ok(part), Ok(whole)) => part as f64 / whole as f64,
            _ => self.0 as f64 / total.0 as f64,
        }
    }

    /// The product, rounded to nine places.
    pub(crate) fn times(self, factor: Self) -> Result<Self> {
        let (product, rest) = multiply_divide(self.0.unsigned_abs(), factor.0.unsigned_abs(), UNIT.into())
            .ok_or_else(overflow)?;
        let magnitude = i128::try_from(product.saturating_add(u128::from(2 * rest >= UNIT.into())));
        Self(magnitude.map_err(|_| overflow())? * self.0.signum() * factor.0.signum()).within_limit()
    }

    /// Scales `parts` to add up to exactly `total`. Each is within one step of its exact value:
    /// 1 if all the weights are whole, else the last decimal place. Parts that are all zero stay so. No weight
    /// may be negative.
    pub(crate) fn apportion(total: Self, parts: &mut [Self]) {
        let sum: Self = parts.iter().copied().sum();
        if sum == Self::ZERO {
            return;
        }
        let whole = parts.iter().chain([&total]).all(|weight| weight.split().1 == 0);
        let step = if whole { UNIT.into() } else { 1 };
        let mut left = total.0 / step;
        let mut remainders = Vec::with_capacity(parts.len());
        for (index, part) in parts.iter_mut().enumerate() {
            // A part is at most the sum, so the quotient is at most the total and fits.
            let (steps, remainder) =
                multiply_divide(part.0.unsigned_abs(), (total.0 / step).unsigned_abs(), sum.0.unsigned_abs())
                    .unwrap_or_default();
            let steps = steps.cast_signed();
            *part = Self(steps * step);
            left -= steps;
            remainders.push((std::cmp::Reverse(remainder), index));
        }
        if left > 0 {
            remainders.select_nth_unstable(left as usize - 1);
            remainders[..left as usize].iter().for_each(|&(_, index)| parts[index].0 += step);
        }
    }

    /// The whole part and the billionths of the magnitude.
    #[inline]
    fn split(self) -> (u128, u32) {
        let magnitude = self.0.unsigned_abs();
        // Dividing 128 bits is a call; 64 bits by a constant is a multiplication.
        match u64::try_from(magnitude) {
            Ok(small) => ((small / UNIT).into(), (small % UNIT) as u32),
            Err(_) => (magnitude / u128::from(UNIT), (magnitude % u128::from(UNIT)) as u32),
        }
    }

    /// Appends the weight in plain decimal form.
    pub(crate) fn push_to(self, out: &mut Vec<u8>) {
        let (whole, fraction) = self.split();
        let mut digits = itoa::Buffer::new();
        if self.is_negative() {
            out.push(b'-');
        }
        match u64::try_from(whole) {
            Ok(whole) => out.extend_from_slice(digits.format(whole).as_bytes()),
            Err(_) => out.extend_from_slice(digits.format(whole).as_bytes()),
        }
        if fraction > 0 {
            out.push(b'.');
            let padded = digits.format(UNIT + u64::from(fraction));
            out.extend_from_slice(padded[1..].trim_end_matches('0').as_bytes());
        }
    }

    /// Reads plain or exponent form; `None` if `word` is no number at all.
    #[inline]
    pub(crate) fn parse(word: &[u8]) -> Option<Result<Self>> {
        match text::number(word, 10) {
            Some(whole) => Some(Ok(whole.into())),
            None => parse_decimal(word),
        }
    }
}

#[cold]
fn overflow() -> Error {
    Error::new("overflow: the weight is too large (the limit is 2^64 - 1)")
}

/// Whether `text` opens with a minus sign, and what follows any sign.
fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

fn parse_decimal(word: &[u8]) -> Option<Result<Weight>> {
    /// Far beyond any line's length, so a larger exponent gives the same result, and sums with it cannot overflow.
    const MAX_EXPONENT: u64 = 1 << 40;
    let (negative, word) = split_sign(word);
    let (mantissa, exponent) = match word.iter().position(|byte| matches!(byte, b'e' | b'E')) {
        None => (word, 0),
        Some(at) => {
            let (below, digits) = split_sign(&word[at + 1..]);
            let size = text::is_digits(digits).then(|| text::number(digits, 10).unwrap_or(u64::MAX))?;
            (&word[..at], size.min(MAX_EXPONENT) as i64 * if below { -1 } else { 1 })
        }
    };
    let point = mantissa.iter().position(|&byte| byte == b'.');
    let (whole, fraction) = point.map_or((mantissa, &[][..]), |at| (&mantissa[..at], &mantissa[at + 1..]));
    let digits = whole.iter().chain(fraction);
    if whole.len() + fraction.len() == 0 || !digits.clone().all(u8::is_ascii_digit) {
        return None;
    }
    // How many digits lie before the point once the value is counted in billionths.
    let kept = whole.len() as i64 + exponent + i64::from(PLACES);
    let mut digits = digits.map(|digit| i128::from(digit - b'0'));
    let mut value = 0i128;
    for _ in 0..kept {
        match digits.next() {
            None if value == 0 => break,
            digit => value = value * 10 + digit.unwrap_or(0),
        }
        if value > Weight::MAX.0 {
            return Some(Err(overflow()));
        }
    }
    let round_up = kept >= 0 && digits.next().is_some_and(|digit| digit >= 5);
    let magnitude = value + i128::from(round_up);
    Some(Weight(if negative { -magnitude } else { magnitude }).within_limit())
}

/// The quotient and remainder of `a * b / divisor`, if the quotient fits. `divisor` is below 2^127.
fn multiply_divide(a: u128, b: u128, divisor: u128) -> Option<(u128, u128)> {
    if let Some(product) = a.checked_mul(b) {
        return Some((product / divisor, product % divisor));
    }
    // Long multiplication, a bit of `b` at a time, reducing as it goes.
    let mut quotient = 0u128;
    let mut remainder = 0u128;
    for bit in (0..u128::BITS).rev() {
        let taken = b >> bit & 1;
        let doubled = 2 * remainder;
        let sum = doubled % divisor + taken * (a % divisor);
        let carry = doubled / divisor + sum / divisor;
        quotient = quotient.checked_mul(2)?.checked_add(taken * (a / divisor))?.checked_add(carry)?;
        remainder = sum % divisor;
    }
    Some((quotient, remainder))
}

impl From<u64> for Weight {
    #[inline]
    fn from(whole: u64) -> Self {
        Self(i128::from(whole) * i128::from(UNIT))
    }
}

impl FromStr for Weight {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        Self::parse(word.as_bytes()).unwrap_or_else(|| Err(Error::new("not a number")))
    }
}

impl Add for Weight {
    type Output = Self;

    /// Cannot wrap in practice: there is room for 2^33 stacks of the largest weight.
    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Weight {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Weight {
    type Output = Self;

    /// The difference, or zero if `other` is the larger. [`Weight::minus`] keeps the sign.
    #[inline]
    fn sub(self, other: Self) -> Self {
        self.minus(other).max(Self::ZERO)
    }
}

impl Sum for Weight {
    fn sum<I: Iterator<Item = Self>>(weights: I) -> Self {
        weights.fold(Self::ZERO, Add::add)
    }
}

impl fmt::Display for Weight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut digits = Vec::new();
        self.magnitude().push_to(&mut digits);
        f.pad_integral(!self.is_negative(), "", &String::from_utf8_lossy(&digits))
    }
}

impl fmt::Debug for Weight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
