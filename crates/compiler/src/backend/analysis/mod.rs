//! Facts about a function that passes and emission ask for. No analysis changes the function.

pub mod alignment;
pub mod cost;
pub mod guesses;
pub mod lane_constants;
pub mod liveness;
pub mod packs;
pub mod ranges;
pub mod segments;
pub mod shapes;
pub mod steps;
pub mod suspensions;
pub mod width;
