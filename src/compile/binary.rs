//! Program binaries: an ELF64 file around the front end's bitcode.
//!
//! Users store these, so the layout is versioned; `docs/programs.md` sets it out.

use super::Flags;
use crate::device::{Device, Version};
use object::LittleEndian as LE;
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, SectionHeader};
use softgen_abi::wire::MAX_MESSAGE_SIZE;
use std::fmt;

const FORMAT_VERSION: u32 = 1;
const SECTION_NAMES: &[u8] = b"\0.shstrtab\0.softgen\0Intel(R) OpenCL Device Binary\0";
/// Offsets into `SECTION_NAMES`, and section types.
const NAMES_SECTION: (u32, u32) = (1, 3);
const PROGRAM_SECTION: (u32, u32) = (11, 0x8000_5347);
const INTEL_SECTION: (u32, u32) = (20, 0xff00_0005);
const HEADER_SIZE: usize = 64;
const BITCODE_MAGIC: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Object = 1,
    Library = 2,
    Executable = 3,
    /// Bare bitcode from the application, by `cl_khr_spir`.
    Spir = 4,
}

/// What two devices must share for one to run the other's programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Family {
    generation: u32,
    address_bits: u32,
    /// As in `__OPENCL_VERSION__`.
    version: u32,
    doubles: bool,
}

impl Family {
    pub fn of(device: &Device) -> Self {
        Self {
            generation: device.generation,
            address_bits: device.info.address_bits,
            version: device.version.number(),
            doubles: device.has_extension("cl_khr_fp64"),
        }
    }

    /// The number by which Intel's binaries name the generation.
    fn core(self) -> u32 {
        match self.generation {
            7 => 9,
            75 => 10,
            8 => 11,
            9 => 12,
            11 => 15,
            _ => 18,
        }
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            generation,
            address_bits,
            ..
        } = self;
        let version = Version::new((self.version / 100) as u8, (self.version / 10 % 10) as u8);
        let doubles = if self.doubles { "with" } else { "without" };
        write!(
            f,
            "a {address_bits}-bit OpenCL {version} device of generation {generation} {doubles} fp64"
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binary {
    pub kind: Kind,
    pub flags: Flags,
    pub family: Family,
    pub bitcode: Vec<u8>,
}

impl Binary {
    /// Reads a binary for `device`. The bitcode is left to the compiler process.
    pub fn load(bytes: &[u8], device: &Device) -> Result<Self, String> {
        if bytes.len() > MAX_MESSAGE_SIZE {
            return Err(format!(
                "it has {} bytes, over the limit of {MAX_MESSAGE_SIZE}",
                bytes.len()
            ));
        }
        let family = Family::of(device);
        if BITCODE_MAGIC.iter().any(|magic| bytes.starts_with(magic))
            && device.has_extension("cl_khr_spir")
        {
            let (flags, bitcode) = (Flags::default(), bytes.to_vec());
            return Ok(Self {
                kind: Kind::Spir,
                flags,
                family,
                bitcode,
            });
        }
        let binary =
            Self::parse(program_section(bytes).ok_or("it is no program binary of softgen's")?)?;
        if binary.family != family {
            return Err(format!(
                "it was built for {}, and this is {family}",
                binary.family
            ));
        }
        Ok(binary)
    }

    fn parse(section: &[u8]) -> Result<Self, String> {
        let damaged = || "it is damaged".to_owned();
        let ([version], rest) = take_words(section).ok_or_else(damaged)?;
        if version != FORMAT_VERSION {
            return Err(format!(
                "it has format version {version}, and this release reads {FORMAT_VERSION}"
            ));
        }
        let (checksum, body) = rest.split_first_chunk::<32>().ok_or_else(damaged)?;
        let fields = take_words(body).filter(|_| blake3::hash(body) == *checksum);
        let ([kind, flags, generation, address_bits, version, doubles], bitcode) =
            fields.ok_or_else(damaged)?;
        let mut kinds = [Kind::Object, Kind::Library, Kind::Executable].into_iter();
        Ok(Self {
            kind: kinds
                .find(|&known| known as u32 == kind)
                .ok_or_else(damaged)?,
            flags: Flags {
                denorms_are_zero: flags & 1 != 0,
                kernel_arg_info: flags & 2 != 0,
            },
            family: Family {
                generation,
                address_bits,
                version,
                doubles: doubles != 0,
            },
            bitcode: bitcode.to_vec(),
        })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        if self.kind == Kind::Spir {
            return self.bitcode.clone();
        }
        let Family {
            generation,
            address_bits,
            version,
            doubles,
        } = self.family;
        let flags =
            u32::from(self.flags.denorms_are_zero) | u32::from(self.flags.kernel_arg_info) << 1;
        let mut body = words([
            self.kind as u32,
            flags,
            generation,
            address_bits,
            version,
            doubles.into(),
        ]);
        body.extend_from_slice(&self.bitcode);
        let program = [
            &words([FORMAT_VERSION]),
            &blake3::hash(&body).as_bytes()[..],
            &body,
        ]
        .concat();
        // OpenVINO lists a device only if it can tell the generation from this header of Intel's:
        // a magic number, a version, the core, the pointer size, kernels, stepping and patches.
        let intel = words([0x494e_5443, 1, self.family.core(), 8, 1, 0, 0]);
        let sections = [
            (NAMES_SECTION, SECTION_NAMES),
            (INTEL_SECTION, &intel),
            (PROGRAM_SECTION, &program),
        ];
        // The file types are those of Intel's OpenCL binaries.
        elf(0xff01 + self.kind as u16, &sections)
    }
}

fn words<const N: usize>(values: [u32; N]) -> Vec<u8> {
    values.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn take_words<const N: usize>(bytes: &[u8]) -> Option<([u32; N], &[u8])> {
    let (head, rest) = bytes.split_at_checked(4 * N)?;
    let (words, _) = head.as_chunks();
    Some((
        std::array::from_fn(|index| u32::from_le_bytes(words[index])),
        rest,
    ))
}

fn program_section(file: &[u8]) -> Option<&[u8]> {
    let sections = FileHeader64::<LE>::parse(file)
        .ok()?
        .sections(LE, file)
        .ok()?;
    let (_, section) = sections.section_by_name(LE, b".softgen")?;
    section.data(LE, file).ok()
}

/// A file header, the section headers and then the contents. The first section holds the names.
fn elf(file_type: u16, sections: &[((u32, u32), &[u8])]) -> Vec<u8> {
    let count = sections.len() + 1;
    let mut file = b"\x7fELF\x02\x01\x01".to_vec();
    file.resize(16, 0);
    file.extend([file_type, 0].map(u16::to_le_bytes).as_flattened());
    // The version; no entry point or program headers; where the section headers are; no flags.
    file.extend(words([1, 0, 0, 0, 0, HEADER_SIZE as u32, 0, 0]));
    let sizes = [HEADER_SIZE, 0, 0, HEADER_SIZE, count, 1];
    file.extend(sizes.map(|size| (size as u16).to_le_bytes()).as_flattened());
    file.resize(2 * HEADER_SIZE, 0);

    let start = HEADER_SIZE * (1 + count);
    let mut contents = Vec::new();
    for &((name, kind), data) in sections {
        contents.resize(contents.len().next_multiple_of(8), 0);
        file.extend(words([name, kind]));
        // Flags, address, offset, size, link and info, alignment, entry size.
        let fields = [0, 0, start + contents.len(), data.len(), 0, 8, 0];
        file.extend(
            fields
                .map(|field| (field as u64).to_le_bytes())
                .as_flattened(),
        );
        contents.extend_from_slice(data);
    }
    [file, contents].concat()
}
