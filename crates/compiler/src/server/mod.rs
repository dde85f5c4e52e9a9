//! The compiler process: answers the driver's requests until the driver hangs up.

mod process;

use crate::frontend;
use serde::Serialize;
use softgen_abi::wire::{self, Call, FINGERPRINT, Reply, Request};
use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::time::Duration;
use std::{env, thread};

/// Clang and the passes recurse once for each level of nesting in the source.
const STACK_SIZE: usize = 256 << 20;
/// An idle compiler gives its memory back. The driver starts another when it needs one.
const IDLE_LIMIT: Duration = Duration::from_secs(30);

/// The body of `softgen __compiler FINGERPRINT`.
pub fn run() -> ! {
    let Some(socket) = process::socket() else {
        eprintln!("softgen: only the driver can use {}", wire::SUBCOMMAND);
        process::exit(2);
    };
    process::detach();
    process::limit_resources();
    process::report_crashes();
    let worker = thread::Builder::new()
        .stack_size(STACK_SIZE)
        .spawn(move || {
            // Reading fails when the driver has gone or been silent too long; either ends the service.
            let _ = serve(&socket);
            process::exit(0)
        });
    if let Err(error) = worker {
        process::give_up(&format!("the compiler cannot start a thread: {error}"));
    }
    // A request whose sender has gone is not worth finishing.
    process::wait_for_hang_up();
    process::exit(0)
}

fn serve(mut socket: &UnixStream) -> io::Result<()> {
    let same_build = env::args().nth(2) == Some(FINGERPRINT.to_string());
    socket.set_read_timeout(Some(IDLE_LIMIT))?;
    loop {
        let message = wire::receive(socket)?;
        let Some(call) = wire::decode(&message).filter(|_| same_build) else {
            process::give_up("the softgen executable and the driver come from different builds");
        };
        socket.write_all(&answer(call))?;
    }
}

fn answer(Call { folder, request }: Call) -> Vec<u8> {
    match request {
        Request::Program { input, executable } => {
            // If the host's folder has gone, no relative path may find anything in the last one.
            let _ = env::set_current_dir(OsStr::from_bytes(folder));
            let outcome = frontend::build(&input, executable);
            let _ = env::set_current_dir("/");
            reply(Ok(outcome))
        }
        Request::Kernel {
            bitcode,
            name,
            variant,
            target,
        } => reply(crate::backend::compile(bitcode, name, &variant, &target)),
    }
}

fn reply<T: Serialize>(result: crate::Result<T>) -> Vec<u8> {
    let reply: Reply<T> = result.map_err(|error| error.to_string());
    wire::frame(&reply)
}
