//! Parses the option strings of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

use crate::device::{Rules, Version};
use softgen_abi::program::UNOPTIMISED_ATTRIBUTE;
use softgen_abi::wire::{Remark, RemarkKind};

/// The greatest length of an option string, in bytes.
pub const MAX_LENGTH: usize = 1 << 20;

/// The options that are passed on to clang unchanged.
const FOR_CLANG: &[&str] = &[
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-single-precision-constant",
    "-cl-uniform-work-group-size",
    "-cl-unsafe-math-optimizations",
    "-w",
    "-Werror",
];

/// The options that are accepted and have no effect. They permit something that softgen does not
/// do, or they tune Intel's own compiler.
const IGNORED: &[&str] = &[
    // OpenCL 1.2 spells the linker's option this way.
    "-cl-no-signed-zeroes",
    "-cl-no-subgroup-ifp",
    "-cl-strict-aliasing",
    "-g",
];
const IGNORED_PREFIXES: &[&str] = &["-cl-intel-", "-ze-"];

/// The step of a build that an option string is given to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// `clCompileProgram` or `clBuildProgram`, which take the same options.
    Compile,
    /// `clLinkProgram`.
    Link,
}

/// The effects of options that a program keeps beside its code, and that its binary stores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ProgramFlags {
    pub denorms_are_zero: bool,
    pub kernel_arg_info: bool,
    /// Intel's compiler is told that a buffer may have 4 GiB or more.
    pub large_buffers: bool,
}

/// A parsed option string.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BuildOptions {
    /// The version that `-cl-std` asks for.
    pub language: Option<Version>,
    /// The arguments to pass on to clang.
    pub for_clang: Vec<String>,
    pub flags: ProgramFlags,
    /// Whether `-cl-fp32-correctly-rounded-divide-sqrt` was given.
    pub correctly_rounded: bool,
    pub create_library: bool,
    /// What the real driver makes of the options, where that is not what the specification says.
    pub remarks: Vec<Remark>,
}

impl BuildOptions {
    /// Parses `text` for a driver with these rules. The error names the option that is wrong.
    pub fn parse(text: &str, stage: Stage, rules: &Rules) -> Result<Self, String> {
        if text.len() > MAX_LENGTH {
            return Err(format!(
                "the options have {} bytes, over the limit of {MAX_LENGTH}",
                text.len()
            ));
        }
        let mut options = Self::default();
        let mut link_options = false;
        let mut words = split(text)?.into_iter().peekable();
        while let Some(word) = words.next() {
            // The value of a two-letter option is joined to it, or is the next word.
            let mut value = || match &word[2..] {
                "" => words
                    .next()
                    .filter(|value| !value.is_empty())
                    .ok_or(format!("{word} needs a value")),
                joined => Ok(joined.to_owned()),
            };
            match (stage, word.get(..2), word.as_str()) {
                (Stage::Compile, Some(flag @ ("-D" | "-U" | "-I")), _) => {
                    options.for_clang.extend([flag.to_owned(), value()?]);
                }
                (Stage::Compile, Some("-x"), _) => match value()?.as_str() {
                    // SPIR is recognised by its magic number, so this option adds nothing.
                    "spir" => (),
                    other => return Err(format!("-x takes 'spir', not '{other}'")),
                },
                (Stage::Compile, _, "-spir-std=1.2") => (),
                (Stage::Link, _, "-create-library") => options.create_library = true,
                (Stage::Link, _, "-enable-link-options") => link_options = true,
                (Stage::Compile, ..) if rules.language.options.knows(&word) => {
                    if rules.language.options.takes_value(&word) {
                        words.next_if(|value| !value.starts_with('-'));
                    }
                    if options.add_flag(word.clone()).is_err() {
                        let message = format!("OpenCL has no option '{word}'");
                        options
                            .remarks
                            .push(Remark::new(RemarkKind::NonStandard, message));
                    }
                }
                _ => options.add_flag(word)?,
            }
        }
        if link_options && !options.create_library {
            return Err("-enable-link-options needs -create-library".into());
        }
        if stage == Stage::Compile {
            options.remarks.extend(refusals(text, rules));
        }
        Ok(options)
    }

    fn add_flag(&mut self, word: String) -> Result<(), String> {
        match word.as_str() {
            "-cl-denorms-are-zero" => self.flags.denorms_are_zero = true,
            "-cl-intel-greater-than-4GB-buffer-required"
            | "-ze-opt-greater-than-4GB-buffer-required" => self.flags.large_buffers = true,
            "-cl-kernel-arg-info" => self.flags.kernel_arg_info = true,
            "-cl-fp32-correctly-rounded-divide-sqrt" => {
                self.correctly_rounded = true;
                self.for_clang.push(word);
            }
            // The code is optimised all the same, but Intel's compiler would choose another width.
            "-cl-opt-disable" => {
                let arguments = ["-default-function-attr", UNOPTIMISED_ATTRIBUTE];
                self.for_clang.extend(arguments.map(String::from));
            }
            flag if FOR_CLANG.contains(&flag) => {
                self.flags.denorms_are_zero |= matches!(
                    flag,
                    "-cl-fast-relaxed-math" | "-cl-unsafe-math-optimizations"
                );
                self.for_clang.push(word);
            }
            flag if IGNORED.contains(&flag) => (),
            flag if IGNORED_PREFIXES
                .iter()
                .any(|prefix| flag.starts_with(prefix)) => {}
            flag => match flag.strip_prefix("-cl-std=") {
                Some(name) => self.language = Some(parse_language(name)?),
                None => return Err(format!("unknown option '{flag}'")),
            },
        }
        Ok(())
    }
}

/// Returns a remark for each word of `text` that the real driver takes for an unknown option.
///
/// The real drivers end a word only at a space outside quotes, and compare it with its quotes.
fn refusals(text: &str, rules: &Rules) -> Vec<Remark> {
    let known = &rules.language.options;
    let (mut in_double, mut in_single, mut previous) = (false, false, ' ');
    let ends_word = |character| {
        in_double ^= character == '"' && previous != '\\';
        in_single ^= character == '\'' && previous != '\\';
        previous = character;
        character == ' ' && !in_double && !in_single
    };
    let mut words = text
        .split(ends_word)
        .filter(|word| !word.is_empty())
        .peekable();
    let mut remarks = Vec::new();
    while let Some(word) = words.next() {
        if known.takes_value(word) {
            words.next();
        } else if !known.knows(word) {
            // A value would only be refused in its turn.
            words.next_if(|value| !value.starts_with('-'));
            let message = format!("it does not know the option '{}'", word.escape_debug());
            remarks.push(Remark::new(RemarkKind::Refused, message));
        }
    }
    remarks
}

fn parse_language(name: &str) -> Result<Version, String> {
    let number = name.strip_prefix("CL").or(name.strip_prefix("cl"));
    let known = number.filter(|number| ["1.0", "1.1", "1.2", "2.0", "3.0", "3.1"].contains(number));
    known
        .and_then(Version::parse)
        .ok_or_else(|| format!("'{name}' is no value of -cl-std: try CL1.1, CL1.2, CL2.0 or CL3.0"))
}

/// Splits `text` into words at white space.
///
/// Double quotes group anywhere and are dropped, and a backslash escapes a double quote or a space.
/// Unlike in a shell, single quotes group only at the start of a word or right after `-I` or `-D`,
/// and other backslashes are kept, so that `-DEND='\n'` defines a character.
fn split(text: &str) -> Result<Vec<String>, String> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        if quote.is_none() && character.is_ascii_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (None, '"') => quote = Some('"'),
            (None, '\'') if matches!(word.as_str(), "" | "-I" | "-D") => quote = Some('\''),
            (None | Some('"'), '\\') => {
                word.push(
                    characters
                        .next_if(|next| matches!(next, '"' | ' '))
                        .unwrap_or('\\'),
                );
            }
            _ => word.push(character),
        }
    }
    if let Some(open) = quote {
        return Err(format!("a {open} in the options is never closed"));
    }
    words.extend(word);
    Ok(words)
}
