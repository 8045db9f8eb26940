//! A pull reader of JSON, which every JSON format shares.
//!
//! It is ours rather than `serde_json` because names are bytes (perf writes strings that are not
//! UTF-8), a string needs a limit before it is in memory, weights must not pass through `f64`, and
//! a tree of any depth must be read without recursion.
//!
//! Keys, strings and numbers each have a short path for their usual form: whole in memory, with no blank before
//! them and no escape in them. Anything else, and every error, is left to the general path.

use std::io::Read;

use super::escapes;
use super::plain_number::PlainNumber;
use super::window::JsonWindow;
use crate::error::{Error, Result};
use crate::sys::text;

/// How deep a value may nest that [`JsonReader::skip`] passes over.
const MAX_SKIPPED_DEPTH: usize = 1000;

/// Reads an object as a `match` on each of its keys. The values of other keys are passed over.
macro_rules! read_object {
    ($json:expr, { $($key:pat $(if $guard:expr)? => $read:expr,)+ }) => {{
        $json.object()?;
        while let Some(key) = $json.key()? {
            match key {
                $($key $(if $guard)? => $read,)+
                _ => $json.skip()?,
            }
        }
    }};
}
pub(crate) use read_object;

/// The caller keeps track of nesting: after [`JsonReader::object`] it calls [`JsonReader::key`] until that
/// gives `None`, and after [`JsonReader::array`], [`JsonReader::item`] until that gives false.
pub struct JsonReader<'a> {
    pub text: JsonWindow<'a>,
    /// Whether an object or array has just opened, so that no comma is due.
    just_opened: bool,
    /// The last string, if it could not be lent from the text.
    unescaped: Vec<u8>,
    /// Room for the key in [`JsonReader::members`].
    spare_key: Vec<u8>,
    /// The brackets that are open in the value that is being passed over.
    skipped_brackets: Vec<u8>,
}

impl<'a> JsonReader<'a> {
    /// `format` is what messages call the text, as in "bad perf JSON at column 3".
    pub fn new(source: &'a mut dyn Read, format: &'static str) -> Self {
        Self {
            text: JsonWindow::new(source, format),
            just_opened: false,
            unescaped: Vec::new(),
            spare_key: Vec::new(),
            skipped_brackets: Vec::new(),
        }
    }

    /// The next byte that is not a blank, unless the input ends first.
    #[inline]
    pub fn peek_or_end(&mut self) -> Result<Option<u8>> {
        loop {
            let rest = self.text.rest();
            if let Some(at) = rest.iter().position(|byte| !matches!(byte, b' ' | b'\t' | b'\n' | b'\r')) {
                let byte = rest[at];
                self.text.skip(at);
                return Ok(Some(byte));
            }
            self.text.skip(rest.len());
            if !self.text.extend()? {
                return Ok(None);
            }
        }
    }

    /// The first byte of the next token.
    #[inline(always)]
    pub fn peek(&mut self) -> Result<u8> {
        match self.text.rest().first() {
            Some(&byte) if byte > b' ' => Ok(byte),
            _ => self.peek_past_blanks(),
        }
    }

    fn peek_past_blanks(&mut self) -> Result<u8> {
        loop {
            match self.peek_or_end()? {
                Some(byte) => return Ok(byte),
                None => self.text.demand_more()?,
            }
        }
    }

    #[cold]
    fn unexpected(&mut self, wanted: &str) -> Error {
        self.text.fault(format_args!("expected {wanted}"))
    }

    #[inline]
    fn expect(&mut self, byte: u8, wanted: &str) -> Result<()> {
        if self.peek()? != byte {
            return Err(self.unexpected(wanted));
        }
        self.text.skip(1);
        Ok(())
    }

    #[inline]
    pub fn object(&mut self) -> Result<()> {
        self.just_opened = true;
        self.expect(b'{', "an object")
    }

    #[inline]
    pub fn array(&mut self) -> Result<()> {
        self.just_opened = true;
        self.expect(b'[', "an array")
    }

    /// Takes the comma before another member, or the closing bracket.
    #[inline(always)]
    fn goes_on(&mut self, close: u8, wanted: &str) -> Result<bool> {
        let byte = self.peek()?;
        let just_opened = std::mem::take(&mut self.just_opened);
        if byte == close || byte == b',' && !just_opened {
            self.text.skip(1);
        } else if !just_opened {
            return Err(self.unexpected(wanted));
        }
        Ok(byte != close)
    }

    /// Whether the open array has another item.
    #[inline(always)]
    pub fn item(&mut self) -> Result<bool> {
        self.goes_on(b']', "`,` or `]`")
    }

    /// The next key of the open object. Its value follows.
    #[inline(always)]
    pub fn key(&mut self) -> Result<Option<&[u8]>> {
        if !self.goes_on(b'}', "`,` or `}`")? {
            return Ok(None);
        }
        self.peek()?;
        match self.plain_string() {
            Some((len, b':')) => Ok(Some(&self.text.take(len + 1)[1..len - 1])),
            _ => self.any_key(),
        }
    }

    /// If a string without escapes is next and in memory: its length with quotes, and the byte after it.
    #[inline(always)]
    fn plain_string(&self) -> Option<(usize, u8)> {
        let [b'"', inside @ ..] = self.text.rest() else { return None };
        let len = escapes::plain_prefix(inside);
        let [b'"', next, ..] = inside[len..] else { return None };
        Some((len + 2, next))
    }

    #[inline(never)]
    fn any_key(&mut self) -> Result<Option<&[u8]>> {
        let len = self.measure_string("a key in double quotes")?;
        self.unescape(len)?;
        self.expect(b':', "`:`")?;
        Ok(Some(&self.unescaped))
    }

    #[inline(always)]
    pub fn string(&mut self) -> Result<&[u8]> {
        self.peek()?;
        match self.plain_string() {
            Some((len, _)) => Ok(&self.text.take(len)[1..len - 1]),
            None => self.any_string(),
        }
    }

    #[inline(never)]
    fn any_string(&mut self) -> Result<&[u8]> {
        let len = self.measure_string("a string")?;
        self.unescape(len)?;
        Ok(&self.unescaped)
    }

    /// A string, or nothing for `null`.
    #[inline]
    pub fn string_or_null(&mut self) -> Result<&[u8]> {
        if self.null()? { Ok(b"") } else { self.string() }
    }

    /// A copy of [`JsonReader::string_or_null`].
    pub fn owned_string(&mut self) -> Result<Vec<u8>> {
        Ok(self.string_or_null()?.to_vec())
    }

    /// A string that we wrote for a name, as the bytes of that name.
    pub fn name(&mut self) -> Result<Vec<u8>> {
        Ok(super::escapes::restore_name(self.string()?).into_owned())
    }

    /// Brings the next string into memory. Gives its length with quotes.
    fn measure_string(&mut self, wanted: &str) -> Result<usize> {
        if self.peek()? != b'"' {
            return Err(self.unexpected(wanted));
        }
        let mut len = 1;
        loop {
            let rest = self.text.rest();
            len += escapes::plain_prefix(rest.get(len..).unwrap_or_default());
            match rest.get(len) {
                Some(b'"') => return Ok(len + 1),
                Some(b'\\') => len += 2,
                Some(b'\t') => len += 1,
                Some(_) => {
                    self.text.skip(len);
                    return Err(self.text.fault("a line break or control character inside a string"));
                }
                None => self.text.demand_more()?,
            }
        }
    }

    fn unescape(&mut self, len: usize) -> Result<()> {
        self.unescaped.clear();
        let outcome = escapes::unescape(&self.text.rest()[1..len - 1], &mut self.unescaped);
        self.text.skip(outcome.err().map_or(len, |at| at + 1));
        outcome.map_err(|_| self.text.fault("an unknown escape in a string"))
    }

    /// Reads a number, `true`, `false` or `null` with `parse`. If that fails, the word is not consumed.
    #[inline]
    fn word<T>(&mut self, wanted: &str, parse: impl FnOnce(&[u8]) -> Option<Result<T>>) -> Result<T> {
        self.peek()?;
        let is_end = |byte: &u8| !byte.is_ascii_alphanumeric() && !matches!(byte, b'.' | b'-' | b'+');
        let mut len = 0;
        // Every format is an object, so a word cannot be the last thing in the text.
        loop {
            if let Some(more) = self.text.rest()[len..].iter().position(is_end) {
                len += more;
                break;
            }
            len = self.text.rest().len();
            self.text.demand_more()?;
        }
        let parsed = parse(&self.text.rest()[..len]).ok_or_else(|| self.unexpected(wanted))?;
        let value = parsed.map_err(|error| self.text.fault(error))?;
        self.text.skip(len);
        Ok(value)
    }

    /// Takes a `null`, if one is next.
    #[inline(always)]
    pub fn null(&mut self) -> Result<bool> {
        Ok(self.peek()? == b'n' && self.take_null().map(|()| true)?)
    }

    fn take_null(&mut self) -> Result<()> {
        self.word("a value", |word| (word == b"null").then_some(Ok(())))
    }

    /// Calls `each` at every item of an array.
    #[inline]
    pub fn items(&mut self, mut each: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.array()?;
        while self.item()? {
            each(self)?;
        }
        Ok(())
    }

    /// Reads an object for the value of one key, passing over the rest.
    pub fn member<T>(
        &mut self,
        key: &str,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut value = None;
        read_object!(self, {
            found if found == key.as_bytes() => value = Some(read(self)?),
        });
        Ok(value)
    }

    /// Calls `read` at every value of an object, with a copy of its key.
    #[inline]
    pub fn members(&mut self, mut read: impl FnMut(&mut Self, &[u8]) -> Result<()>) -> Result<()> {
        let mut key = std::mem::take(&mut self.spare_key);
        self.object()?;
        while let Some(text) = self.key()? {
            text.clone_into(&mut key);
            read(self, &key)?;
        }
        self.spare_key = key;
        Ok(())
    }

    /// An array, held whole. `null` is an empty one.
    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut list = Vec::new();
        if !self.null()? {
            self.items(|json| read(json).and_then(|item| json.text.hold(&mut list, item)))?;
        }
        Ok(list)
    }

    /// Passes over any value, checking its syntax.
    #[inline]
    pub fn skip(&mut self) -> Result<()> {
        match self.peek()? {
            b'"' => self.string().map(drop),
            b'{' | b'[' => self.skip_nested(),
            b'0'..=b'9' if self.plain_number(|_| Some(())).is_some() => Ok(()),
            _ => self.word("a value", |word| is_value(word).then_some(Ok(()))),
        }
    }

    fn skip_nested(&mut self) -> Result<()> {
        self.skipped_brackets.clear();
        loop {
            match self.peek()? {
                b'{' | b'[' if self.skipped_brackets.len() == MAX_SKIPPED_DEPTH => {
                    return Err(self.text.fault("it is nested deeper than the limit of 1,000 levels"));
                }
                bracket @ (b'{' | b'[') => {
                    self.skipped_brackets.push(bracket);
                    self.text.skip(1);
                    self.just_opened = true;
                }
                _ => self.skip()?,
            }
            loop {
                let Some(&bracket) = self.skipped_brackets.last() else { return Ok(()) };
                let has_more = if bracket == b'{' { self.key()?.is_some() } else { self.item()? };
                if has_more {
                    break;
                }
                self.skipped_brackets.pop();
            }
        }
    }

    /// Takes the next value if it is a [`PlainNumber`] with no blank before it, and `convert` accepts it.
    #[inline(always)]
    pub fn plain_number<T>(&mut self, convert: impl FnOnce(PlainNumber) -> Option<T>) -> Option<T> {
        let (number, len) = PlainNumber::opening(self.text.rest().first_chunk()?)?;
        convert(number).inspect(|_| self.text.skip(len))
    }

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
        self.peek()?;
        match self.plain_number(|number| T::try_from(number.scaled(0)?.into()).ok()) {
            Some(value) => Ok(value),
            None => self.number("a whole number", |word| T::try_from(parse_integer(word)?).ok().map(Ok)),
        }
    }

    /// The nearest `f64`. Use it only for a value that the writer also held as a float.
    #[inline(always)]
    pub fn float(&mut self) -> Result<f64> {
        self.peek()?;
        self.plain_number(PlainNumber::to_f64).map_or_else(|| self.any_float(), Ok)
    }

    #[inline(never)]
    fn any_float(&mut self) -> Result<f64> {
        self.number("a number", |word| parse_float(word).map(Ok))
    }

    pub fn boolean(&mut self) -> Result<bool> {
        self.word("`true` or `false`", |word| {
            matches!(word, b"true" | b"false").then_some(Ok(word == b"true"))
        })
    }

    /// `None` for `null`, and else what `read` gives.
    #[inline(always)]
    pub fn optional<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        if self.null()? { Ok(None) } else { read(self).map(Some) }
    }

    /// Whether a number without quotes is next.
    #[inline(always)]
    pub fn is_at_number(&mut self) -> Result<bool> {
        Ok(matches!(self.peek()?, b'0'..=b'9' | b'-'))
    }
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

/// Whether a word without quotes passes as a value. Python writes `NaN` and `Infinity`, though JSON has neither.
#[inline]
fn is_value(word: &[u8]) -> bool {
    match word.strip_prefix(b"-").unwrap_or(word) {
        number @ [b'0'..=b'9', ..] => {
            number.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-'))
        }
        b"Infinity" => true,
        _ => matches!(word, b"true" | b"false" | b"null" | b"NaN"),
    }
}
