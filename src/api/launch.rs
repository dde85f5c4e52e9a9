//! Kernel launches.

use super::prelude::*;

entry_points!();
