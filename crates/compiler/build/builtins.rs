//! Compiles the built-in library, `builtins/**/*.cl`, to bitcode, and writes an index of it.
//!
//! Each file becomes one unit. Bitcode is named after a digest of all that went into it, so a file
//! is compiled again only when it, or a header that it includes, has changed.

use crate::constants;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{env, fs, io, thread};

const SOURCES: &str = "builtins";

/// A source file that names one of these is compiled for both pointer widths. The library's tests
/// link everything for both, and fail if a call then has the wrong types.
const POINTER_SIZED: [&str; 2] = ["size_t", "__sg_id"];

/// The library is vectorised across work-items later. Until then it must stay scalar, and a
/// `switch` must not turn into a table, which would be a gather.
const FLAGS: &[&str] = &[
    "-cc1",
    "-cl-std=CL2.0",
    "-O2",
    "-ffp-contract=off",
    "-fno-jump-tables",
    "-relaxed-aliasing",
    "-discard-value-names",
    "-fno-ident",
    "-Wall",
    "-Werror",
    "-Wno-unused-function",
    "-Wno-comment",
];

/// Writes `$OUT_DIR/builtins.rs`. `llvm_bin` is the folder that holds `clang` and `llvm-nm`.
pub fn build(llvm_bin: &Path) {
    println!("cargo::rerun-if-changed={SOURCES}");
    // The library's tests take the list of built-ins from this clang's header.
    println!("cargo::rustc-env=SOFTGEN_LLVM_BIN={}", llvm_bin.display());
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let tools = Tools::new(llvm_bin, &out_dir);
    let header = tools.generated.join(constants::HEADER);
    fs::write(header, constants::header()).expect("cannot write the header of constants");

    let mut sources = Vec::new();
    find_sources(Path::new(SOURCES), &mut sources);
    sources.sort();
    let units: Vec<Unit> = sources.iter().map(|path| tools.unit(path)).collect();

    let objects: BTreeSet<&Object> = units.iter().flat_map(|unit| &unit.objects).collect();
    let stale = objects.iter().filter(|object| !object.symbols().exists());
    tools.compile_all(stale.copied().collect());
    tools.remove_all_but(&objects);

    fs::write(out_dir.join("builtins.rs"), index(&units)).expect("cannot write the index");
}

/// One source file of the library.
struct Unit {
    source: PathBuf,
    /// The objects for 32-bit and 64-bit pointers. They are equal if the width does not matter.
    objects: [Object; 2],
}

/// The bitcode of one source file for one target.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Object {
    source: PathBuf,
    triple: &'static str,
    bitcode: PathBuf,
}

impl Object {
    /// Returns the path of the list of the functions that the bitcode defines. The list is written
    /// last, so the object is complete if it exists.
    fn symbols(&self) -> PathBuf {
        self.bitcode.with_extension("symbols")
    }
}

/// The programs and folders that compiling the library needs.
struct Tools {
    clang: PathBuf,
    nm: PathBuf,
    /// The folder of clang's own headers.
    include: PathBuf,
    /// The folder of the header that the build script writes.
    generated: PathBuf,
    clang_version: String,
    /// The folder for bitcode.
    out: PathBuf,
}

impl Tools {
    fn new(llvm_bin: &Path, out_dir: &Path) -> Self {
        let out = out_dir.join("builtins");
        fs::create_dir_all(&out).expect("cannot create the folder for bitcode");
        let clang = llvm_bin.join("clang");
        let resources = run(Command::new(&clang).arg("-print-resource-dir"));
        Self {
            nm: llvm_bin.join("llvm-nm"),
            include: Path::new(resources.trim()).join("include"),
            generated: out_dir.to_owned(),
            clang_version: run(Command::new(&clang).arg("--version")),
            clang,
            out,
        }
    }

    fn unit(&self, source: &Path) -> Unit {
        let mut texts = BTreeMap::new();
        self.read_with_headers(source, &mut texts);
        let object = |triple| {
            let mut digest = DefaultHasher::new();
            (&texts, triple, FLAGS, &self.clang_version).hash(&mut digest);
            Object {
                source: source.to_owned(),
                triple,
                bitcode: self.out.join(format!("{:016x}.bc", digest.finish())),
            }
        };
        let names = |word| texts[source].contains(word);
        let width_matters = POINTER_SIZED.into_iter().any(names);
        let narrow = if width_matters { "spir" } else { "spir64" };
        Unit {
            source: source.to_owned(),
            objects: [object(narrow), object("spir64")],
        }
    }

    /// Adds the text of a file to `texts`, and that of every header which it includes.
    fn read_with_headers(&self, path: &Path, texts: &mut BTreeMap<PathBuf, String>) {
        if texts.contains_key(path) {
            return;
        }
        let text = read(path);
        texts.insert(path.to_owned(), text.clone());
        let includes = text
            .lines()
            .filter_map(|line| line.strip_prefix("#include \""));
        for name in includes.filter_map(|rest| rest.split('"').next()) {
            let places = [
                path.with_file_name(name),
                Path::new(SOURCES).join(name),
                self.generated.join(name),
            ];
            let header = places.iter().find(|header| header.exists());
            let header = header.unwrap_or_else(|| panic!("{path:?} includes the missing {name}"));
            self.read_with_headers(header, texts);
        }
    }

    fn compile_all(&self, objects: Vec<&Object>) {
        // Parsing `opencl-c.h` takes longer than compiling most files does, so it is done once.
        let triples: BTreeSet<_> = objects.iter().map(|object| object.triple).collect();
        for triple in triples {
            let header = self.include.join("opencl-c.h");
            let output = self.precompiled_header(triple);
            let args = ["-x", "cl", "-emit-pch", "-o"];
            run(self.clang(triple).args(args).arg(output).arg(header));
        }

        let jobs = env::var("NUM_JOBS").map_or(1, |jobs| jobs.parse().unwrap_or(1));
        let queue = Mutex::new(objects);
        let next = || queue.lock().expect("the queue is never poisoned").pop();
        thread::scope(|scope| {
            for _ in 0..jobs {
                scope.spawn(|| std::iter::from_fn(next).for_each(|object| self.compile(object)));
            }
        });
    }

    fn compile(&self, object: &Object) {
        run(self
            .clang(object.triple)
            .arg("-include-pch")
            .arg(self.precompiled_header(object.triple))
            .args(["-I", SOURCES, "-I"])
            .arg(&self.generated)
            .args(["-emit-llvm-bc", "-o"])
            .args([&object.bitcode, &object.source]));
        let args = ["--defined-only", "--extern-only", "--just-symbol-name"];
        let symbols = run(Command::new(&self.nm).args(args).arg(&object.bitcode));
        fs::write(object.symbols(), symbols).expect("cannot write a list of symbols");
    }

    fn clang(&self, triple: &str) -> Command {
        let mut command = Command::new(&self.clang);
        command.args(FLAGS).args(["-triple", triple]);
        command.arg("-internal-isystem").arg(&self.include);
        command
    }

    fn precompiled_header(&self, triple: &str) -> PathBuf {
        self.out.join(format!("{triple}.pch"))
    }

    fn remove_all_but(&self, objects: &BTreeSet<&Object>) {
        for path in entries(&self.out) {
            let bitcode = path.with_extension("bc");
            if !objects.iter().any(|object| object.bitcode == bitcode) {
                fs::remove_file(path).expect("cannot remove outdated bitcode");
            }
        }
    }
}

/// Returns the Rust source of `UNITS` and `SYMBOLS`, whose types `src/library/index.rs` declares.
fn index(units: &[Unit]) -> String {
    let mut symbols = BTreeMap::new();
    let mut text = String::from("static UNITS: &[Unit] = &[\n");
    for (number, unit) in units.iter().enumerate() {
        let [narrow, wide] = unit.objects.each_ref().map(|object| &object.bitcode);
        let narrow = if narrow == wide {
            "None".to_owned()
        } else {
            format!("Some(include_bytes!({narrow:?}))")
        };
        let _ = writeln!(
            text,
            "Unit {{ narrow: {narrow}, wide: include_bytes!({wide:?}) }},"
        );
        for object in &unit.objects {
            for name in read(&object.symbols()).lines() {
                let first = *symbols.entry(name.to_owned()).or_insert(number);
                let first = &units[first].source;
                let second = &unit.source;
                assert!(
                    first == second,
                    "{first:?} and {second:?} both define {name}"
                );
            }
        }
    }
    text += "];\npub static SYMBOLS: &[Symbol] = &[\n";
    for (name, unit) in symbols {
        let _ = writeln!(text, "Symbol {{ name: {name:?}, unit: {unit} }},");
    }
    text + "];\n"
}

fn find_sources(folder: &Path, sources: &mut Vec<PathBuf>) {
    for path in entries(folder) {
        if path.is_dir() {
            find_sources(&path, sources);
        } else if path.extension().is_some_and(|extension| extension == "cl") {
            sources.push(path);
        }
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let list = || -> io::Result<_> {
        let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
        paths.collect()
    };
    list().unwrap_or_else(|error| panic!("cannot list {folder:?}: {error}"))
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("cannot read {path:?}: {error}"))
}

fn run(command: &mut Command) -> String {
    let output = command.output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} failed:\n{errors}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}
