//! Reads a library's manifest from its file. None of its code runs.

use std::{fs::File, io, os::unix::fs::OpenOptionsExt, path::Path};

use object::{
    Architecture, BinaryFormat, Object, ObjectKind, ObjectSection, ObjectSegment, ReadCache,
};
use urifs_scheme::{Authority, Bytes, Cause, Manifest, Problem, Reader, Result, abi};

const LARGEST: u64 = 1 << 30;
const LARGEST_MANIFEST: u64 = 16 << 20;
const FORMAT: BinaryFormat =
    if cfg!(target_vendor = "apple") { BinaryFormat::MachO } else { BinaryFormat::Elf };

pub struct Library {
    pub manifest: Manifest,
    /// The manifest as its author wrote it.
    pub written: String,
    /// Kept open, so that a request in flight still has it after an upgrade.
    file: Reader,
}

impl Library {
    pub fn open(path: &Path) -> Result<Self> {
        let unreadable = |error| Problem::io(format_args!("read {}", path.display()), error);
        let file = File::options()
            .read(true)
            .custom_flags(rustix::fs::OFlags::NONBLOCK.bits() as i32)
            .open(path)
            .map_err(unreadable)?;
        let metadata = file.metadata().map_err(unreadable)?;
        let section = match metadata.len() {
            _ if !metadata.is_file() => Err("is not a file".into()),
            size @ ..=LARGEST => section(&file, size),
            _ => Err("is over 1 GiB, which no scheme's library is".into()),
        };
        let section = section
            .map_err(|why| Cause::BadManifest.because(format!("{} {why}.", path.display())))?;
        let mut parts = section.split('\0');
        let written = parts.next().unwrap_or_default();
        let manifest = Manifest::parse(written, parts.next().unwrap_or_default())?;
        if manifest.authority == Authority::Root {
            return Err(Cause::BadManifest
                .because(format!("`{}` claims bare paths, which `file` has.", manifest.name)));
        }
        Ok(Self { manifest, written: written.into(), file: Reader::new(file) })
    }

    /// All its bytes, and their checksum.
    pub fn read(&self) -> io::Result<(Bytes, String)> {
        let bytes = self.file.range(0..LARGEST)?;
        let checksum = blake3::hash(&bytes).to_hex().to_string();
        Ok((bytes, checksum))
    }
}

/// The manifest's section, or what is wrong with the file.
fn section(file: &File, size: u64) -> Result<String, String> {
    const TRUNCATED: &str = "is truncated or damaged; build or download it again";
    let (cache, mut start) = (ReadCache::new(file), [0; 20]);
    let _ = std::os::unix::fs::FileExt::read_at(file, &mut start, 0);
    let foreign = |what: &str| {
        format!(
            "is built for another architecture or system ({what}), and this is {} {}",
            std::env::consts::ARCH,
            std::env::consts::OS
        )
    };
    let object = object::File::parse(&cache).map_err(|_| match start {
        [0x7F, b'E', b'L', b'F', class, ..]
            if size >= 20 && u32::from(class) * 32 != usize::BITS =>
        {
            foreign("another word size")
        }
        [0x7F, b'E', b'L', b'F', ..] | [0xCF, 0xFA, 0xED, 0xFE, ..] => TRUNCATED.into(),
        _ => "is not a dynamic library; give the `.so` file that a scheme's build makes, or \
             its folder"
            .to_owned(),
    })?;
    let is_native = match object.architecture() {
        Architecture::X86_64 => cfg!(target_arch = "x86_64"),
        Architecture::Aarch64 => cfg!(target_arch = "aarch64"),
        // On any other, the loader decides.
        _ => !cfg!(any(target_arch = "x86_64", target_arch = "aarch64")),
    };
    if !is_native || object.format() != FORMAT {
        return Err(foreign(&format!("{:?}, {:?}", object.architecture(), object.format())));
    } else if object.kind() != ObjectKind::Dynamic {
        return Err("is not a dynamic library; link it with `-shared`, or as a `cdylib`".into());
    } else if object
        .segments()
        .any(|segment| segment.file_range().0.saturating_add(segment.file_range().1) > size)
    {
        return Err(TRUNCATED.into());
    }
    let section =
        object.section_by_name(abi::SECTION).filter(|section| section.size() <= LARGEST_MANIFEST);
    let section = section.ok_or(
        "is not a urifs scheme's library: it has no manifest, which `export!` or \
         `URIFS_MANIFEST` adds",
    )?;
    let text = String::from_utf8(section.data().map_err(|_| TRUNCATED)?.into())
        .map_err(|_| "has a manifest that is not UTF-8")?;
    let exported = |symbol: object::Symbol<_>| {
        object::ObjectSymbol::is_definition(&symbol)
            && object::ObjectSymbol::name(&symbol).is_ok_and(|name| name.ends_with(abi::SYMBOL))
    };
    if FORMAT == BinaryFormat::Elf && !object.dynamic_symbols().any(exported) {
        return Err(format!("has a manifest, but does not export `{}`", abi::SYMBOL));
    }
    Ok(text)
}
