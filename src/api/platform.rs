//! Platforms.

use super::prelude::*;

entry_points!();
