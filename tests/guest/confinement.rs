//! Hosts in containers, services and sandboxes.

use crate::common::*;
use crate::{NO_CACHE, evaluate};
use std::io::Read;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::{env, fs, ptr};

/// Makes a system call fail in this thread and all that it starts, if the low half of its third
/// argument has all of `bits`.
fn refuse(call: libc::c_long, bits: u32, error: i32) {
    use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET};
    let rule = |code: u32, k, jf| libc::sock_filter {
        code: code as u16,
        jt: 0,
        jf,
        k,
    };
    let third_argument = std::mem::offset_of!(libc::seccomp_data, args) as u32 + 16;
    let mut rules = [
        rule(BPF_LD | BPF_ABS, 0, 0),
        rule(BPF_JMP | BPF_JEQ, call as u32, 4),
        rule(BPF_LD | BPF_ABS, third_argument, 0),
        rule(BPF_ALU | BPF_AND, bits, 0),
        rule(BPF_JMP | BPF_JEQ, bits, 1),
        rule(BPF_RET, libc::SECCOMP_RET_ERRNO | error as u32, 0),
        rule(BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let filter = libc::sock_fprog {
        len: rules.len() as u16,
        filter: rules.as_mut_ptr(),
    };
    let mode = libc::c_ulong::from(libc::SECCOMP_MODE_FILTER);
    // SAFETY: the filter is valid, and the call copies it.
    unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_u64, 0_u64, 0_u64, 0_u64);
        assert_eq!(libc::prctl(libc::PR_SET_SECCOMP, mode, &filter), 0);
    }
}

#[test]
fn kernels_run_where_no_page_may_become_executable() {
    in_child(&[], || {
        // This has the effect of `PR_SET_MDWE`, which Linux has only from 6.3.
        refuse(libc::SYS_mprotect, libc::PROT_EXEC as u32, libc::EACCES);
        let gpu = Gpu::new(SKL_NEO);
        let table = "constant int table[] = {5, 6, 7};";
        assert_eq!(evaluate(&gpu, table, "table[*out + 2]"), 7);
    });
}

#[test]
fn the_compiler_keeps_no_descriptor_without_close_range() {
    in_child(&[NO_CACHE], || {
        refuse(libc::SYS_close_range, 0, libc::ENOSYS);
        let (mut reader, writer) = UnixStream::pair().unwrap();
        // SAFETY: the call takes no pointer. The copy is inherited, unlike the original.
        let copy = unsafe { libc::fcntl(writer.as_raw_fd(), libc::F_DUPFD, 100) };
        drop(writer);
        assert_eq!(evaluate(&Gpu::new(BDW), "", "1"), 1);
        // SAFETY: nothing else owns the copy.
        assert_eq!(unsafe { libc::close(copy) }, 0);
        reader.set_nonblocking(true).unwrap();
        assert_eq!(reader.read(&mut [0]).unwrap(), 0);
    });
}

#[test]
fn a_host_that_adopts_orphans_is_left_no_child() {
    in_child(&[NO_CACHE], || {
        // SAFETY: this option takes no pointer.
        unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1_u64) };
        // SAFETY: the call may be given no place for the status.
        let has_child = || unsafe { libc::waitpid(-1, ptr::null_mut(), libc::WNOHANG) } >= 0;
        let gpu = Gpu::new(BDW);
        assert_eq!(evaluate(&gpu, "", "1"), 1);
        assert!(!has_child());
        let crash = gpu.program("#pragma clang __debug crash\n");
        assert!(crash.try_build("").is_err() && !has_child());
        // SAFETY: ignoring a signal is always sound.
        unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
        assert_eq!(evaluate(&gpu, "", "2"), 2);
        assert!(!has_child());
    });
}

#[test]
fn kernels_build_with_the_standard_streams_closed() {
    in_child(&[NO_CACHE, ("SOFTGEN_LOG", "debug")], || {
        // SAFETY: the standard library allows for closed standard streams.
        (0..3).for_each(|stream| _ = unsafe { libc::close(stream) });
        let gpu = Gpu::new(BDW);
        assert_eq!(evaluate(&gpu, "", r#"printf("lost\n") * 0 + 3"#), 3);
        // SAFETY: the call takes no pointer.
        assert!((0..3).all(|stream| unsafe { libc::fcntl(stream, libc::F_GETFD) } < 0));
    });
}

#[test]
fn headers_are_found_in_a_folder_whose_path_is_too_long() {
    in_child(&[NO_CACHE], || {
        env::set_current_dir(fresh_folder("guest-deep")).unwrap();
        let gpu = Gpu::new(BDW);
        let name = "d".repeat(250);
        for value in 0..2 {
            for _ in 0..20 {
                fs::create_dir(&name).unwrap();
                env::set_current_dir(&name).unwrap();
            }
            fs::write("own.h", format!("#define OWN {value}\n")).unwrap();
            assert_eq!(evaluate(&gpu, "#include \"own.h\"", "OWN"), value);
        }
        // Not every tool that cleans `target/` can remove so deep a folder.
        env::set_current_dir(fresh_folder("guest-deep")).unwrap();
    });
}
