//! The second reference: a kernel's own source, compiled by GCC and run on the host.
//!
//! It shares nothing with softgen, which compiles with Clang, nor with the interpreter. `opencl.h`
//! makes the source valid C++, and `runtime.c` runs the work-items.

use crate::common::succeed;
use crate::launch::{Launch, Memory, read_bytes, write_bytes};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/differential/host");
const FLAGS: &str = "-std=c++17 -O0 -pipe -w -Werror=return-type -fsigned-char -fno-exceptions \
    -fno-asynchronous-unwind-tables";
/// With these, a kernel that does something undefined stops, and so cannot count against softgen.
const STRICT_FLAGS: &str =
    "-fsanitize=undefined,float-cast-overflow -fsanitize-undefined-trap-on-error";

/// Compiles kernels in a folder that nothing else uses.
pub struct Compiler {
    folder: PathBuf,
}

/// Some kernels, compiled into one program.
pub struct Executable(PathBuf);

impl Compiler {
    pub fn new(folder: &Path) -> Self {
        let mut gcc = Command::new("gcc");
        gcc.args(["-O1", "-c", &format!("{SOURCES}/runtime.c")]);
        succeed(gcc.current_dir(folder));
        Self {
            folder: folder.into(),
        }
    }

    /// Compiles many kernels at once, because starting the compiler costs more than a kernel does.
    pub fn compile(&self, launches: &[&Launch]) -> Result<Executable, String> {
        self.compile_as("batch", launches, "")
    }

    pub fn check_syntax(&self, launch: &Launch) -> Result<(), String> {
        self.compile_as("syntax", &[launch], "-fsyntax-only")
            .map(drop)
    }

    /// Runs one launch with checks for undefined behaviour.
    pub fn run_strictly(&self, launch: &Launch) -> Result<Memory, String> {
        self.compile_as("strict", &[launch], STRICT_FLAGS)?
            .run(0, launch)
    }

    fn compile_as(
        &self,
        name: &str,
        launches: &[&Launch],
        flags: &str,
    ) -> Result<Executable, String> {
        let mut text = String::from("#include \"opencl.h\"\n");
        let mut table = String::new();
        for (number, Launch { source, .. }) in launches.iter().enumerate() {
            text += &format!("namespace p{number} {{\nUSE_BUILT_INS\n{source}}}\n");
            table += &format!("[](void **arguments) {{ call(p{number}::k, arguments); }},\n");
        }
        text += &format!("void (*const kernels[])(void **) = {{\n{table}}};\n");
        let source = self.folder.join(name).with_extension("cpp");
        fs::write(&source, text).unwrap();
        // The kernels need nothing of the C++ library, which `g++` would take the time to link.
        let output = Command::new("gcc")
            .args(FLAGS.split_whitespace().chain(flags.split_whitespace()))
            .args(["-I", SOURCES, "-o", name, "runtime.o"])
            .arg(source)
            .current_dir(&self.folder)
            .output()
            .unwrap();
        match output.status.success() {
            true => Ok(Executable(self.folder.join(name))),
            false => Err(String::from_utf8_lossy(&output.stderr).into_owned()),
        }
    }
}

impl Executable {
    /// Runs `launch`, which had the position `number` when it was compiled.
    pub fn run(&self, number: usize, launch: &Launch) -> Result<Memory, String> {
        let range = &launch.range;
        let header = [
            &[number, launch.sub_group_size.unwrap_or(1)][..],
            &range.global,
            &range.local.unwrap_or([1; 3]),
            &range.offset,
            &[launch.kinds.len()],
        ];
        let mut input: Vec<u8> = header
            .concat()
            .into_iter()
            .flat_map(usize::to_ne_bytes)
            .collect();
        for (&kind, bytes) in launch.kinds.iter().zip(&launch.memory) {
            input.extend((kind as usize).to_ne_bytes());
            write_bytes(&mut input, bytes).unwrap();
        }
        let mut child = Command::new(&self.0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(&input).unwrap();
        let output = child.wait_with_output().unwrap();
        if !output.status.success() {
            let stderr = String::from_utf8_lossy(&output.stderr);
            return Err(format!("it ended with {}\n{stderr}", output.status));
        }
        let mut rest = &output.stdout[..];
        Ok(launch
            .kinds
            .iter()
            .map(|_| read_bytes(&mut rest).unwrap())
            .collect())
    }
}
