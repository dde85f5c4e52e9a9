//! The pointers through which the application passes values to a call.
//!
//! Each type stands for the promise that the specification demands of the caller: the pointer is
//! null, or it can be read until the call returns. It need not be aligned. No type here is `Send`,
//! so none can be stored in an object or a command and outlive the call.
//!
//! The parameter `P` is the pointer's type in the C signature, for the cases where that says less
//! than the specification does (`const void *` for a `cl_buffer_region`, for example).

use super::parameter::{Length, Parameter, RawPointer};
use super::plain::Plain;
use super::traced::add_pointee;
use crate::Result;
use crate::activity::Fields;
use crate::error::{bail, ensure};
use opencl_sys::{CL_INVALID_VALUE, cl_int};
use std::alloc::Layout;
use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_void};
use std::fmt::LowerHex;
use std::marker::PhantomData;

/// A pointer to one `T`, or null.
#[derive(Clone, Copy)]
pub struct In<T, P = *const T>(*const T, PhantomData<P>);

impl<T: 'static, P: RawPointer> Parameter for In<T, P> {
    type Raw = P;
    type Companion = ();

    unsafe fn from_raw(raw: P, (): ()) -> Result<Self> {
        Ok(Self(raw.cast_to(), PhantomData))
    }

    unsafe fn trace_pointee(raw: P, (): (), name: &'static str, args: &mut Fields) {
        // SAFETY: this function has the same contract.
        unsafe { add_pointee::<T>(args, name, raw.cast_to(), None) }
    }
}

impl<T: Copy, P> In<T, P> {
    /// Reads the value, unless the pointer is null.
    pub fn get(&self) -> Option<T> {
        // SAFETY: the caller of the API promised a `T` behind a pointer that is not null.
        (!self.0.is_null()).then(|| unsafe { self.0.read_unaligned() })
    }

    /// Returns the same pointer, for a parameter whose length depends on the other arguments.
    ///
    /// # Safety
    /// The caller of the API must have promised a `U` behind it.
    pub unsafe fn cast<U>(&self) -> In<U> {
        In(self.0.cast(), PhantomData)
    }
}

/// A pointer to as many elements as the parameter in its `#[len(..)]` says, or null.
#[derive(Clone, Copy)]
pub struct InArray<T, P = *const T> {
    pointer: *const T,
    len: usize,
    declared: PhantomData<P>,
}

/// A `const void *` with its size in bytes.
pub type InBytes = InArray<u8, *const c_void>;

impl<T: 'static, P: RawPointer> Parameter for InArray<T, P> {
    type Raw = P;
    type Companion = Length;

    unsafe fn from_raw(raw: P, Length(len): Length) -> Result<Self> {
        // SAFETY: this function has the same contract.
        Ok(unsafe { Self::new(raw.cast_to(), len) })
    }

    unsafe fn trace_pointee(raw: P, Length(len): Length, name: &'static str, args: &mut Fields) {
        // SAFETY: this function has the same contract.
        unsafe { add_pointee::<T>(args, name, raw.cast_to(), Some(len)) }
    }
}

impl<T, P> InArray<T, P> {
    /// What stands for an array that the call does not have.
    pub const NULL: Self = Self {
        pointer: std::ptr::null(),
        len: 0,
        declared: PhantomData,
    };

    /// Pairs a pointer and a length that the shim cannot see, because they are elements of arrays.
    ///
    /// # Safety
    /// `pointer` must be null, or valid for reading `len` elements while the result is in use.
    pub unsafe fn new(pointer: *const T, len: usize) -> Self {
        Self {
            pointer,
            len,
            declared: PhantomData,
        }
    }

    pub fn is_null(&self) -> bool {
        self.pointer.is_null()
    }

    /// Returns the length that the application gave, even if the pointer is null.
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn address(&self) -> usize {
        self.pointer.addr()
    }
}

impl<T: Copy, P> InArray<T, P> {
    /// Returns the elements, which are copied only if they are not aligned. The result is `None`
    /// for a null pointer, and for a length that no array can have.
    pub fn get(&self) -> Option<Cow<'_, [T]>> {
        if self.is_null() || Layout::array::<T>(self.len).is_err() {
            None
        } else if self.pointer.is_aligned() {
            // SAFETY: `len` elements were promised. A slice's other conditions were just checked.
            Some(unsafe { std::slice::from_raw_parts(self.pointer, self.len) }.into())
        } else {
            // SAFETY: `len` elements were promised, and the index is below that.
            let read = |index| unsafe { self.pointer.add(index).read_unaligned() };
            Some((0..self.len).map(read).collect())
        }
    }

    /// Returns a list that must be null exactly when its length is 0. If it is not, the error has
    /// `code` and calls the parameter `name`.
    pub fn list(&self, name: &str, code: cl_int) -> Result<Cow<'_, [T]>> {
        match (self.get(), self.len) {
            (None, 0) => Ok(Cow::default()),
            (None, len) => bail!(code, "{name} is null, but its length is {len}"),
            (Some(_), 0) => bail!(code, "{name} is not null, but its length is 0"),
            (Some(list), _) => Ok(list),
        }
    }

    /// Returns a list that must have at least one element.
    pub fn non_empty(&self, name: &str) -> Result<Cow<'_, [T]>> {
        ensure!(self.len > 0, CL_INVALID_VALUE, "{name} is empty");
        self.list(name, CL_INVALID_VALUE)
    }
}

impl InBytes {
    /// Views the bytes as elements of `T`, if their size is a multiple of an element's.
    pub fn as_array<T: Plain>(&self) -> Option<InArray<T>> {
        // SAFETY: the elements cover the same bytes, and any bytes are a value of a `Plain` type.
        let array = unsafe { InArray::new(self.pointer.cast(), self.len / size_of::<T>()) };
        self.len.is_multiple_of(size_of::<T>()).then_some(array)
    }

    /// Reads the bytes as one `T`, if they have its size and the pointer is not null.
    pub fn as_value<T: Plain>(&self) -> Option<T> {
        let fits = !self.is_null() && self.len == size_of::<T>();
        // SAFETY: these are the promised bytes, and any bytes are a value of a `Plain` type.
        fits.then(|| unsafe { self.pointer.cast::<T>().read_unaligned() })
    }
}

/// A pointer to a string that ends with a NUL, or null. An [`InArray`] can have these as elements.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct InString(*const c_char);

impl Parameter for InString {
    type Raw = *const c_char;
    type Companion = ();

    unsafe fn from_raw(raw: *const c_char, (): ()) -> Result<Self> {
        Ok(Self(raw))
    }

    unsafe fn trace_pointee(raw: *const c_char, (): (), name: &'static str, args: &mut Fields) {
        args.add(name, Self(raw).get());
    }
}

impl InString {
    /// Returns the string, with any bytes that are not UTF-8 replaced, unless the pointer is null.
    pub fn get(&self) -> Option<Cow<'_, str>> {
        // SAFETY: the caller of the API promised a NUL behind a pointer that is not null.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_string_lossy())
    }
}

/// A pointer to pairs of a name and a value that end with the name 0, or null.
#[derive(Clone, Copy)]
pub struct InProperties<T>(*const T);

impl<T> Parameter for InProperties<T> {
    type Raw = *const T;
    type Companion = ();

    unsafe fn from_raw(raw: *const T, (): ()) -> Result<Self> {
        Ok(Self(raw))
    }
}

impl<T: Copy + Default + PartialEq + LowerHex> InProperties<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// Copies the list. A name that is given twice is an error with `code`.
    pub fn read(&self, code: cl_int) -> Result<Properties<T>> {
        let mut list = Vec::new();
        if self.is_null() {
            return Ok(Properties(list));
        }
        loop {
            // SAFETY: no earlier name was the terminator, so the list has another name.
            let name = unsafe { self.0.add(list.len()).read_unaligned() };
            if name == T::default() {
                list.push(name);
                return Ok(Properties(list));
            }
            let repeated = list.iter().step_by(2).any(|&earlier| earlier == name);
            ensure!(!repeated, code, "property {name:#x} is given twice");
            // SAFETY: every name but the terminator is followed by its value.
            let value = unsafe { self.0.add(list.len() + 1).read_unaligned() };
            list.extend([name, value]);
        }
    }
}

/// A copy of a property list, with its terminator. It is empty if the pointer was null.
pub struct Properties<T>(pub Vec<T>);

impl<T: Copy> Properties<T> {
    /// Returns each name with its value.
    pub fn pairs(&self) -> impl Iterator<Item = (T, T)> {
        self.0.chunks_exact(2).map(|pair| (pair[0], pair[1]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes(data: &[u8]) -> InBytes {
        // SAFETY: each test uses the result only while `data` lives.
        unsafe { InBytes::new(data.as_ptr(), data.len()) }
    }

    #[test]
    fn bytes_are_read_only_as_a_type_that_fits_them() {
        let data = [1u8; 9];
        assert_eq!(bytes(&data[1..5]).as_value::<u32>(), Some(0x0101_0101));
        assert_eq!(bytes(&data[..3]).as_value::<u32>(), None);
        assert_eq!(bytes(&data[..8]).as_value::<u32>(), None);
        assert!(bytes(&data).as_array::<u32>().is_none());
        for aligned_or_not in [&data[..8], &data[1..]] {
            let words = bytes(aligned_or_not).as_array::<u32>().unwrap();
            assert_eq!(*words.get().unwrap(), [0x0101_0101; 2]);
        }
    }

    #[test]
    fn a_list_is_null_exactly_when_it_is_empty() {
        // SAFETY: a null pointer may have any length.
        let null_with_length = unsafe { InBytes::new(std::ptr::null(), 2) };
        assert!(InBytes::NULL.list("list", -1).unwrap().is_empty());
        assert_eq!(null_with_length.list("list", -1).unwrap_err().code, -1);
        assert_eq!(bytes(&[]).list("list", -1).unwrap_err().code, -1);
        assert!(InBytes::NULL.non_empty("list").is_err());
    }

    #[test]
    fn a_property_list_ends_at_a_name_of_zero_and_not_at_such_a_value() {
        let read = |list: &[u64]| InProperties(list.as_ptr()).read(-1).map(|copy| copy.0);
        assert_eq!(read(&[7, 0, 8, 7, 0, 9]).unwrap(), [7, 0, 8, 7, 0]);
        assert_eq!(read(&[7, 1, 7, 2, 0]).unwrap_err().code, -1);
    }
}
