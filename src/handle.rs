//! The slots that handles point to.
//!
//! The loader reads a handle's dispatch pointer before the driver sees the handle. So slots are
//! never freed, keep that pointer, and are reused as late as possible: a stale handle then reaches
//! the driver, which finds the slot empty and returns an error.
//!
//! The application's references are counted here and together own one `Arc` of the object. The
//! driver's own references are plain `Arc`s.

use parking_lot::Mutex;
use std::any::Any;
use std::cell::Cell;
use std::collections::VecDeque;
use std::ffi::c_void;
use std::sync::{Arc, MutexGuard, Once, OnceLock, PoisonError, Weak};

pub type AnyObject = dyn Any + Send + Sync;

/// How many other slots are freed before a freed one is used again.
const QUARANTINE: usize = 4096;
const FIRST_CHUNK: usize = 64;

/// Each chunk is twice the size of the one before.
static CHUNKS: [OnceLock<Box<[Slot]>>; 32] = [const { OnceLock::new() }; 32];
static POOL: std::sync::Mutex<Pool> = std::sync::Mutex::new(Pool {
    fresh: &[],
    chunks: 0,
    freed: VecDeque::new(),
});

/// The driver's own threads free slots too. So a `fork` takes the lock first, or the child might
/// find it held by a thread that it lacks.
fn pool() -> MutexGuard<'static, Pool> {
    thread_local!(static HELD: Cell<Option<MutexGuard<'static, Pool>>> = const { Cell::new(None) });
    extern "C" fn hold() {
        let _ = HELD.try_with(|held| held.set(Some(pool())));
    }
    extern "C" fn let_go() {
        let _ = HELD.try_with(Cell::take);
    }
    static AT_FORK: Once = Once::new();
    AT_FORK.call_once(|| {
        // SAFETY: the library is never unloaded, so the functions stay valid.
        unsafe { libc::pthread_atfork(Some(hold), Some(let_go), Some(let_go)) };
    });
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Pool {
    fresh: &'static [Slot],
    chunks: usize,
    freed: VecDeque<&'static Slot>,
}

impl Pool {
    fn take(&mut self, dispatch: *const c_void) -> &'static Slot {
        if self.freed.len() > QUARANTINE
            && let Some(slot) = self.freed.pop_front()
        {
            return slot;
        }
        if self.fresh.is_empty() {
            let empty = |_| Slot {
                dispatch: dispatch.expose_provenance(),
                state: Mutex::default(),
            };
            let size = FIRST_CHUNK << self.chunks;
            self.fresh = CHUNKS[self.chunks].get_or_init(|| (0..size).map(empty).collect());
            self.chunks += 1;
        }
        let slot = &self.fresh[0];
        self.fresh = &self.fresh[1..];
        slot
    }
}

#[repr(C)]
pub struct Slot {
    dispatch: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    object: Option<Weak<AnyObject>>,
    /// Set while `references` is above zero.
    owner: Option<Arc<AnyObject>>,
    references: u32,
}

impl Slot {
    /// The slot that `handle` points to. Any other address gives `None` and is not read.
    pub fn find(handle: *mut c_void) -> Option<&'static Self> {
        CHUNKS.iter().map_while(OnceLock::get).find_map(|chunk| {
            let offset = handle.addr().wrapping_sub(chunk.as_ptr().addr());
            chunk
                .get(offset / size_of::<Self>())
                .filter(|_| offset.is_multiple_of(size_of::<Self>()))
        })
    }

    /// Every object that the application holds a reference to.
    pub fn referenced_objects() -> impl Iterator<Item = Arc<AnyObject>> {
        let slots = CHUNKS.iter().map_while(OnceLock::get).flatten();
        slots.filter_map(|slot| slot.state.lock().owner.clone())
    }

    pub fn handle(&'static self) -> *mut c_void {
        std::ptr::from_ref(self).cast_mut().cast()
    }

    /// The object, if it still exists, and the application's count of references to it.
    pub fn get(&self) -> Option<(Arc<AnyObject>, u32)> {
        let state = self.state.lock();
        Some((state.object.as_ref()?.upgrade()?, state.references))
    }

    pub fn retain(&self) {
        let mut state = self.state.lock();
        if state.references == 0 {
            state.owner = state.object.as_ref().and_then(Weak::upgrade);
        }
        state.references = state.references.saturating_add(1);
    }

    /// Gives the references that are left, or `None` if there was none to release.
    pub fn release(&self) -> Option<u32> {
        let mut state = self.state.lock();
        let left = state.references.checked_sub(1)?;
        state.references = left;
        let owner = state.owner.take_if(|_| left == 0);
        // The object's destructor comes back to this slot.
        drop(state);
        drop(owner);
        Some(left)
    }
}

/// The field of an object that ties it to its slot. It takes one only when a handle is asked for.
#[derive(Default)]
pub struct Identity(OnceLock<&'static Slot>);

impl Identity {
    /// `object` is the one that holds this identity.
    pub fn slot<T: Any + Send + Sync>(
        &self,
        object: &Arc<T>,
        dispatch: *const c_void,
    ) -> &'static Slot {
        self.0.get_or_init(|| {
            let slot = pool().take(dispatch);
            slot.state.lock().object = Some(Arc::<T>::downgrade(object));
            slot
        })
    }

    /// The handle, or null if there never was one. For callbacks that run as the object dies.
    pub fn handle(&self) -> *mut c_void {
        self.0
            .get()
            .map_or(std::ptr::null_mut(), |slot| slot.handle())
    }

    /// The application's count of references.
    pub fn references(&self) -> u32 {
        self.0.get().map_or(0, |slot| slot.state.lock().references)
    }
}

impl Drop for Identity {
    fn drop(&mut self) {
        if let Some(slot) = self.0.get() {
            let mut pool = pool();
            slot.state.lock().object = None;
            pool.freed.push_back(slot);
        }
    }
}

impl std::fmt::Debug for Identity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.handle().fmt(f)
    }
}
