//! What lies behind the graph. Colours are `0xRRGGBB`.

use std::str::FromStr;

use super::colour_map::Rgb;

#[derive(Clone, Copy)]
pub enum Background {
    /// The colours at the top and at the bottom, in each scheme.
    Themed { light: [u32; 2], dark: [u32; 2] },
    /// One colour, whatever the reader prefers. The rest of the picture suits itself to it.
    Flat(u32),
}

impl Background {
    /// Whether the background is one dark colour, whichever scheme the reader prefers.
    pub fn is_dark(self) -> bool {
        let Self::Flat(colour) = self else { return false };
        let [_, red, green, blue] =
            colour.to_be_bytes().map(|channel| libm::pow(f64::from(channel) / 255.0, 2.2));
        // At this luminance, black and white text stand out equally.
        0.2126 * red + 0.7152 * green + 0.0722 * blue < 0.18
    }
}

impl Default for Background {
    fn default() -> Self {
        Self::Themed { light: [0xff_ffff; 2], dark: [0x14_171c; 2] }
    }
}

impl FromStr for Background {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let themed = |light, dark| Self::Themed { light: [0xfa_faf8, light], dark: [0x14_171c, dark] };
        match text {
            "yellow" => Ok(themed(0xf7_f1c4, 0x2b_2812)),
            "blue" => Ok(themed(0xdc_e7fb, 0x14_2340)),
            "green" => Ok(themed(0xdc_f2d8, 0x14_2c1b)),
            "grey" | "gray" => Ok(themed(0xe4_e5e7, 0x28_2b30)),
            _ => text.parse().map(|Rgb(colour)| Self::Flat(colour)),
        }
    }
}
