//! The calls that would create an object from one of a graphics API.
//!
//! No device shares memory with a graphics API, so no context can have been created for that. These
//! calls return a handle and need an entry point. `dispatch.rs` refuses the others of their
//! extensions, which return an error code.

use super::prelude::*;

macro_rules! refused {
    ($($name:ident($($parameter:ident: $type:ty),*);)*) => {
        entry_points!($(
            fn $name(_context: Handle, $($parameter: $type),*) -> Pointer {
                bail!(CL_INVALID_CONTEXT, "the context shares nothing with a graphics API")
            }
        )*);
    };
}

/// An object of the graphics API.
type Foreign = *mut c_void;

refused! {
    clCreateFromGLBuffer(_flags: cl_mem_flags, _buffer: u32);
    clCreateFromGLRenderbuffer(_flags: cl_mem_flags, _buffer: u32);
    clCreateFromGLTexture(_flags: cl_mem_flags, _target: u32, _level: i32, _texture: u32);
    clCreateFromGLTexture2D(_flags: cl_mem_flags, _target: u32, _level: i32, _texture: u32);
    clCreateFromGLTexture3D(_flags: cl_mem_flags, _target: u32, _level: i32, _texture: u32);
    clCreateEventFromGLsyncKHR(_sync: cl_icd::cl_GLsync);
    clCreateFromEGLImageKHR(
        _display: Foreign, _image: Foreign, _flags: cl_mem_flags, _properties: *const isize
    );
    clCreateEventFromEGLSyncKHR(_sync: Foreign, _display: Foreign);
    clCreateFromD3D10BufferKHR(_flags: cl_mem_flags, _resource: Foreign);
    clCreateFromD3D10Texture2DKHR(_flags: cl_mem_flags, _resource: Foreign, _subresource: u32);
    clCreateFromD3D10Texture3DKHR(_flags: cl_mem_flags, _resource: Foreign, _subresource: u32);
    clCreateFromD3D11BufferKHR(_flags: cl_mem_flags, _resource: Foreign);
    clCreateFromD3D11Texture2DKHR(_flags: cl_mem_flags, _resource: Foreign, _subresource: u32);
    clCreateFromD3D11Texture3DKHR(_flags: cl_mem_flags, _resource: Foreign, _subresource: u32);
    clCreateFromDX9MediaSurfaceKHR(
        _flags: cl_mem_flags, _adapter_type: u32, _surface_info: Foreign, _plane: u32
    );
}
