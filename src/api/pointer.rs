//! The pointers that the application passes in.
//!
//! Only an entry point's C shim can make one of these. Each carries the promise that the
//! specification asks of the caller: the pointer is null, or valid during the call for as many
//! elements as the call's other arguments say. None need be aligned.

use super::entry::Argument;
use crate::Result;
use crate::error::{bail, ensure};
use opencl_sys::{CL_INVALID_VALUE, cl_int};
use std::alloc::Layout;
use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_void};

/// A `const T *`.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct In<T>(*const T);

/// A `T *` that the call fills in. Writing through a null one does nothing.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Out<T>(*mut T);

/// The `user_data` of a callback, which may run on any thread.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct UserData(*mut c_void);

// SAFETY: the driver never reads through it, and only hands it back to the application.
unsafe impl Send for UserData {}
// SAFETY: as above.
unsafe impl Sync for UserData {}

impl UserData {
    pub fn get(self) -> *mut c_void {
        self.0
    }
}

impl<T: Copy> In<T> {
    pub fn null() -> Self {
        Self(std::ptr::null())
    }

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn address(&self) -> *const T {
        self.0
    }

    pub fn get(&self) -> Option<T> {
        self.element(0)
    }

    /// The same address, for a caller who has promised another type there.
    pub fn cast<U>(&self) -> In<U> {
        In(self.0.cast())
    }

    /// The first `count` elements, copied if they are not aligned. `None` for a null pointer, and
    /// for a count that no array can have.
    pub fn slice(&self, count: usize) -> Option<Cow<'_, [T]>> {
        if self.is_null() || Layout::array::<T>(count).is_err() {
            None
        } else if self.0.is_aligned() {
            // SAFETY: the caller's promise; the other conditions of a slice were just checked.
            Some(unsafe { std::slice::from_raw_parts(self.0, count) }.into())
        } else {
            (0..count).map(|index| self.element(index)).collect()
        }
    }

    /// `index` is below the length that the caller has promised.
    fn element(&self, index: usize) -> Option<T> {
        // SAFETY: the caller's promise, and it is not null.
        (!self.is_null()).then(|| unsafe { self.0.add(index).read_unaligned() })
    }

    /// A list that must be null exactly when `count` is 0. Otherwise the error is `code`.
    pub fn list(&self, count: u32, name: &str, code: cl_int) -> Result<Cow<'_, [T]>> {
        match (self.slice(count as usize), count) {
            (None, 0) => Ok(Cow::default()),
            (None, _) => bail!(code, "{name} is null, but its length is {count}"),
            (Some(_), 0) => bail!(code, "{name} is not null, but its length is 0"),
            (Some(list), _) => Ok(list),
        }
    }

    /// A list that must have an element.
    pub fn non_empty(&self, count: u32, name: &str) -> Result<Cow<'_, [T]>> {
        ensure!(count > 0, CL_INVALID_VALUE, "{name} is empty");
        self.list(count, name, CL_INVALID_VALUE)
    }
}

impl<T: Copy + Default + PartialEq + std::fmt::LowerHex> In<T> {
    /// A list of names and values that ends with 0. A name given twice is the error `code`.
    pub fn properties(&self, code: cl_int) -> Result<Properties<T>> {
        let mut list = Vec::new();
        while let Some(name) = self.element(list.len()) {
            if name == T::default() {
                list.push(name);
                break;
            }
            let repeated = list.iter().step_by(2).any(|&earlier| earlier == name);
            ensure!(!repeated, code, "property {name:#x} is given twice");
            list.extend(
                [Some(name), self.element(list.len() + 1)]
                    .into_iter()
                    .flatten(),
            );
        }
        Ok(Properties(list))
    }
}

impl In<c_char> {
    /// The bytes before the NUL.
    pub fn bytes(&self) -> Option<&[u8]> {
        // SAFETY: the caller promises a string that ends with a NUL.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    pub fn text(&self) -> Option<Cow<'_, str>> {
        self.bytes().map(String::from_utf8_lossy)
    }
}

/// A property list as it was given, with its terminator. Empty for a null pointer.
pub struct Properties<T>(pub Vec<T>);

impl<T: Copy> Properties<T> {
    pub fn pairs(&self) -> impl Iterator<Item = (T, T)> {
        self.0.chunks_exact(2).map(|pair| (pair[0], pair[1]))
    }
}

impl<T> Out<T> {
    pub fn null() -> Self {
        Self(std::ptr::null_mut())
    }

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn address(&self) -> *mut T {
        self.0
    }

    pub fn set(&self, value: T) {
        self.set_all([value]);
    }

    /// There must be no more values than the caller has said there is room for.
    pub fn set_all(&self, values: impl IntoIterator<Item = T>) {
        if !self.is_null() {
            for (index, value) in values.into_iter().enumerate() {
                // SAFETY: the caller's promise, and it is not null.
                unsafe { self.0.add(index).write_unaligned(value) };
            }
        }
    }
}

macro_rules! passed_as_is {
    ($([$($parameter:ident),*] $type:ty,)*) => {$(
        impl<$($parameter),*> Argument for $type {
            type Raw = Self;

            fn resolve(raw: Self) -> Result<Self> {
                Ok(raw)
            }
        }
    )*};
}

passed_as_is! {
    [] u32, [] u64, [] usize, [] i32, [] isize, [] UserData,
    [T] In<T>, [T] Out<T>, [T] *const T, [T] *mut T,
    // Callbacks.
    [T] Option<T>,
}
