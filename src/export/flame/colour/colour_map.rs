//! Colours that the user has fixed: those of names, as in `palette.map`, and those of the graph's accents.

use std::collections::BTreeMap;
use std::str::FromStr;

use bstr::ByteSlice;

use crate::error::{Error, Result};
use crate::export::flame::xml::put;
use crate::sys::text;

/// `0xRRGGBB`, written `#rrggbb` or `rgb(r,g,b)`.
#[derive(Clone, Copy)]
pub struct Rgb(pub u32);

impl FromStr for Rgb {
    type Err = ();

    fn from_str(written: &str) -> Result<Self, ()> {
        if let Some(digits) = written.strip_prefix('#').filter(|digits| digits.len() == 6) {
            return text::number(digits.as_bytes(), 16).map(|colour| Self(colour as u32)).ok_or(());
        }
        let channels = written.strip_prefix("rgb(").and_then(|rest| rest.strip_suffix(')')).ok_or(())?;
        match Vec::from_iter(channels.split(',').map(|channel| channel.trim().parse::<u8>().ok()))[..] {
            [Some(red), Some(green), Some(blue)] => Ok(Self(u32::from_be_bytes([0, red, green, blue]))),
            _ => Err(()),
        }
    }
}

/// Fixed colours, by frame name.
#[derive(Clone, Default)]
pub struct ColourMap(pub BTreeMap<Vec<u8>, Rgb>);

impl ColourMap {
    /// Reads lines of `name->rgb(r,g,b)`.
    pub fn parse(lines: &[Vec<u8>]) -> Result<Self> {
        let entry = |line: &Vec<u8>| {
            let parts = line.rsplit_once_str("->");
            let entry =
                parts.and_then(|(name, colour)| Some((name.to_vec(), colour.to_str().ok()?.parse().ok()?)));
            entry.ok_or_else(|| Error::new("a line is not `name->rgb(r,g,b)`").excerpt(line))
        };
        lines.iter().map(entry).collect::<Result<_>>().map(Self)
    }

    /// The lines that [`ColourMap::parse`] reads, by name.
    pub fn text(&self) -> Vec<u8> {
        let line = |(name, colour): (&Vec<u8>, &Rgb)| {
            let [_, red, green, blue] = colour.0.to_be_bytes();
            [name, format!("->rgb({red},{green},{blue})\n").as_bytes()].concat()
        };
        self.0.iter().flat_map(line).collect()
    }
}

/// The user's colours for controls, search matches and frame outlines. They override both schemes' sheets.
#[derive(Clone, Copy, Default)]
pub struct Accents {
    pub controls: Option<Rgb>,
    pub matches: Option<Rgb>,
    pub outlines: Option<Rgb>,
}

impl Accents {
    pub fn push_styles(self, out: &mut String) {
        let rules = [
            ("#bar,#app #bar button{color", self.controls),
            (".frames .match,.frames path.match{fill", self.matches),
            (".frames rect,.frames .wide{stroke", self.outlines),
        ];
        for (rule, colour) in rules {
            if let Some(Rgb(colour)) = colour {
                put!(out, "{rule}:#{colour:06x}}}\n");
            }
        }
    }
}
