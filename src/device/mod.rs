//! The devices that can be emulated, and what each reports.
