//! Writes the members of a JSON object straight into a buffer.

use serde::{Serialize, Serializer};

pub struct Fields<'a>(pub(super) &'a mut Vec<u8>);

impl Fields<'_> {
    /// Adds a member. `name` must need no escapes.
    #[inline]
    pub fn add(&mut self, name: &'static str, value: impl Serialize) {
        self.start(name);
        serde_json::to_writer(&mut *self.0, &value).expect("a vector takes any number of bytes");
    }

    /// Adds a time that is given in nanoseconds, in the microseconds that a trace counts in.
    pub(super) fn add_time(&mut self, name: &'static str, time: u64) {
        self.add(name, time / 1000);
        let digit = |unit: u64| b'0' + (time / unit % 10) as u8;
        self.0.extend([b'.', digit(100), digit(10), digit(1)]);
    }

    pub(super) fn add_object(&mut self, name: &'static str, members: impl FnOnce(&mut Self)) {
        self.start(name);
        self.object(members);
    }

    pub(super) fn object(&mut self, members: impl FnOnce(&mut Self)) {
        self.0.push(b'{');
        members(self);
        self.0.push(b'}');
    }

    #[inline]
    fn start(&mut self, name: &str) {
        if self.0.last() != Some(&b'{') {
            self.0.push(b',');
        }
        self.0.push(b'"');
        self.0.extend_from_slice(name.as_bytes());
        self.0.extend_from_slice(b"\":");
    }
}

/// A pointer or a handle. In JSON it is text, such as `"0x7f10"`, or `null`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Address(pub usize);

impl Serialize for Address {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Some(top_bit) = self.0.checked_ilog2() else {
            return serializer.serialize_none();
        };
        // The standard library's formatting takes several times as long.
        let mut text = *b"0x0000000000000000";
        let text = &mut text[..top_bit as usize / 4 + 3];
        for (place, digit) in text[2..].iter_mut().rev().enumerate() {
            *digit = b"0123456789abcdef"[(self.0 >> (4 * place)) & 15];
        }
        serializer.serialize_str(str::from_utf8(text).unwrap_or_default())
    }
}
