//! The cells that handles point to.
//!
//! The loader reads a handle's dispatch pointer before the driver sees the handle. So a cell is
//! never freed, always keeps that pointer, and is reused as late as possible. A stale handle then
//! reaches the driver, which finds the cell empty and returns an error.
//!
//! The application's references are counted in the cell, and together they own one `Arc` of the
//! object. The driver's own references are plain `Arc`s.

use opencl_sys::cl_icd::cl_icd_dispatch;
use parking_lot::Mutex;
use std::any::Any;
use std::cell::Cell;
use std::collections::VecDeque;
use std::ffi::c_void;
use std::sync::{Arc, MutexGuard, Once, OnceLock, PoisonError, Weak};

pub type AnyObject = dyn Any + Send + Sync;

/// How many other cells are freed before a freed one is used again.
const QUARANTINE: usize = 4096;
/// The number of cells in the first chunk. Each later chunk is twice the size of the one before.
const FIRST_CHUNK: usize = 64;

/// All cells. A handle is looked up here without a lock.
static CHUNKS: [OnceLock<Box<[HandleCell]>>; 32] = [const { OnceLock::new() }; 32];
static FREE_CELLS: std::sync::Mutex<FreeCells> = std::sync::Mutex::new(FreeCells {
    unused: &[],
    chunks: 0,
    freed: VecDeque::new(),
});

/// Locks the list of free cells.
///
/// The driver's own threads free cells too. So a `fork` takes this lock first, or else the child
/// might find it held by a thread that the child does not have.
fn free_cells() -> MutexGuard<'static, FreeCells> {
    thread_local! {
        static HELD: Cell<Option<MutexGuard<'static, FreeCells>>> = const { Cell::new(None) };
    }
    extern "C" fn before_fork() {
        let _ = HELD.try_with(|held| held.set(Some(free_cells())));
    }
    extern "C" fn after_fork() {
        let _ = HELD.try_with(Cell::take);
    }
    static AT_FORK: Once = Once::new();
    AT_FORK.call_once(|| {
        // SAFETY: the library is never unloaded, so the functions stay valid.
        unsafe { libc::pthread_atfork(Some(before_fork), Some(after_fork), Some(after_fork)) };
    });
    FREE_CELLS.lock().unwrap_or_else(PoisonError::into_inner)
}

struct FreeCells {
    /// The cells of the newest chunk that have never held an object.
    unused: &'static [HandleCell],
    /// The number of chunks that exist.
    chunks: usize,
    /// The cells whose objects are gone, in the order in which they went.
    freed: VecDeque<&'static HandleCell>,
}

impl FreeCells {
    fn take(&mut self, dispatch: &'static cl_icd_dispatch) -> &'static HandleCell {
        if self.freed.len() > QUARANTINE
            && let Some(cell) = self.freed.pop_front()
        {
            return cell;
        }
        if self.unused.is_empty() {
            let empty = |_| HandleCell {
                dispatch,
                state: Mutex::default(),
            };
            let size = FIRST_CHUNK << self.chunks;
            self.unused = CHUNKS[self.chunks].get_or_init(|| (0..size).map(empty).collect());
            self.chunks += 1;
        }
        let cell = &self.unused[0];
        self.unused = &self.unused[1..];
        cell
    }
}

/// What a handle points to.
#[repr(C)]
pub struct HandleCell {
    /// The loader expects this at the start of every object.
    dispatch: &'static cl_icd_dispatch,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    object: Option<Weak<AnyObject>>,
    /// Keeps the object alive while `references` is above zero.
    owner: Option<Arc<AnyObject>>,
    /// The number of references that the application holds.
    references: u32,
}

impl HandleCell {
    /// Returns the cell that `handle` points to. Any other address gives `None` and is not read.
    pub fn find(handle: *mut c_void) -> Option<&'static Self> {
        CHUNKS.iter().map_while(OnceLock::get).find_map(|chunk| {
            let offset = handle.addr().wrapping_sub(chunk.as_ptr().addr());
            chunk
                .get(offset / size_of::<Self>())
                .filter(|_| offset.is_multiple_of(size_of::<Self>()))
        })
    }

    /// Returns every object that the application holds a reference to.
    pub fn referenced_objects() -> impl Iterator<Item = Arc<AnyObject>> {
        let cells = CHUNKS.iter().map_while(OnceLock::get).flatten();
        cells.filter_map(|cell| cell.state.lock().owner.clone())
    }

    pub fn handle(&'static self) -> *mut c_void {
        std::ptr::from_ref(self).cast_mut().cast()
    }

    /// Returns the object, if it still exists, and the application's count of references to it.
    pub fn get(&self) -> Option<(Arc<AnyObject>, u32)> {
        let state = self.state.lock();
        Some((state.object.as_ref()?.upgrade()?, state.references))
    }

    /// Gives the application one more reference.
    pub fn retain(&self) {
        let mut state = self.state.lock();
        if state.references == 0 {
            state.owner = state.object.as_ref().and_then(Weak::upgrade);
        }
        state.references = state.references.saturating_add(1);
    }

    /// Takes a reference from the application. Returns how many are left, or `None` if it had none.
    pub fn release(&self) -> Option<u32> {
        let mut state = self.state.lock();
        let left = state.references.checked_sub(1)?;
        state.references = left;
        let owner = state.owner.take_if(|_| left == 0);
        // The lock must be released first, because dropping the object locks this cell again.
        drop(state);
        drop(owner);
        Some(left)
    }
}

/// The field of an object that ties it to its cell, and frees the cell when the object is dropped.
/// An object takes a cell only when its handle is first needed, which for most events is never.
#[derive(Default)]
pub struct Identity(OnceLock<&'static HandleCell>);

impl Identity {
    /// Returns the cell of `object`, which is the object that holds this identity.
    pub fn cell<T: Any + Send + Sync>(
        &self,
        object: &Arc<T>,
        dispatch: &'static cl_icd_dispatch,
    ) -> &'static HandleCell {
        self.0.get_or_init(|| {
            let cell = free_cells().take(dispatch);
            cell.state.lock().object = Some(Arc::<T>::downgrade(object));
            cell
        })
    }

    /// Returns the number by which kernels refer to the object, as they do to a device queue. It
    /// equals the handle, and is 0 if there is none.
    pub fn number(&self) -> u64 {
        self.0.get().map_or(0, |cell| cell.handle().addr() as u64)
    }

    /// Returns the application's count of references.
    pub fn references(&self) -> u32 {
        self.0.get().map_or(0, |cell| cell.state.lock().references)
    }
}

impl Drop for Identity {
    fn drop(&mut self) {
        if let Some(cell) = self.0.get() {
            let mut free_cells = free_cells();
            cell.state.lock().object = None;
            free_cells.freed.push_back(cell);
        }
    }
}

impl std::fmt::Debug for Identity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:#x}", self.number())
    }
}
