//! The content of a gzip file.

use std::io::{self, BufRead, ErrorKind, Read};

use flate2::bufread::GzDecoder;
use urifs_text::{Census, Encoding};

use super::watched::Watched;
use crate::{Error, Stop};

const MAX_CONTENT: u64 = 1 << 30;
/// As much as [`Encoding::choose`] looks at to tell text from binary.
const HEAD: u64 = 8 * 1024;

/// The content of all members, or `None` if it is binary and neither a PDF nor a zip.
pub fn gunzip(bytes: &[u8], stop: Stop) -> Result<Option<Vec<u8>>, Error> {
    let mut members = Members(Some(GzDecoder::new(Watched::buffered(bytes, stop))));
    let mut content = Vec::new();
    let mut fill = |content: &mut Vec<u8>, length: u64| {
        let read = (&mut members).take(length - content.len() as u64).read_to_end(content);
        read.map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => Error::Damaged("its gzip data ends too soon".into()),
            ErrorKind::OutOfMemory => Error::TooLarge("its content does not fit in memory".into()),
            _ => Error::damaged_or_stopped(format!("its gzip data is corrupt ({error})"), stop),
        })
    };
    fill(&mut content, HEAD)?;
    if !may_have_text(&content) {
        return Ok(None);
    }
    fill(&mut content, MAX_CONTENT + 1)?;
    if content.len() as u64 > MAX_CONTENT {
        return Err(Error::TooLarge(format!("it unpacks to over {} GiB", MAX_CONTENT >> 30)));
    }
    Ok(Some(content))
}

fn may_have_text(head: &[u8]) -> bool {
    let Ok(encoding) =
        Encoding::choose::<std::convert::Infallible>(head, None, || Ok(Census::default()));
    encoding.is_some() || head.starts_with(b"%PDF-") || head.starts_with(b"PK\x03\x04")
}

/// One member after another. The library's own reader of members fails on the zeros that tapes and
/// block devices pad a file with.
struct Members<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for Members<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(mut member) = self.0.take() {
            let length = member.read(buffer)?;
            if length > 0 || buffer.is_empty() {
                self.0 = Some(member);
                return Ok(length);
            }
            let mut rest = member.into_inner();
            self.0 = skip_padding(&mut rest)?.then(|| GzDecoder::new(rest));
        }
        Ok(0)
    }
}

/// Whether anything follows the padding.
fn skip_padding(input: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let ahead = input.fill_buf()?;
        match ahead.iter().take_while(|byte| **byte == 0).count() {
            0 => return Ok(!ahead.is_empty()),
            zeros => input.consume(zeros),
        }
    }
}
