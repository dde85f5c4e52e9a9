//! Facts about a function that passes and emission ask for.

pub mod guesses;
pub mod liveness;
pub mod ranges;
pub mod shapes;
