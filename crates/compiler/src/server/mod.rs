//! Runs the compiler process, which answers the driver's requests until the driver hangs up.

mod process;

use crate::frontend;
use serde::Serialize;
use softgen_abi::descriptor::Receiver;
use softgen_abi::wire::{self, FINGERPRINT, Reply, Request};
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;
use std::{env, thread};

/// Clang and the passes recurse once for each level of nesting in the source. Under a low limit on
/// memory, the stack gets only an eighth of it.
const STACK_SIZE: usize = 256 << 20;
/// An idle compiler gives its memory back. The driver starts another when it needs one.
const IDLE_LIMIT: Duration = Duration::from_secs(30);

/// Runs `softgen __compiler FINGERPRINT`. This takes the process over: it closes every descriptor
/// but the standard ones, and forks. So it must be called before a file is opened or a thread
/// started.
pub fn run() -> ! {
    let Some(socket) = process::take_socket() else {
        eprintln!("softgen: only the driver can use {}", wire::SUBCOMMAND);
        process::exit(2);
    };
    process::detach();
    process::enter_folder(None);
    process::limit_resources();
    process::report_crashes();
    let worker = thread::Builder::new()
        .stack_size(STACK_SIZE.min(process::memory_limit() as usize / 8))
        .spawn(move || {
            // Reading fails when the driver has gone or been silent too long; either ends the
            // service.
            let _ = serve(&socket, IDLE_LIMIT, answer);
            process::exit(0)
        });
    if let Err(error) = worker {
        process::fail(&format!("the compiler cannot start a thread: {error}"));
    }
    // A request whose sender has gone is not worth finishing.
    process::wait_for_hang_up();
    process::exit(0)
}

/// Answers each message on `socket`, and returns the error that ends the conversation.
fn serve(
    mut socket: &UnixStream,
    idle_limit: Duration,
    answer: impl Fn(&[u8], Option<OwnedFd>) -> Vec<u8>,
) -> io::Result<()> {
    loop {
        let mut receiver = Receiver::new(socket);
        let message = wire::receive(&mut receiver)?;
        socket.write_all(&answer(&message, receiver.descriptor))?;
        // The first request has no limit: a host may be stopped before it has sent it, and the
        // driver replaces only a compiler that has served before.
        socket.set_read_timeout(Some(idle_limit))?;
    }
}

fn answer(message: &[u8], folder: Option<OwnedFd>) -> Vec<u8> {
    let same_build = env::args().nth(2) == Some(FINGERPRINT.to_string());
    let Some(request) = wire::decode(message).filter(|_| same_build) else {
        process::fail("the softgen executable and the driver come from different builds");
    };
    match request {
        Request::Program { input, executable } => {
            process::enter_folder(folder);
            let output = frontend::build(&input, executable);
            process::enter_folder(None);
            reply(Ok(output))
        }
        Request::Kernel {
            bitcode,
            name,
            variant,
            target,
            tier,
        } => reply(crate::backend::compile(
            bitcode, name, &variant, &target, tier,
        )),
        Request::WidthFacts { bitcode, name } => {
            reply(crate::backend::width_facts::estimate(bitcode, name))
        }
        Request::Coverage { bitcode } => reply(crate::backend::coverage::map_of(bitcode)),
        Request::Sources { bitcode } => reply(crate::check::embedded_sources(bitcode)),
    }
}

fn reply<T: Serialize>(result: crate::Result<T>) -> Vec<u8> {
    let reply: Reply<T> = result.map_err(|error| error.to_string());
    wire::frame(&reply)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_compiler_that_has_served_ends_when_idle() {
        let (mut driver, socket) = UnixStream::pair().unwrap();
        let limit = Duration::from_millis(10);
        let server = thread::spawn(move || serve(&socket, limit, |_, _| wire::frame(&7_u8)));
        thread::sleep(20 * limit);
        driver.write_all(&wire::frame(&())).unwrap();
        assert_eq!(wire::receive(&driver).unwrap(), [7]);
        let end = server.join().unwrap().unwrap_err();
        assert_eq!(end.kind(), io::ErrorKind::WouldBlock);
    }
}
