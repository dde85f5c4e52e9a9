//! Devices.

use super::prelude::*;

entry_points!();
