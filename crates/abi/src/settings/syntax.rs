//! How the values of settings are parsed from a variable's text, and written back as text.

use super::Variation;
use crate::frame::MAX_LANES;
use crate::kernel::Tier;
use std::ffi::{OsStr, OsString};
use std::path::{self, PathBuf};
use std::str::FromStr;
use std::time::Duration;

/// Parses text that is not blank, and returns `None` if it is invalid.
pub type Parser<T> = fn(&OsStr) -> Option<T>;

/// A way to write a value of type `T`.
pub struct Syntax<T> {
    /// The valid values, in words that can follow "expected".
    pub expected: &'static str,
    pub parse: Parser<T>,
}

pub const FLAG: Syntax<bool> = Syntax {
    expected: "0 or 1",
    parse: |text| number::<u8>(text).filter(|&n| n <= 1).map(|n| n == 1),
};

pub const LENIENT_FLAG: Syntax<bool> = Syntax {
    expected: "0 for off, anything else for on",
    parse: |text| Some(trimmed(text) != "0"),
};

pub const TEXT: Syntax<String> = Syntax {
    expected: "text",
    parse: |text| Some(trimmed(text)),
};

pub const OPTIONAL_TEXT: Syntax<Option<String>> = Syntax {
    expected: "text",
    parse: |text| Some(Some(trimmed(text))),
};

pub const NAMES: Syntax<Vec<String>> = Syntax {
    expected: "names, separated by commas",
    parse: |text| {
        let names = text.to_str()?.split(',').map(str::trim);
        Some(
            names
                .filter(|name| !name.is_empty())
                .map(String::from)
                .collect(),
        )
    },
};

pub const PATH: Syntax<Option<PathBuf>> = Syntax {
    expected: "a path",
    parse: |text| Some(Some(text.into())),
};

/// A path for the compiler, whose current folder is not the host's.
pub const ABSOLUTE_PATH: Syntax<Option<PathBuf>> = Syntax {
    expected: "a path",
    parse: |text| path::absolute(text).ok().map(Some),
};

pub const SECONDS: Syntax<Option<Duration>> = Syntax {
    expected: "a positive number of seconds",
    parse: |text| {
        let seconds = number(text).filter(|&seconds: &f64| seconds > 0.0)?;
        Duration::try_from_secs_f64(seconds).ok().map(Some)
    },
};

pub const MEBIBYTES: Syntax<u64> = Syntax {
    expected: "a number of MiB",
    parse: number,
};

pub const THREAD_COUNT: Syntax<Option<usize>> = Syntax {
    expected: "a number from 1 to 1024",
    parse: |text| number(text).filter(|n| (1..=1024).contains(n)).map(Some),
};

pub const LANE_COUNT: Syntax<Option<u32>> = Syntax {
    expected: "a power of two up to 64",
    parse: |text| {
        let is_valid = |&lanes: &u32| lanes.is_power_of_two() && lanes as usize <= MAX_LANES;
        number(text).filter(is_valid).map(Some)
    },
};

pub const TIER: Syntax<Option<Tier>> = Syntax {
    expected: "quick or full",
    parse: |text| {
        let is_named = |tier: &Tier| tier.to_text() == *trimmed(text);
        [Tier::Quick, Tier::Full]
            .into_iter()
            .find(is_named)
            .map(Some)
    },
};

pub const VARIATION: Syntax<Option<Variation>> = Syntax {
    expected: "a seed, and optionally a colon and some of memory, commands, order, sub-groups and accuracy",
    parse: |text| text.to_str()?.parse().ok().map(Some),
};

pub const WORK_ITEM: Syntax<Option<[u64; 3]>> = Syntax {
    expected: "up to three numbers, separated by commas",
    parse: |text| parse_work_item(text.to_str()?).map(Some),
};

/// Reads a global id, also in the brackets in which a finding gives it.
pub fn parse_work_item(text: &str) -> Option<[u64; 3]> {
    let mut id = [0; 3];
    let numbers = text.trim().trim_matches(['[', ']']).split(',');
    for (dim, number) in numbers.enumerate() {
        *id.get_mut(dim)? = number.trim().parse().ok()?;
    }
    Some(id)
}

fn trimmed(text: &OsStr) -> String {
    text.to_string_lossy().trim().into()
}

fn number<T: FromStr>(text: &OsStr) -> Option<T> {
    text.to_str()?.trim().parse().ok()
}

/// A type that a setting can have.
pub trait Value: Default + Send + Sync {
    /// Returns the text that parses to this value. Empty text stands for an unset variable.
    fn to_text(&self) -> OsString;
}

impl Value for bool {
    fn to_text(&self) -> OsString {
        if *self { "1" } else { "0" }.into()
    }
}

impl Value for PathBuf {
    fn to_text(&self) -> OsString {
        self.into()
    }
}

impl Value for Duration {
    fn to_text(&self) -> OsString {
        self.as_secs_f64().to_string().into()
    }
}

impl Value for [u64; 3] {
    fn to_text(&self) -> OsString {
        self.map(|number| number.to_string()).join(",").into()
    }
}

impl Value for Vec<String> {
    fn to_text(&self) -> OsString {
        self.join(",").into()
    }
}

impl<T: Value> Value for Option<T> {
    fn to_text(&self) -> OsString {
        self.as_ref().map(T::to_text).unwrap_or_default()
    }
}

impl Tier {
    fn to_text(self) -> OsString {
        match self {
            Self::Quick => "quick".into(),
            Self::Full => "full".into(),
        }
    }
}

impl Value for Option<Tier> {
    fn to_text(&self) -> OsString {
        self.map(Tier::to_text).unwrap_or_default()
    }
}

impl Value for Option<Variation> {
    fn to_text(&self) -> OsString {
        self.map(|it| it.to_string().into()).unwrap_or_default()
    }
}

macro_rules! displayed_values {
    ($($type:ty),+) => {$(
        impl Value for $type {
            fn to_text(&self) -> OsString {
                self.to_string().into()
            }
        }
    )+};
}

displayed_values!(String, u32, u64, usize);

#[cfg(test)]
mod tests {
    use super::*;
    use std::fmt::Debug;

    /// Checks each `(text, value)`, that the value survives being written, and each invalid text.
    #[track_caller]
    fn check<T: Value + PartialEq + Debug>(
        syntax: Syntax<T>,
        valid: &[(&str, T)],
        invalid: &[&str],
    ) {
        for (text, value) in valid {
            assert_eq!((syntax.parse)(text.as_ref()).as_ref(), Some(value));
            assert_eq!((syntax.parse)(&value.to_text()).as_ref(), Some(value));
        }
        for text in invalid {
            assert_eq!((syntax.parse)(text.as_ref()), None, "{text}");
        }
    }

    #[test]
    fn flags() {
        check(FLAG, &[("0", false), (" 1 ", true)], &["2", "yes", "-1"]);
        check(
            LENIENT_FLAG,
            &[("0", false), ("1", true), ("yes", true)],
            &[],
        );
    }

    #[test]
    fn numbers() {
        check(
            THREAD_COUNT,
            &[("1", Some(1)), ("1024", Some(1024))],
            &["0", "1025", "two"],
        );
        check(
            LANE_COUNT,
            &[("1", Some(1)), ("64", Some(64))],
            &["0", "3", "128"],
        );
        check(MEBIBYTES, &[("0", 0), ("2048", 2048)], &["1G", "-1"]);
        let half = Some(Duration::from_millis(500));
        check(SECONDS, &[("0.5", half)], &["0", "-1", "nan", "inf", "1s"]);
    }

    #[test]
    fn names_and_paths() {
        let names = vec!["hoist".to_owned(), "bounds".to_owned()];
        check(NAMES, &[(" hoist, bounds,", names)], &[]);
        check(PATH, &[("a folder ", Some("a folder ".into()))], &[]);
        let absolute = std::env::current_dir().unwrap().join("dumps");
        check(ABSOLUTE_PATH, &[("dumps", Some(absolute))], &[]);
    }
}
