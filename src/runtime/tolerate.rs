//! Lets a call go on that the specification forbids, if the real driver does.

use crate::check::Checker;
use crate::device::{Device, Leniency};
use crate::{Error, Result};
use softgen_abi::record::{Failure, Finding, FindingKind};

/// Decides on a call for which the specification requires `error`. If the driver of `device` has
/// `leniency`, the call goes on, and checking mode warns.
#[inline]
pub fn tolerate(device: &Device, leniency: Leniency, error: impl FnOnce() -> Error) -> Result<()> {
    if !device.has_leniency(leniency) {
        return Err(error());
    }
    Checker::report_call(|| {
        let Failure { error, message, .. } = error().to_failure();
        let driver = device.driver.name;
        let message = format!("{message}; driver `{driver}` accepts that, but others give {error}");
        Finding::new(FindingKind::NonStandard, message)
    });
    Ok(())
}

/// Is like `ensure!`, with a device and the name of a [`Leniency`] in front. See [`tolerate`].
macro_rules! ensure_or_tolerate {
    ($device:expr, $leniency:ident, $condition:expr, $code:expr, $($message:tt)+) => {
        if !$condition {
            $crate::runtime::tolerate::tolerate($device, $crate::device::Leniency::$leniency, || {
                $crate::Error::new($code, format!($($message)+))
            })?;
        }
    };
}

pub(crate) use ensure_or_tolerate;
