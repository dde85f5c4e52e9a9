//! Reads and writes program binaries, which are ELF64 files around the front end's bitcode.
//!
//! Users store these files, so their layout has a format version. `docs/reference/programs.md`
//! describes it.

use super::options::ProgramFlags;
use crate::device::{BinaryClass, Device, Version};
use object::elf::{FileHeader64, FileType, SectionType};
use object::read::elf::{FileHeader as _, SectionHeader as _};
use object::write::elf::{FileHeader, SectionHeader, Writer};
use object::{Endianness, LittleEndian};
use softgen_abi::spirv;
use softgen_abi::wire::MAX_MESSAGE_SIZE;

const FORMAT_VERSION: u32 = 1;

/// The section that holds the program.
const PROGRAM_SECTION: (&[u8], SectionType) = (b".softgen", SectionType(0x8000_5347));
/// The section that imitates the start of Intel's device binaries.
const INTEL_SECTION: (&[u8], SectionType) =
    (b"Intel(R) OpenCL Device Binary", SectionType(0xff00_0005));
/// The section that describes the kernels in the newer of Intel's two formats.
const ZEBIN_SECTION: &[u8] = b".ze_info";
const SECTION_ALIGNMENT: u64 = 8;

/// The magic numbers of bare and of wrapped LLVM bitcode.
const BITCODE_MAGIC: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

/// What a binary holds. The numbers of the first three are stored in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryKind {
    Object = 1,
    Library = 2,
    Executable = 3,
    /// Bare bitcode that the application supplied, as `cl_khr_spir` allows.
    Spir = 4,
    /// A SPIR-V module that the application supplied.
    Spirv = 5,
}

impl BinaryKind {
    /// Whether such a binary is the application's own, and has yet to be compiled.
    pub fn is_intermediate(self) -> bool {
        matches!(self, Self::Spir | Self::Spirv)
    }
}

/// The properties that two devices must share for one to run the other's binaries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct DeviceClass {
    generation: BinaryClass,
    address_bits: u32,
    version: Version,
    fp64: bool,
}

impl DeviceClass {
    fn of(device: &Device) -> Self {
        Self {
            generation: device.generation.binary_class(),
            address_bits: device.info.address_bits,
            version: device.version,
            fp64: device.has_extension("cl_khr_fp64"),
        }
    }

    /// Returns the four words in which a binary stores the class.
    fn stored(self) -> [u32; 4] {
        [
            self.generation.id,
            self.address_bits,
            self.version.number(),
            self.fp64.into(),
        ]
    }
}

/// Describes a stored device class in a message. Its generation may be one that only a later
/// release of softgen knows.
fn describe_class([generation, address_bits, version, fp64]: [u32; 4]) -> String {
    let version = Version::new((version / 100) as u8, (version / 10 % 10) as u8);
    let with = if fp64 != 0 { "with" } else { "without" };
    format!("a {address_bits}-bit OpenCL {version} device of generation {generation} {with} fp64")
}

/// A program's bitcode, and what is needed to use it again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binary {
    pub kind: BinaryKind,
    pub flags: ProgramFlags,
    device_class: DeviceClass,
    /// A SPIR-V module has its own bytes here.
    pub bitcode: Vec<u8>,
}

impl Binary {
    /// Wraps bitcode that was built for `device`.
    pub fn new(device: &Device, kind: BinaryKind, flags: ProgramFlags, bitcode: Vec<u8>) -> Self {
        Self {
            kind,
            flags,
            device_class: DeviceClass::of(device),
            bitcode,
        }
    }

    /// Reads a binary for `device`. The bitcode is not checked here but in the compiler process.
    pub fn load(bytes: &[u8], device: &Device) -> Result<Self, String> {
        if bytes.len() > MAX_MESSAGE_SIZE {
            return Err(format!(
                "it has {} bytes, over the limit of {MAX_MESSAGE_SIZE}",
                bytes.len()
            ));
        }
        let is_bitcode = BITCODE_MAGIC.iter().any(|magic| bytes.starts_with(magic));
        if is_bitcode && device.has_extension("cl_khr_spir") {
            return Ok(Self::new(
                device,
                BinaryKind::Spir,
                ProgramFlags::default(),
                bytes.to_vec(),
            ));
        }
        if spirv::has_magic(bytes) && device.takes_spirv() {
            return Self::load_spirv(bytes, device);
        }
        match (find_section(bytes, PROGRAM_SECTION.0), is_for_gen(bytes)) {
            (Some(section), _) => Self::parse(section, device),
            (None, true) => Err("it holds Gen machine code, which softgen cannot run".into()),
            (None, false) => Err("it is no program binary of softgen's".into()),
        }
    }

    /// Wraps a SPIR-V module. Its instructions are not checked here but in the compiler process.
    pub fn load_spirv(bytes: &[u8], device: &Device) -> Result<Self, String> {
        spirv::check_outline(bytes)?;
        let flags = ProgramFlags::default();
        Ok(Self::new(device, BinaryKind::Spirv, flags, bytes.to_vec()))
    }

    fn parse(section: &[u8], device: &Device) -> Result<Self, String> {
        let damaged = || "it is damaged".to_owned();
        let ([format_version], rest) = take_words(section).ok_or_else(damaged)?;
        if format_version != FORMAT_VERSION {
            return Err(format!(
                "it has format version {format_version}, and this release reads {FORMAT_VERSION}"
            ));
        }
        let (checksum, body) = rest.split_first_chunk::<32>().ok_or_else(damaged)?;
        let fields = take_words(body).filter(|_| blake3::hash(body) == *checksum);
        let ([kind, flags, built_for @ ..], bitcode): ([u32; 6], _) = fields.ok_or_else(damaged)?;
        let mut kinds = [
            BinaryKind::Object,
            BinaryKind::Library,
            BinaryKind::Executable,
        ]
        .into_iter();
        let kind = kinds
            .find(|&known| known as u32 == kind)
            .ok_or_else(damaged)?;
        let own_class = DeviceClass::of(device).stored();
        if built_for != own_class {
            return Err(format!(
                "it was built for {}, and this is {}",
                describe_class(built_for),
                describe_class(own_class)
            ));
        }
        let flags = ProgramFlags {
            denorms_are_zero: flags & 1 != 0,
            kernel_arg_info: flags & 2 != 0,
            large_buffers: flags & 4 != 0,
        };
        Ok(Self::new(device, kind, flags, bitcode.to_vec()))
    }

    /// Returns the file that `CL_PROGRAM_BINARIES` gives to the application.
    pub fn to_bytes(&self) -> Vec<u8> {
        if self.kind.is_intermediate() {
            return self.bitcode.clone();
        }
        let flags = u32::from(self.flags.denorms_are_zero)
            | u32::from(self.flags.kernel_arg_info) << 1
            | u32::from(self.flags.large_buffers) << 2;
        let mut body = words([self.kind as u32, flags]);
        body.extend(words(self.device_class.stored()));
        body.extend_from_slice(&self.bitcode);
        let program = [
            &words([FORMAT_VERSION]),
            &blake3::hash(&body).as_bytes()[..],
            &body,
        ]
        .concat();
        // OpenVINO lists a device only if it can read the generation from this header of Intel's.
        // The words are a magic number, a version, the core, the pointer size, the number of
        // kernels, the stepping and the size of the patch list.
        let core = self.device_class.generation.intel_core;
        let intel = words([0x494e_5443, 1, core, 8, 1, 0, 0]);
        // The file types are those of Intel's OpenCL binaries.
        let file_type = FileType(0xff01 + self.kind as u16);
        write_elf(
            file_type,
            [(INTEL_SECTION, &intel), (PROGRAM_SECTION, &program)],
        )
        .expect("the sections have valid names and fit in memory")
    }
}

fn words<const N: usize>(values: [u32; N]) -> Vec<u8> {
    values.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// Splits `N` little-endian words off the start of `bytes`.
fn take_words<const N: usize>(bytes: &[u8]) -> Option<([u32; N], &[u8])> {
    let (head, rest) = bytes.split_at_checked(4 * N)?;
    let (words, _) = head.as_chunks();
    Some((
        std::array::from_fn(|index| u32::from_le_bytes(words[index])),
        rest,
    ))
}

/// Whether `file` is in one of the two formats that Intel's compiler writes.
fn is_for_gen(file: &[u8]) -> bool {
    let names = [INTEL_SECTION.0, ZEBIN_SECTION];
    names.iter().any(|name| find_section(file, name).is_some())
}

/// Returns the text that describes the kernels of a binary in Intel's zebin format.
pub fn zebin_metadata(file: &[u8]) -> Option<&str> {
    str::from_utf8(find_section(file, ZEBIN_SECTION)?).ok()
}

fn find_section<'f>(file: &'f [u8], name: &[u8]) -> Option<&'f [u8]> {
    let header = FileHeader64::<LittleEndian>::parse(file).ok()?;
    let sections = header.sections(LittleEndian, file).ok()?;
    let (_, section) = sections.section_by_name(LittleEndian, name)?;
    section.data(LittleEndian, file).ok()
}

/// A section's name and type, and its contents.
type Section<'a> = ((&'a [u8], SectionType), &'a [u8]);

/// Writes the file header, the section headers, the section names and then `sections`. With the
/// program's section last, a file that is cut short anywhere fails to load.
fn write_elf(file_type: FileType, sections: [Section; 2]) -> object::write::Result<Vec<u8>> {
    let mut file = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut file);

    writer.reserve_file_header();
    writer.reserve_shstrtab_section_index();
    let names = sections.map(|((name, _), _)| {
        writer.reserve_section_index();
        writer.add_section_name(name)
    });
    writer.reserve_section_headers();
    writer.reserve_shstrtab()?;
    let offsets = sections.map(|(_, data)| writer.reserve(data.len() as u64, SECTION_ALIGNMENT));

    writer.write_file_header(&FileHeader {
        e_type: file_type,
        ..FileHeader::default()
    })?;
    writer.write_null_section_header();
    writer.write_shstrtab_section_header();
    for (index, ((_, section_type), data)) in sections.into_iter().enumerate() {
        writer.write_section_header(&SectionHeader {
            sh_name: writer.section_name_offset(Some(names[index])),
            sh_type: section_type,
            sh_offset: offsets[index],
            sh_size: data.len() as u64,
            sh_addralign: SECTION_ALIGNMENT,
            ..SectionHeader::default()
        });
    }
    writer.write_shstrtab();
    for (_, data) in sections {
        writer.write_align(SECTION_ALIGNMENT);
        writer.write(data);
    }
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::spec::real_device;

    #[test]
    fn a_binary_of_a_generation_that_is_not_in_the_table_is_refused_by_its_number() {
        let device = real_device("gen12").unwrap();
        let mut binary = Binary::new(
            &device,
            BinaryKind::Library,
            ProgramFlags::default(),
            vec![1, 2, 3],
        );
        assert_eq!(
            Binary::load(&binary.to_bytes(), &device),
            Ok(binary.clone())
        );

        binary.device_class.generation.id = 999;
        assert_eq!(
            Binary::load(&binary.to_bytes(), &device).unwrap_err(),
            "it was built for a 64-bit OpenCL 3.0 device of generation 999 without fp64, \
             and this is a 64-bit OpenCL 3.0 device of generation 12 without fp64"
        );
    }
}
