//! The C entry points: each checks its arguments, then makes one call down.
