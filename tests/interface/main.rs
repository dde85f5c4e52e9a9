//! Pins the released interface, so that a change cannot break it unseen.
//!
//! Each test observes one part of the interface as a set of facts, which are lines of text. Each
//! folder `release-X.Y` holds the facts that the build of that release gave. All of them must still
//! be observed, so an addition passes while a removal or a change fails. Never edit those files.
//!
//! | Variable | Effect |
//! | --- | --- |
//! | `INTERFACE_BUILD=FOLDER` | Observes the `softgen` and `libsoftgen.so` in that folder |
//! | `INTERFACE_RECORD=X.Y` | First writes the facts to `release-X.Y`, except where it has them |

#[path = "../common/mod.rs"]
mod common;

mod client;
mod command_line;
mod device_specs;
mod facts;
mod json;
mod junit;
mod symbols;
mod variables;
mod workspace;
