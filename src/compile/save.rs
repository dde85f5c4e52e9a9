//! Saves programs, with the options and the log of each build, for `SOFTGEN_SAVE_PROGRAMS`.

use super::compiler::Compiler;
use super::{Binary, BinaryKind, BuildResult, Header};
use crate::device::Device;
use crate::logging::warn_user;
use softgen_abi::check::MAIN_FILE;
use softgen_abi::wire::Remark;
use softgen_abi::{saved, settings};
use std::path::{Path, PathBuf};

/// The saved files that one build, compilation or link has as its input.
pub struct SavedProgram {
    folder: &'static Path,
    files: Vec<PathBuf>,
}

impl SavedProgram {
    /// Saves what the application has given, if the setting asks for that. This comes before the
    /// build, which may never end.
    pub fn begin(source: Option<&[u8]>, binary: Option<&Binary>) -> Option<Self> {
        let folder = settings::SAVE_PROGRAMS.get().as_deref()?;
        let files = Vec::new();
        let mut program = Self { folder, files };
        match binary.map(|binary| (binary.kind, &binary.bitcode)) {
            Some((BinaryKind::Spirv, bytes)) => program.add(bytes, "spv"),
            Some((BinaryKind::Spir, bytes)) => program.add(bytes, "bc"),
            _ => source.into_iter().for_each(|text| program.add_source(text)),
        }
        Some(program)
    }

    /// Saves the embedded headers of a compilation, each as a source of its own.
    pub fn save_headers(headers: &[Header]) {
        for (_, text) in headers {
            Self::begin(Some(text), None);
        }
    }

    pub fn file(&self) -> Option<&Path> {
        self.files.first().map(PathBuf::as_path)
    }

    fn add(&mut self, bytes: &[u8], extension: &str) {
        self.add_at(saved::path(self.folder, bytes, extension), bytes);
    }

    fn add_source(&mut self, text: &[u8]) {
        self.add_at(saved::source_path(self.folder, text), text);
    }

    fn add_at(&mut self, path: PathBuf, bytes: &[u8]) {
        write(&path, bytes);
        self.files.push(path);
    }

    /// Saves the options and the log beside each file.
    pub fn finish(&mut self, device: &Device, options: &str, result: &BuildResult) {
        if let (true, Ok(compiled)) = (self.files.is_empty(), result) {
            self.add_embedded_sources(&compiled.binary);
        }
        let log = result.as_ref().map_or_else(|log| log, |built| &built.log);
        let hash = blake3::hash(format!("{}\0{options}\0{log}", device.spec).as_bytes());
        let build = format!("{:#06x}-{}", device.pci_id, &hash.to_hex()[..8]);
        for file in &self.files {
            let path = |extension| file.with_extension(format!("{build}.{extension}"));
            write(&path("options"), format!("{options}\n").as_bytes());
            write(&path("log"), log.as_bytes());
        }
    }

    /// Makes a remark about the program's own text name the saved file.
    pub fn name_in(&self, remark: &mut Remark) {
        if let ([file], Some(line)) = (&self.files[..], &mut remark.line)
            && line.file == MAIN_FILE
        {
            line.file = file.to_string_lossy().into();
        }
    }

    /// Saves the sources of a program that was linked or loaded from a binary, or else the binary.
    fn add_embedded_sources(&mut self, binary: &Binary) {
        let sources = Compiler::find().and_then(|compiler| compiler.sources(&binary.bitcode));
        match sources.as_deref() {
            Ok([]) => self.add(&binary.to_bytes(), "bin"),
            Ok(texts) => texts.iter().for_each(|text| self.add_source(text)),
            Err(cause) => warn_user(format_args!("cannot save a program's source: {cause}")),
        }
    }
}

fn write(path: &Path, bytes: &[u8]) {
    if let Err(error) = saved::write(path, bytes) {
        warn_user(format_args!("cannot write {}: {error}", path.display()));
    }
}
