//! Puts each call of the API into the trace, with its arguments and its result.
//!
//! The beginning of a call has the arguments as they were passed. What they point to is added at its
//! end, and only if it has succeeded, because a call that fails need not have valid pointers.

use crate::Error;
use crate::activity::trace::{self, Track};
use crate::activity::{Address, Fields, now};
use crate::guest::sanitizer::InDriver;
use opencl_sys::{cl_buffer_region, cl_image_format};
use serde::Serialize;
use softgen_abi::record::Failure;
use std::any::TypeId;
use std::cell::Cell;
use std::ffi::c_void;

/// Of a longer array, the trace has only the address.
const MAX_ELEMENTS: usize = 64;

thread_local! {
    /// Why the call that this thread is returning from has failed.
    static FAILURE: Cell<Option<Failure>> = const { Cell::new(None) };
}

pub struct TracedCall(Track);

impl TracedCall {
    #[cold]
    pub fn begin(name: &str, arguments: &dyn Fn(&mut Fields)) -> Self {
        let _in_driver = InDriver::enter();
        let track = Track::of_thread();
        track.begin(now(), "api", name, arguments);
        Self(track)
    }

    /// `returned` adds the C function's value, and `pointees` adds what the arguments point to.
    #[cold]
    pub fn end(self, returned: impl Returned, pointees: &dyn Fn(&mut Fields)) {
        let _in_driver = InDriver::enter();
        // While a thread is ending, the result is not known.
        let failure = FAILURE.try_with(Cell::take);
        self.0.end(now(), |args| {
            returned.add_to(args);
            match failure {
                Ok(None) => {
                    args.add("result", "CL_SUCCESS");
                    pointees(args);
                }
                Ok(Some(failure)) => {
                    args.add("result", failure.error);
                    args.add("cause", failure.message);
                }
                Err(_) => (),
            }
        });
    }
}

pub(super) fn note_failure(error: &Error) {
    if trace::is_on() {
        _ = FAILURE.try_with(|failure| failure.set(Some(error.to_failure())));
    }
}

/// The value of a C function. An error code is left out, since the trace has its name.
pub trait Returned: Sized {
    fn add_to(self, _args: &mut Fields) {}
}

impl Returned for () {}
impl Returned for i32 {}
impl Returned for *mut c_void {
    fn add_to(self, args: &mut Fields) {
        args.add("returned", self.shown());
    }
}

/// The type of a parameter of a C function.
pub trait RawArgument: Copy {
    fn shown(self) -> impl Serialize;
}

macro_rules! raw_arguments {
    ($([$($generic:ident),*] $type:ty: |$value:ident| $shown:expr;)*) => {$(
        impl<$($generic),*> RawArgument for $type {
            fn shown(self) -> impl Serialize {
                let $value = self;
                $shown
            }
        }
    )*};
}

raw_arguments! {
    [] u32: |number| number;
    [] u64: |number| number;
    [] usize: |number| number;
    [] i32: |number| number;
    [] isize: |number| number;
    [T] *const T: |pointer| Address(pointer.addr());
    [T] *mut T: |pointer| Address(pointer.addr());
}

/// Of a callback, the trace says only whether there is one.
impl<F: Copy> RawArgument for Option<F> {
    fn shown(self) -> impl Serialize {
        self.map(|_| "a function")
    }
}

/// Adds the elements behind `pointer`, if they are numbers or handles. With no `count`, there is
/// one, which is not shown as a list.
///
/// # Safety
/// `pointer` must be null, or valid for reading that many elements.
pub(super) unsafe fn add_pointee<T: 'static>(
    args: &mut Fields,
    name: &'static str,
    pointer: *const T,
    count: Option<usize>,
) {
    macro_rules! read_as {
        ($($type:ty => $shown:ty,)*) => {$(
            if TypeId::of::<T>() == TypeId::of::<$type>() {
                const { assert!(size_of::<$type>() == size_of::<$shown>()) };
                // SAFETY: the caller vouches for the elements, and any bytes are a value of the type.
                let read = |index| unsafe { pointer.cast::<$shown>().add(index).read_unaligned() };
                return match count {
                    None => args.add(name, read(0)),
                    Some(count) => args.add(name, List((0..count).map(read))),
                };
            }
        )*};
    }
    if !pointer.is_null() && count.is_none_or(|count| count <= MAX_ELEMENTS) {
        read_as! {
            u8 => u8,
            u32 => u32,
            u64 => u64,
            usize => usize,
            [usize; 3] => [usize; 3],
            *mut c_void => Address,
            cl_buffer_region => [usize; 2],
            cl_image_format => [u32; 2],
        }
    }
}

struct List<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for List<I> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}
