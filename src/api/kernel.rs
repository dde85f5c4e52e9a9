//! Kernel objects.

use super::prelude::*;

entry_points!();
