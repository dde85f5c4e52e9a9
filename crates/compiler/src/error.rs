//! Defines the compiler's error type, and how an error reads in a build log.

use crate::location::Location;
use std::fmt;

/// The reason why a program or a kernel cannot be built.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// A step failed as a whole, as when a binary is damaged or a limit is passed. The text is a
    /// clause, to which a caller may add context.
    Failed(String),
    /// The program breaks rules of the language, and there is one diagnostic for each fault.
    Invalid(Vec<Diagnostic>),
}

pub type Result<T> = std::result::Result<T, Error>;

/// One fault in a program. It prints in clang's form, so that editors can find the line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub location: Option<Location>,
    pub message: String,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self::Failed(message.into())
    }

    /// Returns the lines that this error adds to a build log.
    pub fn to_log(&self) -> String {
        match self {
            Self::Failed(cause) => format!("{}\n", Diagnostic::new(None, cause.trim_end())),
            Self::Invalid(_) => format!("{self}\n"),
        }
    }
}

impl Diagnostic {
    pub fn new(location: Option<Location>, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { location, message }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Failed(cause) => f.write_str(cause),
            Self::Invalid(diagnostics) => {
                let lines: Vec<_> = diagnostics.iter().map(Diagnostic::to_string).collect();
                f.write_str(&lines.join("\n"))
            }
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(f, "{location}: ")?;
        }
        write!(f, "error: {}", self.message)
    }
}

impl std::error::Error for Error {}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::new(message)
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Self {
        Self::new(message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_one_error_in_the_log_whatever_its_text_holds() {
        let failure = Error::new("the string \"error: x\" is damaged\n\n");
        assert_eq!(
            failure.to_log(),
            "error: the string \"error: x\" is damaged\n"
        );
    }

    #[test]
    fn each_diagnostic_has_a_line_of_the_log() {
        let location = Location {
            file: "a.cl".into(),
            line: 3,
            column: 7,
        };
        let error = Error::Invalid(vec![
            Diagnostic::new(Some(location), "first"),
            Diagnostic::new(None, "second"),
        ]);
        assert_eq!(error.to_log(), "a.cl:3:7: error: first\nerror: second\n");
    }
}
