//! Passes a descriptor over a socket, together with ordinary bytes.
//!
//! The driver gives its current folder to the compiler in this way. The folder's path would not do:
//! it may be too long to use, or lead through a folder that the user may not enter.

use libc::c_int;
use std::io::{self, Read};
use std::mem;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;

/// A control message with one descriptor. Linux lays it out as this structure is.
#[repr(C)]
struct Control {
    header: libc::cmsghdr,
    descriptor: c_int,
}

const CONTROL_LENGTH: usize = size_of::<libc::cmsghdr>() + size_of::<c_int>();

impl Control {
    fn new(descriptor: c_int) -> Self {
        let header = libc::cmsghdr {
            cmsg_len: CONTROL_LENGTH,
            cmsg_level: libc::SOL_SOCKET,
            cmsg_type: libc::SCM_RIGHTS,
        };
        Self { header, descriptor }
    }
}

fn message_header(bytes: &mut libc::iovec, control: Option<&mut Control>) -> libc::msghdr {
    // SAFETY: all zeros is a valid `msghdr`.
    let mut header: libc::msghdr = unsafe { mem::zeroed() };
    header.msg_iov = bytes;
    header.msg_iovlen = 1;
    if let Some(control) = control {
        header.msg_control = (&raw mut *control).cast();
        header.msg_controllen = CONTROL_LENGTH;
    }
    header
}

/// Sends some of `bytes` with the descriptor, and returns how many. This raises no `SIGPIPE` if the
/// other side has ended.
pub fn send(
    socket: &UnixStream,
    bytes: &[u8],
    descriptor: Option<BorrowedFd>,
) -> io::Result<usize> {
    let mut bytes = libc::iovec {
        iov_base: bytes.as_ptr().cast_mut().cast(),
        iov_len: bytes.len(),
    };
    let mut control = descriptor.map(|descriptor| Control::new(descriptor.as_raw_fd()));
    let header = message_header(&mut bytes, control.as_mut());
    // SAFETY: the header points to `bytes` and `control`, which the call only reads.
    let sent = unsafe { libc::sendmsg(socket.as_raw_fd(), &header, libc::MSG_NOSIGNAL) };
    usize::try_from(sent).map_err(|_| io::Error::last_os_error())
}

/// Reads from a socket, and keeps the last descriptor that came with the bytes.
pub struct Receiver<'a> {
    socket: &'a UnixStream,
    pub descriptor: Option<OwnedFd>,
}

impl<'a> Receiver<'a> {
    pub fn new(socket: &'a UnixStream) -> Self {
        Self {
            socket,
            descriptor: None,
        }
    }
}

impl Read for Receiver<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut bytes = libc::iovec {
            iov_base: buffer.as_mut_ptr().cast(),
            iov_len: buffer.len(),
        };
        let mut control = Control::new(-1);
        let mut header = message_header(&mut bytes, Some(&mut control));
        // SAFETY: the header points to `buffer` and `control`, with their sizes.
        let received = unsafe { libc::recvmsg(self.socket.as_raw_fd(), &mut header, 0) };
        let received = usize::try_from(received).map_err(|_| io::Error::last_os_error())?;
        if control.header.cmsg_type == libc::SCM_RIGHTS && control.descriptor >= 0 {
            // SAFETY: the call has just opened this descriptor for this process.
            self.descriptor = Some(unsafe { OwnedFd::from_raw_fd(control.descriptor) });
        }
        Ok(received)
    }
}
