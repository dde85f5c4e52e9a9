//! The destructor callbacks that an application registers on a context or a memory object.

use crate::handle::Identity;
use parking_lot::Mutex;
use std::ffi::c_void;

type Destructor = Box<dyn FnOnce(*mut c_void) + Send>;

/// The functions to call, with an object's handle, when that object is deleted.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<Destructor>>);

impl Destructors {
    pub fn push(&self, destructor: Destructor) {
        self.0.lock().push(destructor);
    }

    /// Calls the destructors in the reverse order of their registration, as OpenCL requires.
    pub fn run(&mut self, identity: &Identity) {
        for destructor in self.0.get_mut().drain(..).rev() {
            destructor(identity.handle());
        }
    }
}
