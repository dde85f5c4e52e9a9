//! Programs.

use super::prelude::*;

entry_points!();
