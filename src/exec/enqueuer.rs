//! The interface through which a running kernel asks the runtime to enqueue other kernels.

use softgen_abi::service::Service;

/// Serves the host calls of device-side enqueue.
pub trait Enqueuer: Send + Sync {
    /// Performs a service, and returns its result.
    fn serve(&self, service: Service, operands: [u64; 2], memory: &mut dyn CallerMemory) -> u64;
}

/// The memory of the work-item that makes a host call, by device address. Each method returns
/// `None`, and does nothing, unless all the bytes lie in one allocation.
pub trait CallerMemory {
    fn read(&mut self, address: u64, size: u64) -> Option<Vec<u8>>;
    fn write(&mut self, address: u64, bytes: &[u8]) -> Option<()>;
}
