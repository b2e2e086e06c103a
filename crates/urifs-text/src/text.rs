//! A channel's bytes together with the text that they decode to.

use std::{borrow::Cow, convert::Infallible, ops::Range};

use crate::{Breaks, Census, Encoding, Lines};

pub struct Text<'a> {
    bytes: &'a [u8],
    bom: usize,
    encoding: Encoding,
    pub lines: Lines<'a>,
}

impl<'a> Text<'a> {
    /// Decodes a whole channel, or gives `None` if it is binary.
    pub fn decode(bytes: &'a [u8], declared: Option<&str>) -> Option<Self> {
        let mut valid = None;
        let Ok(choice) = Encoding::choose::<Infallible>(bytes, declared, || {
            let mut census = Census::default();
            valid = simdutf8::basic::from_utf8(bytes).ok();
            if valid.is_none() {
                census.feed(bytes);
            }
            Ok(census)
        });
        let (encoding, bom) = choice?;
        let text = valid.map_or_else(|| encoding.decode(&bytes[bom..]), Cow::Borrowed);
        Some(Self { bytes, bom, encoding, lines: Lines::whole(text) })
    }

    /// Decodes whole lines from the middle of a channel whose form is known.
    pub fn part(bytes: &'a [u8], encoding: Encoding, breaks: Breaks, first_line: u64) -> Self {
        Self {
            bytes,
            bom: 0,
            encoding,
            lines: Lines::new(encoding.decode(bytes), breaks, first_line),
        }
    }

    pub fn as_str(&self) -> &str {
        self.lines.as_str()
    }

    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// The bytes without the BOM.
    pub fn body(&self) -> &'a [u8] {
        &self.bytes[self.bom..]
    }

    /// Whether the text is the body itself, so that their offsets agree.
    pub fn is_verbatim(&self) -> bool {
        std::ptr::eq(self.as_str().as_bytes(), self.body())
    }

    /// Where ranges of the text, in order and apart, lie in the bytes.
    pub fn byte_ranges(&self, ranges: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
        let (mut in_text, mut in_bytes) = (0, self.bom);
        let mut advance = |to: usize| {
            let (bytes, text) = (&self.bytes[in_bytes..], &self.as_str()[in_text..]);
            in_bytes += match self.is_verbatim() {
                true => to - in_text,
                false => self.encoding.measure(bytes, text, to - in_text),
            };
            in_text = to;
            in_bytes
        };
        ranges.map(|range| advance(range.start)..advance(range.end)).collect()
    }

    pub(crate) fn bom(&self) -> usize {
        self.bom
    }

    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }
}
