//! Tells a debugger of the code that is loaded, through the JIT interface of gdb's manual.
//!
//! The debugger finds the two exported symbols by name. It reads the list of objects when it attaches,
//! and keeps a breakpoint in the function to learn of each change.

use crate::exec::threads::PerProcess;
use parking_lot::Mutex;
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering::Relaxed};

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

#[repr(C)]
struct Descriptor {
    version: u32,
    action: AtomicU32,
    changed: AtomicPtr<Entry>,
    first: AtomicPtr<Entry>,
}

#[repr(C)]
struct Entry {
    next: AtomicPtr<Entry>,
    previous: AtomicPtr<Entry>,
    image: usize,
    size: u64,
}

#[unsafe(export_name = "__jit_debug_descriptor")]
static DESCRIPTOR: Descriptor = Descriptor {
    version: 1,
    action: AtomicU32::new(0),
    changed: AtomicPtr::new(null_mut()),
    first: AtomicPtr::new(null_mut()),
};

/// Whoever changes the list holds this lock.
static LIST: PerProcess<Mutex<()>> = PerProcess::new();

#[unsafe(export_name = "__jit_debug_register_code")]
#[inline(never)]
extern "C" fn tell_debugger() {
    std::hint::black_box(&DESCRIPTOR);
}

/// An object's place in the list, which it keeps until this is dropped.
pub struct Registration {
    entry: Arc<Entry>,
    _image: Vec<u8>,
}

impl Registration {
    /// `image` is an ELF object whose sections have the addresses at which they are loaded.
    pub fn new(image: Vec<u8>) -> Self {
        let _lock = LIST.get().lock();
        let first = DESCRIPTOR.first.load(Relaxed);
        let entry = Arc::new(Entry {
            next: first.into(),
            previous: AtomicPtr::default(),
            image: image.as_ptr().expose_provenance(),
            size: image.len() as u64,
        });
        let own = std::ptr::from_ref(&*entry).cast_mut();
        // SAFETY: an entry of the list is alive, and the lock keeps it in the list.
        if let Some(first) = unsafe { first.as_ref() } {
            first.previous.store(own, Relaxed);
        }
        DESCRIPTOR.first.store(own, Relaxed);
        announce(REGISTER, &entry);
        Self {
            entry,
            _image: image,
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _lock = LIST.get().lock();
        let links = [&self.entry.previous, &self.entry.next];
        let [previous, next] = links.map(|link| link.load(Relaxed));
        // SAFETY: an entry of the list is alive, and the lock keeps it in the list.
        let (before, after) = unsafe { (previous.as_ref(), next.as_ref()) };
        (before.map_or(&DESCRIPTOR.first, |it| &it.next)).store(next, Relaxed);
        if let Some(after) = after {
            after.previous.store(previous, Relaxed);
        }
        announce(UNREGISTER, &self.entry);
    }
}

fn announce(action: u32, entry: &Entry) {
    DESCRIPTOR.action.store(action, Relaxed);
    (DESCRIPTOR.changed).store(std::ptr::from_ref(entry).cast_mut(), Relaxed);
    tell_debugger();
}
