//! A list of objects that does not keep them alive.

use std::sync::{Arc, Weak};

/// Adding takes constant time on average, and the list stays within a few times the number of
/// objects that are alive.
pub struct WeakList<T>(Vec<Weak<T>>);

impl<T> Default for WeakList<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> WeakList<T> {
    pub fn push(&mut self, object: &Arc<T>) {
        if self.0.len() == self.0.capacity() {
            self.0.retain(|object| object.strong_count() > 0);
            self.0.reserve(self.0.len());
        }
        self.0.push(Arc::downgrade(object));
    }

    /// Returns the objects that are alive, from the oldest to the newest.
    pub fn to_vec(&self) -> Vec<Arc<T>> {
        self.0.iter().filter_map(Weak::upgrade).collect()
    }
}
