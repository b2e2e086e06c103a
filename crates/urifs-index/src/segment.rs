//! One immutable file of an index: some files' stamps, and for each gram the blocks that have it.
//!
//! It is a run of pages, then a footer that says where they are, then the footer's place and
//! checksum. A page is read only when a search needs it, and is checked each time.

mod draft;
mod lists;

use std::{
    fs::File,
    io,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

pub use draft::Draft;
use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Need, status::Stamp};

/// Raise it with any change to this layout, to the grams, or to how files are decoded. It seeds the
/// checksums, so a segment of another format is dropped like a damaged one.
const FORMAT: u64 = 1;
const TRAILER: u64 = 16;

/// What a file turned out to be.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Nature {
    Text,
    Binary,
    /// Its grams are not all there, so it is always scanned.
    Opaque,
}

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub stamp: Stamp,
    pub nature: Nature,
    blocks: u16,
}

/// The lists of the grams from `first` to the next page's.
#[derive(Serialize, Deserialize)]
struct Page {
    first: u32,
    offset: u64,
    length: u32,
    checksum: u64,
}

#[derive(Default, Serialize, Deserialize)]
struct Footer {
    records: Vec<Record>,
    pages: Vec<Page>,
}

pub struct Segment {
    pub path: PathBuf,
    pub size: u64,
    file: File,
    footer: Footer,
    /// The record that each block belongs to.
    owners: Vec<u16>,
}

fn checksum(bytes: &[u8]) -> u64 {
    xxh3_64_with_seed(bytes, FORMAT)
}

fn damaged() -> io::Error {
    io::ErrorKind::InvalidData.into()
}

fn read_checked(file: &File, offset: u64, length: u64, expected: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length as usize];
    file.read_exact_at(&mut bytes, offset)?;
    if checksum(&bytes) == expected { Ok(bytes) } else { Err(damaged()) }
}

impl Segment {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        let (mut trailer, end) = ([[0; 8]; 2], size.checked_sub(TRAILER).ok_or_else(damaged)?);
        file.read_exact_at(trailer.as_flattened_mut(), end)?;
        let [start, expected] = trailer.map(u64::from_le_bytes);
        let bytes =
            read_checked(&file, start, end.checked_sub(start).ok_or_else(damaged)?, expected)?;
        let footer: Footer = postcard::from_bytes(&bytes).map_err(|_| damaged())?;
        let owners = (0..=u16::MAX)
            .zip(&footer.records)
            .flat_map(|(owner, record)| std::iter::repeat_n(owner, record.blocks.into()))
            .collect();
        Ok(Self { path: path.into(), size, file, footer, owners })
    }

    pub fn records(&self) -> &[Record] {
        &self.footer.records
    }

    /// Reads every page.
    pub fn verify(&self) -> io::Result<()> {
        self.footer.pages.iter().try_for_each(|page| self.page(page).map(drop))
    }

    /// The records that meet a need: in one block, or if a match may cross lines, in all together.
    pub fn meeting(&self, need: &Need, across_lines: bool) -> io::Result<FixedBitSet> {
        let count = if across_lines { self.records().len() } else { self.owners.len() };
        let mut texts = FixedBitSet::with_capacity(count);
        texts.insert_range(..);
        if across_lines {
            need.narrow(&mut texts, &mut |gram| self.having(gram).map(|all| self.owning(&all)))?;
            Ok(texts)
        } else {
            need.narrow(&mut texts, &mut |gram| self.having(gram))?;
            Ok(self.owning(&texts))
        }
    }

    fn owning(&self, blocks: &FixedBitSet) -> FixedBitSet {
        let mut records = FixedBitSet::with_capacity(self.records().len());
        records.extend(blocks.ones().map(|block| usize::from(self.owners[block])));
        records
    }

    fn page(&self, page: &Page) -> io::Result<Vec<u8>> {
        read_checked(&self.file, page.offset, page.length.into(), page.checksum)
    }

    /// The blocks that have a gram.
    fn having(&self, gram: u32) -> io::Result<FixedBitSet> {
        let (pages, blocks) = (&self.footer.pages, self.owners.len());
        match pages[..pages.partition_point(|page| page.first <= gram)].last() {
            Some(page) => {
                lists::find(&self.page(page)?, gram - page.first, blocks).ok_or_else(damaged)
            }
            None => Ok(FixedBitSet::with_capacity(blocks)),
        }
    }
}
