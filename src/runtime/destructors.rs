//! The destructor callbacks that an application registers on a context or a memory object.

use parking_lot::Mutex;

type Destructor = Box<dyn FnOnce() + Send>;

/// The functions to call when an object is deleted.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<Destructor>>);

impl Destructors {
    pub fn push(&self, destructor: Destructor) {
        self.0.lock().push(destructor);
    }

    /// Calls the destructors in the reverse order of their registration, as OpenCL requires.
    pub fn run(&mut self) {
        for destructor in self.0.get_mut().drain(..).rev() {
            destructor();
        }
    }
}
