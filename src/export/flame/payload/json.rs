//! Values as JSON, for the payload's many small objects.

use std::borrow::Cow;
use std::io::Write;

use crate::model::Weight;
use crate::wire::flame::stored_text;
use crate::wire::json::{push_array, push_integer, push_object, push_string};

pub trait ToJson {
    fn push_json(self, out: &mut Vec<u8>);
}

/// A value that is written already.
pub struct Json(pub Vec<u8>);

/// The items of an iterator as an array.
pub struct Array<I>(pub I);

/// Users' bytes, as a string that gives them back.
#[derive(Clone, Copy)]
pub struct Stored<'a>(pub &'a [u8]);

/// Makes the [`Json`] of an object: `object! { "name" => name, key::UNIT => unit }`.
macro_rules! object {
    ($($key:expr => $value:expr),* $(,)?) => {{
        let mut out = vec![b'{'];
        $($crate::export::flame::payload::json::ToJson::push_json(
            $value,
            $crate::wire::json::Members(&mut out).key($key),
        );)*
        out.push(b'}');
        $crate::export::flame::payload::json::Json(out)
    }};
}
pub(super) use object;

impl Json {
    pub fn of(value: impl ToJson) -> Self {
        let mut out = Vec::new();
        value.push_json(&mut out);
        Self(out)
    }
}

/// An object whose keys are numbers.
pub fn by_number<T: ToJson>(members: impl Iterator<Item = (u64, T)>) -> Json {
    let (keys, values): (Vec<String>, Vec<T>) =
        members.map(|(number, value)| (number.to_string(), value)).unzip();
    let mut out = Vec::new();
    push_object(&mut out, keys.iter().map(String::as_bytes).zip(values), |out, value| value.push_json(out));
    Json(out)
}

impl ToJson for Json {
    fn push_json(mut self, out: &mut Vec<u8>) {
        out.append(&mut self.0);
    }
}

impl<I: IntoIterator<Item: ToJson>> ToJson for Array<I> {
    fn push_json(self, out: &mut Vec<u8>) {
        push_array(out, self.0, |out, item| item.push_json(out));
    }
}

impl<T: ToJson> ToJson for Option<T> {
    fn push_json(self, out: &mut Vec<u8>) {
        match self {
            Some(value) => value.push_json(out),
            None => out.extend_from_slice(b"null"),
        }
    }
}

impl ToJson for &str {
    fn push_json(self, out: &mut Vec<u8>) {
        push_string(out, self.as_bytes());
    }
}

impl ToJson for Cow<'_, str> {
    fn push_json(self, out: &mut Vec<u8>) {
        push_string(out, self.as_bytes());
    }
}

impl ToJson for Stored<'_> {
    fn push_json(self, out: &mut Vec<u8>) {
        stored_text(self.0).push_json(out);
    }
}

impl ToJson for Weight {
    #[inline]
    fn push_json(self, out: &mut Vec<u8>) {
        self.push_to(out);
    }
}

impl ToJson for bool {
    fn push_json(self, out: &mut Vec<u8>) {
        out.extend_from_slice(if self { b"true" } else { b"false" });
    }
}

impl ToJson for f64 {
    fn push_json(self, out: &mut Vec<u8>) {
        // Writing to a `Vec` cannot fail.
        let _ = if self.is_finite() { write!(out, "{self}") } else { write!(out, "null") };
    }
}

macro_rules! integers_to_json {
    ($($integer:ty),*) => {$(
        impl ToJson for $integer {
            #[inline]
            fn push_json(self, out: &mut Vec<u8>) {
                push_integer(out, self);
            }
        }
    )*};
}
integers_to_json!(u32, u64, i64, usize);
