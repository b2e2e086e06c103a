//! A segment while it is being filled.

use std::{
    io::{self, BufWriter, Write},
    ops::Range,
};

use super::{Footer, Nature, Page, Record, checksum, lists};
use crate::{
    grams::{BITS, ODD_CASE, ODD_CASES, Window},
    status::Stamp,
};

/// A block is the whole lines that reach this size. A large file has nearly every gram somewhere,
/// but seldom all of a pattern's in one block.
const BLOCK: usize = 64 << 10;
/// A draft is full with this many pairs of a gram and a block, which take four bytes each.
const PAIRS: usize = 16 << 20;
/// Or with this many files or blocks, which leaves one more file a quarter of the numbers.
const NUMBERS: usize = 3 << 14;
const PAGE: usize = 2 << 10;
/// The bits of a gram that go into a pair. The others pick its bucket, which is then small enough
/// to be sorted in the processor's cache.
const LOW_BITS: u32 = 12;
/// Text is taken in steps of this size.
const STEP: usize = 128;

pub struct Draft {
    records: Vec<Record>,
    buckets: Vec<Vec<u32>>,
    pairs: usize,
    blocks: usize,
    /// The block being read: its size so far, and its grams as a set and as a list.
    size: usize,
    seen: Box<[u64; 1 << (BITS - 6)]>,
    grams: Vec<u32>,
    window: Window,
    /// The file being read has taken all the room that one may.
    overflows: bool,
}

impl Default for Draft {
    fn default() -> Self {
        Self {
            records: Vec::new(),
            buckets: vec![Vec::new(); 1 << (BITS - LOW_BITS)],
            pairs: 0,
            blocks: 0,
            size: 0,
            seen: Box::new([0; _]),
            grams: Vec::new(),
            window: Window::START,
            overflows: false,
        }
    }
}

impl Draft {
    pub fn is_full(&self) -> bool {
        self.pairs >= PAIRS || self.blocks.max(self.records.len()) >= NUMBERS
    }

    /// Adds a file. `read` hands over its text, and says whether it has one.
    pub fn add(
        &mut self,
        stamp: Stamp,
        read: impl FnOnce(&mut dyn FnMut(&str)) -> io::Result<bool>,
    ) {
        let first = self.blocks;
        let is_text = read(&mut |text| self.feed(text.as_bytes()));
        self.end_block();
        let nature = match (is_text, std::mem::take(&mut self.overflows)) {
            (Ok(true), false) => Nature::Text,
            (Ok(false), _) => Nature::Binary,
            _ => Nature::Opaque,
        };
        self.records.push(Record { stamp, nature, blocks: (self.blocks - first) as u16 });
    }

    fn feed(&mut self, mut text: &[u8]) {
        while !text.is_empty() {
            self.overflows |= self.pairs >= PAIRS * 2 || self.blocks == usize::from(u16::MAX);
            if self.overflows {
                return;
            }
            let room = BLOCK.saturating_sub(self.size).min(text.len());
            let end = memchr::memchr(b'\n', &text[room..]).map(|ending| room + ending + 1);
            let lines;
            (lines, text) = text.split_at(end.unwrap_or(text.len()));
            self.pass(lines);
            let has = |odd: &&str| memchr::memmem::find(lines, odd.as_bytes()).is_some();
            if !lines.is_ascii() && ODD_CASES.iter().any(has) {
                self.note(&mut [ODD_CASE]);
            }
            self.size += lines.len();
            if end.is_some() {
                self.end_block();
            }
        }
    }

    /// Nine in ten grams have been seen in their block before. A loop that only looks for them runs
    /// much faster than one that also marks them, whose every load may have to wait for a store.
    fn pass(&mut self, text: &[u8]) {
        let mut unseen = [0; STEP * 2];
        for step in text.chunks(STEP) {
            let (mut count, mut window, seen) = (0, self.window, &*self.seen);
            for byte in step {
                for (gram, counts) in window.push(*byte) {
                    unseen[count % (STEP * 2)] = gram;
                    count +=
                        (!seen[gram as usize / 64] >> (gram % 64) & u64::from(counts)) as usize;
                }
            }
            self.window = window;
            self.note(&mut unseen[..count]);
        }
    }

    fn note(&mut self, grams: &mut [u32]) {
        let mut new = 0;
        for at in 0..grams.len() {
            let gram = grams[at];
            let (word, bit) = (&mut self.seen[gram as usize / 64], 1 << (gram % 64));
            grams[new] = gram;
            new += usize::from(*word & bit == 0);
            *word |= bit;
        }
        self.grams.extend_from_slice(&grams[..new]);
    }

    fn end_block(&mut self) {
        self.pairs += self.grams.len();
        for gram in self.grams.drain(..) {
            self.seen[gram as usize / 64] = 0;
            let pair = (gram % (1 << LOW_BITS)) << 16 | self.blocks as u32;
            self.buckets[(gram >> LOW_BITS) as usize].push(pair);
        }
        self.blocks += usize::from(std::mem::take(&mut self.size) > 0);
        self.window = Window::START;
    }

    pub fn write(self, file: impl Write) -> io::Result<()> {
        let mut pages = Pages {
            file: BufWriter::with_capacity(256 << 10, file),
            footer: Footer { records: self.records, pages: Vec::new() },
            bytes: Vec::new(),
            grams: 0..0,
            offset: 0,
        };
        let mut sorted = Vec::new();
        for (high, bucket) in (0..).zip(self.buckets).filter(|(_, bucket)| !bucket.is_empty()) {
            let mut start = 0;
            for (low, end) in (0..).zip(sort(&bucket, &mut sorted)) {
                if end > start {
                    pages.add(high << LOW_BITS | low, &sorted[start..end], self.blocks)?;
                }
                start = end;
            }
        }
        pages.finish()
    }
}

/// Puts a bucket's blocks into `sorted` by gram, and says where each gram's end.
fn sort(bucket: &[u32], sorted: &mut Vec<u16>) -> Vec<usize> {
    let (mut places, mut total) = (vec![0; 1 << LOW_BITS], 0);
    bucket.iter().for_each(|pair| places[*pair as usize >> 16] += 1);
    for place in &mut places {
        total += std::mem::replace(place, total);
    }
    sorted.resize(total, 0);
    for pair in bucket {
        let place = &mut places[*pair as usize >> 16];
        sorted[*place] = *pair as u16;
        *place += 1;
    }
    places
}

struct Pages<W: Write> {
    file: BufWriter<W>,
    footer: Footer,
    /// The page being filled, its first and last gram, and its place.
    bytes: Vec<u8>,
    grams: Range<u32>,
    offset: u64,
}

impl<W: Write> Pages<W> {
    fn add(&mut self, gram: u32, numbers: &[u16], blocks: usize) -> io::Result<()> {
        if self.bytes.is_empty() {
            self.grams = gram..gram;
        }
        let last = std::mem::replace(&mut self.grams.end, gram);
        lists::append(&mut self.bytes, gram - last, numbers, blocks);
        if self.bytes.len() >= PAGE { self.end_page() } else { Ok(()) }
    }

    fn end_page(&mut self) -> io::Result<()> {
        let Self { file, footer, bytes, grams, offset } = self;
        if !bytes.is_empty() {
            let (length, checksum) = (bytes.len() as u32, checksum(bytes));
            footer.pages.push(Page { first: grams.start, offset: *offset, length, checksum });
            *offset += u64::from(length);
            file.write_all(bytes)?;
            bytes.clear();
        }
        Ok(())
    }

    fn finish(mut self) -> io::Result<()> {
        self.end_page()?;
        let footer = postcard::to_stdvec(&self.footer).map_err(io::Error::other)?;
        self.file.write_all(&footer)?;
        self.file
            .write_all([self.offset, checksum(&footer)].map(u64::to_le_bytes).as_flattened())?;
        self.file.flush()
    }
}
