//! Collects the text that a launch prints, and writes it when the launch ends.

use parking_lot::Mutex;

/// The text that the work-items of one launch have printed.
pub struct Output {
    text: Mutex<Vec<u8>>,
    limit: usize,
}

impl Output {
    pub fn new(limit: usize) -> Self {
        Self {
            text: Mutex::default(),
            limit,
        }
    }

    /// Returns the most bytes that the launch may print.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// Adds all of `more` or, if that would pass the limit, nothing.
    pub fn append(&self, more: &[u8]) -> Option<()> {
        let mut text = self.text.lock();
        (text.len() + more.len() <= self.limit).then(|| text.extend_from_slice(more))
    }

    /// Writes through C's `stdout`, so that the text stays in order with the host's own.
    pub fn flush(self) {
        unsafe extern "C" {
            static mut stdout: *mut libc::FILE;
        }
        let text = self.text.into_inner();
        if !text.is_empty() {
            // SAFETY: `text` is valid for its length, and C's streams have their own locks.
            unsafe {
                libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
                libc::fflush(stdout);
            }
        }
    }
}
