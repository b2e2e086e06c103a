//! `#hex`: sixteen bytes a line. Lines have one width, so any part is made without the rest.

use std::io;

use urifs_scheme::{Reader, Source};

const ROW: usize = 16;
const DIGITS: &[u8; 16] = b"0123456789abcdef";

pub(super) struct Dump {
    bytes: Reader,
    size: u64,
    /// How many digits an offset has.
    digits: usize,
}

impl Dump {
    pub fn new(mut bytes: Reader) -> io::Result<Self> {
        // A generated file states its size as 0.
        if bytes.size()? == 0 {
            bytes = Reader::new(bytes.range(0..crate::content::LARGE)?);
        }
        let size = bytes.size()?;
        Ok(Self { bytes, size, digits: format!("{size:08x}").len() })
    }

    /// The length of the line for so many bytes: `00000000  68 69 …  |hi|`.
    fn width(&self, bytes: usize) -> u64 {
        (self.digits + 2 + ROW * 3 + 2 + bytes + 2) as u64
    }

    fn line(&self, offset: u64, row: &[u8], out: &mut Vec<u8>) {
        out.extend(
            (0..self.digits).rev().map(|place| DIGITS[(offset >> (4 * place)) as usize & 15]),
        );
        let mut codes = [b' '; 2 + ROW * 3 + 1];
        for (code, byte) in codes[2..].chunks_mut(3).zip(row) {
            code[..2]
                .copy_from_slice(&[DIGITS[usize::from(byte >> 4)], DIGITS[usize::from(byte & 15)]]);
        }
        out.extend(codes);
        out.push(b'|');
        out.extend(row.iter().map(|byte| if matches!(byte, b' '..=b'~') { *byte } else { b'.' }));
        out.extend(b"|\n");
    }
}

impl Source for Dump {
    fn size(&self) -> io::Result<u64> {
        let (rows, rest) = (self.size / ROW as u64, self.size as usize % ROW);
        Ok(rows * self.width(ROW) + if rest > 0 { self.width(rest) } else { 0 })
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let (width, row) = (self.width(ROW), ROW as u64);
        let (start, rows) =
            (self.size.min(offset / width * row), (buffer.len() as u64 / width + 2).min(4096));
        let bytes = self.bytes.range(start..self.size.min(start + rows * row))?;
        let mut text = Vec::with_capacity((rows * width) as usize);
        (start..)
            .step_by(ROW)
            .zip(bytes.chunks(ROW))
            .for_each(|(offset, row)| self.line(offset, row, &mut text));
        io::Read::read(&mut text.get((offset % width) as usize..).unwrap_or_default(), buffer)
    }
}
