//! One ELF file: which build it is, how it is laid out in memory, and its sections, unpacked.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gimli::RunTimeEndian;
use object::{CompressionFormat, Object, ObjectKind, ObjectSection, ObjectSegment};

use crate::symbols::bytes::{Bytes, Reader};
use crate::symbols::layout::CodeLayout;

/// The longest build id that a recording has room for.
const MAX_BUILD_ID: usize = 20;

/// The most that one compressed section may unpack to.
const MAX_UNPACKED: u64 = 1 << 30;

/// A part of the file that is loaded into memory.
struct Segment {
    address: u64,
    memory_len: u64,
    offset: u64,
    file_len: u64,
    alignment: u64,
    is_code: bool,
}

/// The name and checksum of a separate debug file, from `.gnu_debuglink`.
#[derive(Clone)]
pub struct DebugLink {
    pub name: Vec<u8>,
    pub crc: u32,
}

pub struct Section {
    pub address: u64,
    pub data: Reader,
}

/// A file that parses as ELF. An *address* is the one that the linker assigned, before any relocation.
#[derive(Clone)]
pub struct Image {
    pub bytes: Bytes,
    /// Empty for an image that is only in memory.
    pub path: PathBuf,
    pub build_id: Option<Vec<u8>>,
    pub debug_link: Option<DebugLink>,
    pub has_symtab: bool,
    pub has_debug_info: bool,
    /// False for a separate debug file.
    pub is_runnable: bool,
    /// Whether its offsets are those of the binary that ran. Those of a debug file may not be.
    pub has_true_offsets: bool,
    /// The size of an address in bytes.
    pub word_size: u8,
    endian: RunTimeEndian,
    segments: Arc<[Segment]>,
}

impl Image {
    pub fn open(path: &Path) -> Option<Self> {
        Some(Self { path: path.to_owned(), ..Self::parse(Bytes::map(path)?)? })
    }

    pub fn parse(bytes: Bytes) -> Option<Self> {
        let file = object::File::parse(&*bytes).ok()?;
        let build_id = file.build_id().ok().flatten().filter(|id| !id.is_empty());
        let debug_link = file.gnu_debuglink().ok().flatten();
        let is_runnable = file.section_by_name(".text").is_none_or(|text| text.file_range().is_some());
        let mut segments = segments(&file);
        let has_true_offsets = is_runnable || restore_offsets(&mut segments);
        // The debug information of a kernel module means nothing until it is relocated.
        let is_linked = file.kind() != ObjectKind::Relocatable;
        Some(Self {
            path: PathBuf::new(),
            build_id: build_id.map(|id| id[..id.len().min(MAX_BUILD_ID)].to_vec()),
            debug_link: debug_link.map(|(name, crc)| DebugLink { name: name.to_vec(), crc }),
            has_symtab: file.symbols().next().is_some(),
            has_debug_info: is_linked && find_section(&file, ".debug_info").is_some(),
            is_runnable,
            has_true_offsets,
            word_size: if file.is_64() { 8 } else { 4 },
            endian: if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big },
            segments: segments.into(),
            bytes: bytes.clone(),
        })
    }

    pub fn file(&self) -> object::File<'_> {
        object::File::parse(&*self.bytes).expect("the same bytes were parsed to make the image")
    }

    /// Where in the file the byte at `address` lies.
    pub fn offset_of(&self, address: u64) -> Option<u64> {
        self.segments.iter().find_map(|segment| {
            let within = address.checked_sub(segment.address)?;
            (within < segment.memory_len).then(|| within.wrapping_add(segment.offset))
        })
    }

    /// The address of the byte at `offset` in the file.
    pub fn address_of(&self, offset: u64) -> Option<u64> {
        self.segments.iter().find_map(|segment| {
            let within = offset.checked_sub(segment.offset)?;
            (within < segment.file_len).then(|| within.wrapping_add(segment.address))
        })
    }

    pub fn code_layout(&self) -> CodeLayout {
        let mut layout = CodeLayout::default();
        for segment in self.segments.iter().filter(|segment| segment.is_code && self.has_true_offsets) {
            layout.add_segment(segment.address, segment.offset, segment.file_len);
        }
        layout
    }

    /// The address at which the file's first byte is loaded.
    pub fn base_address(&self) -> u64 {
        self.segments.first().map_or(0, |first| first.address.wrapping_sub(first.offset))
    }

    /// `None` if the file has no content for the section. An error says what is wrong with it.
    pub fn section(&self, name: &str) -> Result<Option<Section>, String> {
        let file = self.file();
        let Some(section) = find_section(&file, name) else { return Ok(None) };
        let data = self.content(&section).map_err(|cause| format!("{name}: {cause}"))?;
        Ok(Some(Section { address: section.address(), data }))
    }

    pub fn empty_section(&self) -> Reader {
        self.reader(self.bytes.clone()).range_to(..0)
    }

    /// The small ELF file of function symbols that Fedora and Android keep inside a stripped binary.
    #[cfg(feature = "xz")]
    pub fn mini_debug_info(&self) -> Result<Option<Self>, String> {
        let Some(section) = self.section(".gnu_debugdata")? else { return Ok(None) };
        let mut unpacked = Vec::new();
        let mut decoder = liblzma::read::XzDecoder::new(section.data.bytes()).take(MAX_UNPACKED);
        decoder.read_to_end(&mut unpacked).map_err(|error| format!(".gnu_debugdata: {error}"))?;
        Ok(Some(Self::parse(unpacked.into()).ok_or(".gnu_debugdata: it holds no ELF file")?))
    }

    #[cfg(not(feature = "xz"))]
    pub fn mini_debug_info(&self) -> Result<Option<Self>, String> {
        match self.section(".gnu_debugdata")? {
            Some(_) => Err(".gnu_debugdata needs the feature `xz`, which this build lacks".to_owned()),
            None => Ok(None),
        }
    }

    fn reader(&self, bytes: Bytes) -> Reader {
        Reader::new(bytes, self.endian)
    }

    fn content(&self, section: &object::Section) -> Result<Reader, Box<dyn std::error::Error>> {
        let range = section.compressed_file_range()?;
        let stored = range.data(&*self.bytes)?.data;
        let decoder: Box<dyn Read> = match range.format {
            CompressionFormat::None if stored.is_empty() => return Ok(self.empty_section()),
            CompressionFormat::None => {
                let start = range.offset as usize;
                return Ok(self.reader(self.bytes.clone()).range(start..start + stored.len()));
            }
            _ if range.uncompressed_size > MAX_UNPACKED => {
                return Err("it unpacks to more than the limit of 1 GiB".into());
            }
            CompressionFormat::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(stored)),
            CompressionFormat::Zstandard => Box::new(zstd::Decoder::with_buffer(stored)?),
            _ => return Err("its compression is of an unknown kind".into()),
        };
        let mut unpacked = Vec::new();
        unpacked.try_reserve_exact(range.uncompressed_size as usize)?;
        decoder.take(range.uncompressed_size).read_to_end(&mut unpacked)?;
        Ok(self.reader(unpacked.into()))
    }
}

fn segments(file: &object::File) -> Vec<Segment> {
    let listed = file.segments().map(|segment| {
        let (offset, file_len) = segment.file_range();
        let (address, memory_len) = (segment.address(), segment.size());
        let is_code = segment.permissions().executable();
        Segment { address, memory_len, offset, file_len, alignment: segment.align(), is_code }
    });
    // The files of `perf inject --jit` before Linux 6.8 have no segment, or one that ends before their code.
    let text = file.section_by_name(".text").filter(|_| file.kind() != ObjectKind::Relocatable);
    let text = text.and_then(|text| {
        let (offset, len) = text.file_range()?;
        let (address, alignment) = (text.address(), text.align());
        Some(Segment { address, memory_len: len, offset, file_len: len, alignment, is_code: true })
    });
    listed.chain(text).collect()
}

/// `objcopy --only-keep-debug` drops the offsets of segments. This lays them out as they lie in memory, and
/// says whether the code lay so in the binary. It did if it starts the first page after the segment before it.
fn restore_offsets(segments: &mut [Segment]) -> bool {
    let Some(code) = segments.iter().position(|segment| segment.is_code) else { return false };
    if segments[code].file_len == segments[code].memory_len {
        return true;
    }
    let base = segments[0].address;
    for segment in &mut *segments {
        segment.offset = segment.address.wrapping_sub(base);
        segment.file_len = segment.memory_len;
    }
    segments[..=code].array_windows().all(|[before, segment]| {
        let end = before.address.saturating_add(before.memory_len);
        end.checked_next_multiple_of(segment.alignment) == Some(segment.address)
    })
}

/// A section with content in this file. Old linkers rename a compressed `.debug_x` to `.zdebug_x`.
fn find_section<'a, 'f>(file: &'f object::File<'a>, name: &str) -> Option<object::Section<'a, 'f>> {
    let renamed = || file.section_by_name(&format!(".zdebug_{}", name.strip_prefix(".debug_")?));
    file.section_by_name(name).or_else(renamed).filter(|section| section.file_range().is_some())
}
