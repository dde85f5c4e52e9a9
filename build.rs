//! Sets the link options that make the driver safe to load into any process.

use std::{env, fs, path::PathBuf};

fn main() {
    // Without this, the dispatch table's exported entries would bind to the loader's functions of
    // the same names and call themselves for ever.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic");
    // The driver's threads and the handles' dispatch pointers outlive a `dlclose`.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    // Debian requires a name of each library in `/usr/lib`.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libsoftgen.so");

    // `opencl-sys` always asks for libOpenCL. An empty linker script stands in for it, so that the
    // driver cannot come to depend on the loader.
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("libOpenCL.so"), "/* empty */\n").expect("OUT_DIR is writable");
    println!("cargo::rustc-cdylib-link-arg=-L{}", out.display());
    println!("cargo::rerun-if-changed=build.rs");
}
