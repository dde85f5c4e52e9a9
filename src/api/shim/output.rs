//! The pointers through which a call returns values to the application.
//!
//! Each type stands for the promise that the pointer is null, or can be written until the call
//! returns. It need not be aligned. Writing through a null pointer does nothing, as most results
//! are optional. No type here is `Send`, so none can be stored in an object or a command.

use super::parameter::{Length, Parameter};
use super::traced::add_pointee;
use crate::Result;
use crate::activity::Fields;
use std::ffi::c_void;
use std::marker::PhantomData;

/// A pointer to room for one `T`, or null.
#[derive(Clone, Copy)]
pub struct Out<T>(*mut T);

impl<T: 'static> Parameter for Out<T> {
    type Raw = *mut T;
    type Companion = ();

    unsafe fn from_raw(raw: *mut T, (): ()) -> Result<Self> {
        Ok(Self(raw))
    }

    unsafe fn trace_pointee(raw: *mut T, (): (), name: &'static str, args: &mut Fields) {
        // SAFETY: a call that succeeds has written the value.
        unsafe { add_pointee(args, name, raw, None) }
    }
}

impl<T> Out<T> {
    /// What stands for a result that the call does not have.
    pub const NULL: Self = Self(std::ptr::null_mut());

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn set(&self, value: T) {
        if !self.is_null() {
            // SAFETY: the caller of the API promised room behind a pointer that is not null.
            unsafe { self.0.write_unaligned(value) };
        }
    }
}

/// A pointer to room for as many elements as the parameter in its `#[len(..)]` says, or null.
/// `C` is the pointee type in the C signature.
#[derive(Clone, Copy)]
pub struct OutArray<T, C = T> {
    pointer: *mut T,
    capacity: usize,
    declared: PhantomData<C>,
}

/// A `void *` with its size in bytes.
pub type OutBytes = OutArray<u8, c_void>;

impl<T, C> Parameter for OutArray<T, C> {
    type Raw = *mut C;
    type Companion = Length;

    unsafe fn from_raw(raw: *mut C, Length(capacity): Length) -> Result<Self> {
        // SAFETY: this function has the same contract.
        Ok(unsafe { Self::new(raw.cast(), capacity) })
    }
}

impl<T, C> OutArray<T, C> {
    /// Pairs a pointer with a capacity that is not a parameter of the call.
    ///
    /// # Safety
    /// `pointer` must be null, or valid for writing `capacity` elements while the result is in use.
    pub unsafe fn new(pointer: *mut T, capacity: usize) -> Self {
        Self {
            pointer,
            capacity,
            declared: PhantomData,
        }
    }

    pub fn is_null(&self) -> bool {
        self.pointer.is_null()
    }

    /// Returns the capacity that the application gave, even if the pointer is null.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub fn as_ptr(&self) -> *mut T {
        self.pointer
    }

    /// Writes as many of `values` as there is room for. The others are not taken from the iterator.
    pub fn fill(&self, values: impl IntoIterator<Item = T>) {
        if !self.is_null() {
            for (index, value) in values.into_iter().take(self.capacity).enumerate() {
                // SAFETY: room for `capacity` elements was promised, and the index is below that.
                unsafe { self.pointer.add(index).write_unaligned(value) };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_array_takes_no_more_values_than_it_has_room_for() {
        let mut memory = [0u32; 4];
        let mut values = 1..;
        // SAFETY: the array has more than two elements.
        unsafe { OutArray::<u32>::new(memory.as_mut_ptr(), 2) }.fill(&mut values);
        assert_eq!(memory, [1, 2, 0, 0]);
        assert_eq!(values.next(), Some(3));
    }
}
