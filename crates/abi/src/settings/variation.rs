//! A variation: the value of `--vary`, from which the driver and the compiler take their choices.

use std::fmt;
use std::str::FromStr;

/// Something that the specification and the real drivers leave open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freedom {
    /// What new memory holds, and whether the host sees the device's bytes or a copy.
    Memory,
    /// When commands run, and in what order.
    Commands,
    /// The order of work-groups, and of the sub-groups in each.
    Order,
    /// The size of sub-groups.
    SubGroups,
    /// The accuracy of the fast math functions.
    Accuracy,
}

impl Freedom {
    pub const ALL: [Self; 5] = [
        Self::Memory,
        Self::Commands,
        Self::Order,
        Self::SubGroups,
        Self::Accuracy,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Memory => "memory",
            Self::Commands => "commands",
            Self::Order => "order",
            Self::SubGroups => "sub-groups",
            Self::Accuracy => "accuracy",
        }
    }

    /// Returns the choices that this process makes, unless it does not take this freedom.
    #[inline]
    pub fn choices(self) -> Option<Choices> {
        let variation = super::VARY.get().filter(|it| it.takes[self as usize])?;
        Some(Choices {
            seed: variation.seed,
            state: scramble(scramble(variation.seed) ^ self as u64),
        })
    }
}

/// A seed, and the freedoms that it is applied to. It is written as `SEED` or `SEED:NAME,NAME`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variation {
    pub seed: u64,
    takes: [bool; Freedom::ALL.len()],
}

impl Variation {
    pub fn freedoms(self) -> impl Iterator<Item = Freedom> {
        let all = Freedom::ALL.into_iter();
        all.filter(move |&freedom| self.takes[freedom as usize])
    }

    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Returns the variation that makes the same choices for `freedom`, and takes no other.
    pub fn with_only(self, freedom: Freedom) -> Self {
        Self {
            takes: Freedom::ALL.map(|each| each == freedom),
            ..self
        }
    }
}

impl FromStr for Variation {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (seed, names) = text
            .split_once(':')
            .map_or((text, None), |(a, b)| (a, Some(b)));
        let seed = seed.trim().parse();
        let seed = seed.map_err(|_| "expected a whole number, as in `3` or `3:memory,order`")?;
        let mut takes = [names.is_none(); Freedom::ALL.len()];
        for name in names
            .into_iter()
            .flat_map(|names| names.split(','))
            .map(str::trim)
        {
            let mut all = Freedom::ALL.into_iter();
            let Some(freedom) = all.find(|it| it.name().eq_ignore_ascii_case(name)) else {
                let known = Freedom::ALL.map(Freedom::name).join(", ");
                return Err(format!("{name:?} is no freedom; the freedoms are {known}"));
            };
            takes[freedom as usize] = true;
        }
        Ok(Self { seed, takes })
    }
}

impl fmt::Display for Variation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.freedoms().map(Freedom::name).collect();
        match names.len() == Freedom::ALL.len() {
            true => write!(f, "{}", self.seed),
            false => write!(f, "{}:{}", self.seed, names.join(",")),
        }
    }
}

/// The source of one freedom's choices. Each choice is a function of the seed and of what is being
/// chosen for, so it is the same in every run, whichever other freedoms are taken.
#[derive(Clone, Copy, Debug)]
pub struct Choices {
    seed: u64,
    state: u64,
}

impl Choices {
    pub fn seed(self) -> u64 {
        self.seed
    }

    /// Whether every order is to be the reverse of a plain run's. Seed 1 has this meaning, so that
    /// the first seed which a user tries turns every pair round.
    pub fn reverses(self) -> bool {
        self.seed == 1
    }

    /// Returns the random bits for the choice with this number.
    pub fn bits(self, number: u64) -> u64 {
        scramble(self.state ^ scramble(number))
    }

    /// Returns one of `0..count` for the choice with this number.
    pub fn index(self, number: u64, count: usize) -> usize {
        (self.bits(number) % count as u64) as usize
    }

    /// Returns choices of their own for the thing with this name.
    pub fn for_name(self, name: &str) -> Self {
        let state = name
            .bytes()
            .fold(self.state, |state, byte| scramble(state ^ u64::from(byte)));
        Self { state, ..self }
    }
}

/// This is one step of the generator SplitMix64.
fn scramble(mut bits: u64) -> u64 {
    bits = bits.wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variation_is_written_as_it_is_read() {
        for (text, written) in [
            ("0", "0"),
            (" 3 : Order, memory ", "3:memory,order"),
            ("7:accuracy,sub-groups,order,commands,memory", "7"),
        ] {
            assert_eq!(text.parse::<Variation>().unwrap().to_string(), written);
        }
        for text in ["", "-1", "memory", "1:", "1:memory,", "1:time", "1.5"] {
            assert!(text.parse::<Variation>().is_err(), "{text}");
        }
    }
}
