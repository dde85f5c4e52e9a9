//! The shim: the C function that stands in front of each entry point.
//!
//! The application makes promises that no driver can check, such as that a pointer has as many
//! elements as a count says. The shim is the place where the driver accepts them. It wraps each
//! argument in a [`Parameter`] type that safe code cannot make, and that allows only what was
//! promised. An entry point's body is therefore safe Rust. The shim also resolves handles, logs
//! errors, stops panics, and returns the result in the way that the C function does.

mod callback;
mod failure;
mod host;
mod input;
mod output;
mod parameter;
mod plain;
mod traced;

pub use callback::{ContextCallback, EventCallback, ObjectCallback, SvmFreeCallback};
pub use failure::report_error;
pub use host::{HostBytes, HostDestination, HostSource, check_host_span, host_rect, host_span};
pub use input::{In, InArray, InBytes, InProperties, InString};
pub use output::{Out, OutArray, OutBytes};
pub use parameter::{Parameter, RawPointer, attribute};
pub use plain::{Plain, bytes_of};
pub use traced::{RawArgument, TracedCall};

use crate::Result;
use crate::error::catch_panic;
use crate::guest::reserve;
use crate::guest::sanitizer::InDriver;
use opencl_sys::{CL_SUCCESS, cl_int};
use std::ffi::c_void;
use std::sync::Arc;

/// The name by which a `SOFTGEN_LOG` filter selects the calls and their errors.
const LOG_TARGET: &str = "softgen::api::entry";

/// The C function returns the error code.
pub type Status = Result<()>;
/// The C function returns nothing, so an error is only logged.
pub type Void = Result<()>;
/// The C function also takes `errcode_ret`, and returns the handle with one new reference.
pub type Created<T> = Result<Arc<T>>;
/// The C function also takes `errcode_ret`, and returns the pointer, or null after an error.
pub type Pointer = Result<*mut c_void>;
/// The C function is as for [`Pointer`], but can return a pointer together with an error.
pub type PointerAndStatus = Result<(*mut c_void, Status)>;
/// The C function has no error code. It returns the pointer, or null after an error.
pub type Address = Result<*mut c_void>;

/// Runs the body of the entry point `name`, logs its error, and keeps a panic from crossing into
/// C. Returns the error code.
#[inline]
pub fn guard(name: &str, body: impl FnOnce() -> Status) -> cl_int {
    let _in_driver = InDriver::call(name);
    crate::logging::init();
    log::trace!(target: LOG_TARGET, "{name}");
    match catch_panic(|| reserve::admit(name).and_then(|()| body())) {
        Ok(()) => CL_SUCCESS,
        Err(error) => {
            report_error(name, &error);
            error.code
        }
    }
}

/// Defines entry points, each with its shim.
///
/// An entry point has the name of its C function and the same parameters in the same order, as
/// [`Parameter`] types. An `Arc<T>` stands for a handle. An array names the parameter that holds
/// its length with `#[len(count)]`, and a callback names its argument with `#[user_data(data)]`.
/// These declarations must say what the specification says, because the shim trusts them.
///
/// The return type is one of the aliases above, `Answer` or `Enqueued`. It also stands for the
/// last parameters that all calls of its kind share. Attributes such as `no_mangle` go to the C
/// function, which `dispatch.rs` or `extensions.rs` must list.
macro_rules! entry_points {
    ($(
        $(#[$attribute:meta])*
        fn $name:ident(
            $($(#[$relation:ident($companion:ident)])? $parameter:ident: $type:ty),* $(,)?
        ) -> $kind:ident $(<$object:ty>)? $body:block
    )*) => {$(
        $crate::api::shim::c_function! {
            $kind [$(#[$attribute])*] $name(
                $($(#[$relation($companion)])? $parameter: $type),*
            ) {
                #[allow(clippy::too_many_arguments, reason = "the specification fixes them")]
                fn body($($parameter: $type),*) -> $kind $(<$object>)? {
                    // A companion counts as used, even if the body does not mention it.
                    $($(let _ = $companion;)?)*
                    $body
                }
                body($($crate::api::shim::accept!(
                    $parameter: $type $(, $relation($companion))?
                )?),*)
            }
        }
    )*};
}

/// Converts an argument of the C function that is being defined.
macro_rules! accept {
    ($raw:ident: $type:ty $(, $relation:ident($companion:ident))?) => {{
        let companion = ($($crate::api::shim::attribute::$relation($companion))?);
        // SAFETY: these are the application's own arguments, and the type asks no more of them than
        // the specification does.
        unsafe { <$type as $crate::api::shim::Parameter>::from_raw($raw, companion) }
    }};
}

/// Defines the C function for one kind of return type. `$call` calls the entry point's body.
macro_rules! c_function {
    (Status $attributes:tt $name:ident $parameters:tt $call:block) => {
        $crate::api::shim::c_function!(@define $attributes $name $parameters () -> i32 {
            $crate::api::shim::guard(stringify!($name), || $call)
        });
    };
    (Void $attributes:tt $name:ident $parameters:tt $call:block) => {
        $crate::api::shim::c_function!(@define $attributes $name $parameters () -> () {
            $crate::api::shim::guard(stringify!($name), || $call);
        });
    };
    (Answer $attributes:tt $name:ident $parameters:tt $call:block) => {
        $crate::api::shim::c_function!(@define $attributes $name $parameters (
            param_value_size: usize,
            param_value: *mut std::ffi::c_void,
            param_value_size_ret: $crate::api::shim::Out<usize>
        ) -> i32 {
            use $crate::api::shim::{Out, OutBytes, accept, guard};
            guard(stringify!($name), || {
                let value = accept!(param_value: OutBytes, len(param_value_size))?;
                { $call }?.write_to(value, accept!(param_value_size_ret: Out<usize>)?)
            })
        });
    };
    (Enqueued $attributes:tt $name:ident $parameters:tt $call:block) => {
        $crate::api::shim::c_function!(@define $attributes $name $parameters (
            num_events: u32,
            #[len(num_events)] wait_list: $crate::api::shim::InArray<opencl_sys::cl_event>,
            event: $crate::api::shim::Out<opencl_sys::cl_event>
        ) -> i32 {
            use $crate::api::shim::{InArray, Out, accept, guard};
            guard(stringify!($name), || {
                let wait_list = accept!(wait_list: InArray<opencl_sys::cl_event>, len(num_events))?;
                let event = accept!(event: Out<opencl_sys::cl_event>)?;
                { $call }?.submit(wait_list, event)
            })
        });
    };
    (Created $attributes:tt $name:ident $parameters:tt $call:block) => {
        $crate::api::shim::c_function!(Pointer $attributes $name $parameters {
            { $call }.map(|object| $crate::api::object::Object::retain(&object))
        });
    };
    (Pointer $attributes:tt $name:ident $parameters:tt $call:block) => {
        $crate::api::shim::c_function!(PointerAndStatus $attributes $name $parameters {
            { $call }.map(|pointer| (pointer, Ok(())))
        });
    };
    (PointerAndStatus $attributes:tt $name:ident $parameters:tt $call:block) => {
        $crate::api::shim::c_function!(@define $attributes $name $parameters (
            errcode_ret: *mut i32
        ) -> *mut std::ffi::c_void {
            use $crate::api::shim::{Out, accept, guard};
            let mut result = std::ptr::null_mut();
            let code = guard(stringify!($name), || {
                let (pointer, status) = { $call }?;
                result = pointer;
                status
            });
            if let Ok(errcode_ret) = accept!(errcode_ret: Out<i32>) {
                errcode_ret.set(code);
            }
            result
        });
    };
    (Address $attributes:tt $name:ident $parameters:tt $call:block) => {
        $crate::api::shim::c_function!(
            @define $attributes $name $parameters () -> *mut std::ffi::c_void {
                let mut result = std::ptr::null_mut();
                $crate::api::shim::guard(stringify!($name), || {
                    result = { $call }?;
                    Ok(())
                });
                result
            }
        );
    };
    (@define $attributes:tt $name:ident ($($own:tt)*) () -> $result:ty $body:block) => {
        $crate::api::shim::c_function!(@all $attributes $name ($($own)*) -> $result $body);
    };
    (@define $attributes:tt $name:ident ($($own:tt)+) ($($shared:tt)+) -> $result:ty $body:block) => {
        $crate::api::shim::c_function!(
            @all $attributes $name ($($own)+, $($shared)+) -> $result $body
        );
    };
    (
        @all [$($attribute:tt)*] $name:ident (
            $($(#[$relation:ident($companion:ident)])? $parameter:ident: $type:ty),*
        ) -> $result:ty $body:block
    ) => {
        $($attribute)*
        #[allow(non_snake_case, reason = "the specification names it")]
        pub(in crate::api) unsafe extern "C" fn $name(
            $($parameter: <$type as $crate::api::shim::Parameter>::Raw,)*
        ) -> $result {
            use $crate::api::shim::TracedCall;
            let call = $crate::activity::trace::is_on().then(|| {
                TracedCall::begin(stringify!($name), &|_args| {$(
                    _args.add(stringify!($parameter), $crate::api::shim::RawArgument::shown($parameter));
                )*})
            });
            let result: $result = $body;
            if let Some(call) = call {
                call.end(result, &|_args| {$(
                    let companion = ($($crate::api::shim::attribute::$relation($companion))?);
                    // SAFETY: these are the application's own arguments, and the call has succeeded.
                    unsafe {
                        <$type as $crate::api::shim::Parameter>::trace_pointee(
                            $parameter, companion, stringify!($parameter), _args,
                        )
                    };
                )*});
            }
            result
        }
    };
}

pub(super) use {accept, c_function, entry_points};
