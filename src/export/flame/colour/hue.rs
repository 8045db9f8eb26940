//! Families of colours, all light enough for dark text. A colour is `0xRRGGBB`.

/// A family of colours: all that lie between two.
#[derive(Clone, Copy, PartialEq)]
pub struct Hue {
    from: u32,
    to: u32,
}

pub const HOT: Hue = Hue { from: 0xf2_6b4e, to: 0xfc_cf55 };
pub const RED: Hue = Hue { from: 0xee_6a62, to: 0xf9_9a8e };
pub const ORANGE: Hue = Hue { from: 0xee_8c30, to: 0xfb_b560 };
pub const YELLOW: Hue = Hue { from: 0xd9_c232, to: 0xf2_e468 };
pub const GREEN: Hue = Hue { from: 0x5c_b85c, to: 0xa4_dd78 };
pub const AQUA: Hue = Hue { from: 0x44_c2be, to: 0x8a_e4dc };
pub const BLUE: Hue = Hue { from: 0x6c_9ff0, to: 0x9f_c4fa };
pub const PURPLE: Hue = Hue { from: 0xa8_8ae8, to: 0xcd_b2f6 };
pub const PINK: Hue = Hue { from: 0xee_8fb4, to: 0xf7_b3cd };
pub const TAN: Hue = Hue { from: 0xc0_9a78, to: 0xd8_b99a };
pub const OLIVE: Hue = Hue { from: 0xa3_ad5c, to: 0xbf_c784 };
pub const STEEL: Hue = Hue { from: 0x86_a9bd, to: 0xa6_c4d4 };
pub const HEAT: Hue = Hue { from: 0xfd_e9c4, to: 0xee_5a45 };
pub const GREY: Hue = Hue { from: 0xb4_b8be, to: 0xb4_b8be };

impl Hue {
    /// The colour `place` / 255 of the way between the ends. A `paleness` of 255 moves it a fifth towards white.
    fn at(self, place: u8, paleness: u8) -> u32 {
        let channel = |shift: u32| {
            let from = self.from >> shift & 255;
            let to = self.to >> shift & 255;
            let mixed = (from * u32::from(255 - place) + to * u32::from(place)) / 255;
            (mixed + (255 - mixed) * u32::from(paleness) / (5 * 255)) << shift
        };
        channel(16) | channel(8) | channel(0)
    }

    /// The colour at a fraction of the way from one end to the other.
    pub fn part_way(self, fraction: f64) -> u32 {
        self.at((255.0 * fraction) as u8, 0)
    }

    /// The colour that stands for the family in the legend.
    pub fn sample(self) -> u32 {
        self.at(110, 60)
    }

    /// One colour for each name, on every platform and in every run.
    pub fn colour_of(self, name: &[u8]) -> u32 {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        let mix = |hash: u64, &byte| (hash.rotate_left(23) ^ u64::from(byte)).wrapping_mul(ODD);
        let [place, paleness, ..] = name.iter().chain(b";;").fold(ODD, mix).to_be_bytes();
        self.at(place, paleness)
    }
}
