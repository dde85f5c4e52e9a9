//! Sets the link options of the executable, and finds the copy of the driver that it embeds.

use std::{env, fs, path::PathBuf};

fn main() {
    // LLVM has some 200,000 relocations, which a position-independent executable would apply at
    // every start of the compiler.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    // The driver keys its cache on the build ID.
    println!("cargo::rustc-link-arg-bins=-Wl,--build-id");

    // `opencl-sys` asks for libOpenCL, which only `softgen doctor` wants and loads by itself.
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("libOpenCL.so"), "/* empty */\n").expect("OUT_DIR is writable");
    println!("cargo::rustc-link-search=native={}", out.display());

    // `cargo install` installs no cdylib, so the executable embeds the driver. The driver is a
    // dependency, so it is built into `deps` before the executable is compiled. An incremental
    // build would not notice when it changes, so only release builds embed it.
    println!("cargo::rustc-check-cfg=cfg(embeds_driver)");
    if env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        let profile = out
            .ancestors()
            .nth(3)
            .expect("OUT_DIR is in a profile's folder");
        let driver = profile.join("deps/libsoftgen.so");
        println!("cargo::rustc-cfg=embeds_driver");
        println!("cargo::rustc-env=SOFTGEN_BUILT_DRIVER={}", driver.display());
    }
    println!("cargo::rerun-if-changed=build.rs");
}
