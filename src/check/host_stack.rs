//! The host's stack at a call of the API.
//!
//! Capturing one only collects return addresses. They get names and lines when a finding needs
//! them.

use crate::compile::symbols::look_up;
use parking_lot::Mutex;
use softgen_abi::record::Frame;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_int, c_void};

/// The most frames that are captured, with those of the driver and the ICD loader.
const MAX_CAPTURED: usize = 64;

unsafe extern "C" {
    fn _Unwind_Backtrace(
        visit: extern "C" fn(*mut c_void, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
    fn _Unwind_GetIP(context: *mut c_void) -> usize;
}

/// An address inside each call that is under way, from the innermost outwards.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct HostStack(Box<[usize]>);

impl HostStack {
    pub fn capture() -> Self {
        extern "C" fn visit(context: *mut c_void, data: *mut c_void) -> c_int {
            // SAFETY: the unwinder passes a context that is valid during this call, and the vector
            // that it was given below.
            let (return_address, addresses) =
                unsafe { (_Unwind_GetIP(context), &mut *data.cast::<Vec<usize>>()) };
            addresses.extend(return_address.checked_sub(1));
            // Any result but 0 ends the walk.
            (addresses.len() == MAX_CAPTURED).into()
        }
        let mut addresses = Vec::<usize>::with_capacity(MAX_CAPTURED);
        // SAFETY: the unwinder only hands the vector to `visit`, which has room and cannot panic.
        unsafe { _Unwind_Backtrace(visit, (&raw mut addresses).cast()) };
        Self(addresses.into())
    }

    /// Returns the application's frames, up to `main` or the function of a thread.
    pub fn frames(&self) -> Vec<Frame> {
        static KNOWN: Mutex<BTreeMap<Frame, Vec<Frame>>> = Mutex::new(BTreeMap::new());
        let driver = locate(Self::capture as *const () as usize).and_then(|frame| frame.module);
        let is_ours = |frame: &Frame| {
            let name = frame.module.iter().flat_map(|path| path.rsplit('/')).next();
            frame.module == driver || name.is_some_and(|name| name.starts_with("libOpenCL"))
        };
        let located = self.0.iter().filter_map(|&address| locate(address));
        let bare: Vec<_> = located.filter(|frame| !is_ours(frame)).collect();

        let is_new = |frame: &&Frame| !KNOWN.lock().contains_key(frame);
        let new: Vec<_> = bare.iter().filter(is_new).cloned().collect();
        let named = look_up(&new).unwrap_or_default();
        KNOWN.lock().extend(new.into_iter().zip(named));
        let known = KNOWN.lock();
        let named = |frame: Frame| known.get(&frame).cloned().unwrap_or_else(|| vec![frame]);
        let mut frames: Vec<_> = bare.into_iter().flat_map(named).collect();
        let starts_up = |frame: &Frame| {
            let name = frame.function.as_deref().unwrap_or_default();
            name.starts_with("__libc_start") || name == "start_thread"
        };
        let is_main = |frame: &Frame| frame.function.as_deref() == Some("main");
        let end = frames.iter().position(is_main).map(|main| main + 1);
        let end = end.or_else(|| frames.iter().position(starts_up));
        frames.truncate(end.unwrap_or(usize::MAX));
        frames
    }
}

/// Returns a frame with the file that holds the code at `address`, and the address in that file.
fn locate(address: usize) -> Option<Frame> {
    /// The start of glibc's `struct link_map`.
    #[repr(C)]
    struct LinkMap {
        bias: usize,
        name: *const libc::c_char,
    }
    const RTLD_DL_LINKMAP: c_int = 2;
    // SAFETY: all zeros is a valid `Dl_info`, and any address may be looked up. On success the map
    // and its name are valid for as long as the library is loaded.
    let (bias, name) = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let mut map = std::ptr::null_mut();
        let address = std::ptr::without_provenance(address);
        if libc::dladdr1(address, &mut info, &mut map, RTLD_DL_LINKMAP) == 0 {
            return None;
        }
        let map = map.cast::<LinkMap>().as_ref()?;
        (map.bias, CStr::from_ptr(map.name).to_string_lossy())
    };
    // The executable has an empty name.
    let module = match &*name {
        "" => std::env::current_exe().ok()?.to_string_lossy().into(),
        _ => name.into(),
    };
    Some(Frame {
        module: Some(module),
        address: Some(address.wrapping_sub(bias) as u64),
        ..Frame::default()
    })
}
