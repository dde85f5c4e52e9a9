//! The dispatch table's calls that would create an object from one of a graphics API.
//!
//! No device shares with any, so no context can have been created for it. Those of these
//! extensions' calls that return a status need no entry: the table refuses them by default.

use super::prelude::*;

macro_rules! refused {
    ($($name:ident($($arg:ident)*))*) => {
        entry_points!($(
            fn $name(_context: Handle, $($arg: usize),*) -> Pointer {
                bail!(CL_INVALID_CONTEXT, "the context shares nothing with a graphics API")
            }
        )*);
    };
}

// Each argument takes one register or stack slot whatever its type, so only their number matters.
refused! {
    clCreateFromGLBuffer(_flags _buffer)
    clCreateFromGLRenderbuffer(_flags _buffer)
    clCreateFromGLTexture(_flags _target _level _texture)
    clCreateFromGLTexture2D(_flags _target _level _texture)
    clCreateFromGLTexture3D(_flags _target _level _texture)
    clCreateEventFromGLsyncKHR(_sync)
    clCreateFromEGLImageKHR(_display _image _flags _properties)
    clCreateEventFromEGLSyncKHR(_sync _display)
    clCreateFromD3D10BufferKHR(_flags _resource)
    clCreateFromD3D10Texture2DKHR(_flags _resource _part)
    clCreateFromD3D10Texture3DKHR(_flags _resource _part)
    clCreateFromD3D11BufferKHR(_flags _resource)
    clCreateFromD3D11Texture2DKHR(_flags _resource _part)
    clCreateFromD3D11Texture3DKHR(_flags _resource _part)
    clCreateFromDX9MediaSurfaceKHR(_flags _adapter _surface _plane)
}
