//! How bytes become text and text becomes bytes. [`Encoding::choose`] is the only place in urifs
//! that picks an encoding.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{DecoderResult, EncoderResult, UTF_8, UTF_16BE, UTF_16LE};

/// A NUL this early makes a channel binary.
const SNIFFED: usize = 8 * 1024;
/// The detector is slow, and this much non-ASCII text settles its answer.
const SAMPLED: usize = 64 * 1024;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Encoding(&'static encoding_rs::Encoding);

/// The evidence for and against UTF-8, gathered piece by piece.
#[derive(Default)]
pub struct Census {
    strays: usize,
    multibyte: usize,
    sample: Vec<u8>,
}

impl Census {
    /// Adds the evidence of the pieces that follow.
    pub fn extend(&mut self, later: Self) {
        self.strays += later.strays;
        self.multibyte += later.multibyte;
        if self.sample.len() < SAMPLED {
            self.sample.extend(later.sample);
        }
    }

    /// `piece` must not end inside a UTF-8 character.
    pub fn feed(&mut self, piece: &[u8]) {
        let leads = |valid: &[u8]| valid.iter().filter(|byte| **byte >= 0xC0).count();
        if piece.is_ascii() {
            return;
        }
        if simdutf8::basic::from_utf8(piece).is_ok() {
            self.multibyte += leads(piece);
            return;
        }
        for chunk in piece.utf8_chunks() {
            self.multibyte += leads(chunk.valid().as_bytes());
            self.strays += chunk.invalid().len();
        }
        for line in piece.split_inclusive(|byte| *byte == b'\n') {
            if self.sample.len() >= SAMPLED {
                break;
            }
            if let Some(first) = line.iter().position(|byte| !byte.is_ascii()) {
                let line = &line[first.saturating_sub(64)..];
                self.sample.extend(&line[..line.len().min(SAMPLED)]);
            }
        }
    }
}

impl Encoding {
    pub const UTF_8: Self = Self(UTF_8);

    /// The encoding of a channel that starts with `head`, and the length of its BOM; `None` if the
    /// channel is binary. `census` is asked only when neither a BOM nor `declared` decides.
    pub fn choose<E>(
        head: &[u8],
        declared: Option<&str>,
        census: impl FnOnce() -> Result<Census, E>,
    ) -> Result<Option<(Self, usize)>, E> {
        let bom = encoding_rs::Encoding::for_bom(head);
        // UTF-32's BOM starts like UTF-16's, and an edit as UTF-16 would ruin such a file.
        let wide = bom.is_some_and(|(bom, _)| bom != UTF_8) && !head.starts_with(b"\xFF\xFE\0\0");
        if !wide && memchr::memchr(0, &head[..head.len().min(SNIFFED)]).is_some() {
            return Ok(None);
        }
        let marked = bom.map(|(encoding, skip)| (Self(encoding), skip));
        let declared = || Self::declared(head, declared).map(|found| (found, 0));
        if let Some(found) = marked.or_else(declared) {
            return Ok(Some(found));
        }
        let census = census()?;
        if census.strays <= census.multibyte {
            return Ok(Some((Self::UTF_8, 0)));
        }
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        let sampled = census.sample.len();
        detector.feed(&census.sample[..sampled.min(SAMPLED)], sampled < SAMPLED);
        Ok(Some((Self(detector.guess(None, Utf8Detection::Deny)), 0)))
    }

    /// The encoding that is declared for a channel, or else in the XML or HTML that starts with
    /// `head`. There UTF-8 is too often a template's leftover to be believed, and UTF-16 cannot be
    /// true of a declaration that reads as ASCII.
    pub fn declared(head: &[u8], outside: Option<&str>) -> Option<Self> {
        let named = |charset: &str| {
            encoding_rs::Encoding::for_label_no_replacement(charset.as_bytes()).map(Self)
        };
        let inside = || {
            named(crate::declaration::charset(head)?)
                .filter(|found| *found != Self::UTF_8 && !found.is_utf16())
        };
        outside.and_then(named).or_else(inside)
    }

    /// The bytes of a whole channel that reads as `text` where this encoding is declared. Fails with
    /// the first character that would not read back.
    pub fn encode_whole(self, text: &str) -> Result<Vec<u8>, char> {
        // A BOM outranks what is declared, and UTF-16 without one would be taken for binary.
        match (text.starts_with('\u{FEFF}'), self.is_utf16()) {
            (true, false) => return Ok(text.into()),
            (false, true) => return self.encode(&format!("\u{FEFF}{text}")),
            _ => {}
        }
        let bytes = self.encode(text)?;
        let lost =
            text.chars().zip(self.decode(&bytes).chars()).find(|(wanted, got)| wanted != got);
        lost.map_or(Ok(bytes), |(wanted, _)| Err(wanted))
    }

    pub fn name(self) -> &'static str {
        self.0.name()
    }

    /// Whether CR and LF are those bytes, and never part of another character.
    pub fn keeps_ascii(self) -> bool {
        !self.is_utf16()
    }

    fn is_utf16(self) -> bool {
        self.0 == UTF_16LE || self.0 == UTF_16BE
    }

    /// Decodes bytes that have no BOM. Each stray byte of UTF-8 becomes one U+FFFD.
    pub fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        if self != Self::UTF_8 {
            return self.0.decode_without_bom_handling(bytes).0;
        }
        if let Ok(text) = simdutf8::basic::from_utf8(bytes) {
            return Cow::Borrowed(text);
        }
        let mut text = String::with_capacity(bytes.len() + 16);
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
        }
        Cow::Owned(text)
    }

    /// Whether decoding keeps all that `bytes` say.
    pub fn is_valid(self, bytes: &[u8]) -> bool {
        self.0.decode_without_bom_handling_and_without_replacement(bytes).is_some()
    }

    /// Fails with the first character that the encoding cannot hold.
    pub(crate) fn encode(self, text: &str) -> Result<Vec<u8>, char> {
        if self == Self::UTF_8 {
            return Ok(text.into());
        }
        if self.is_utf16() {
            let order = if self.0 == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return Ok(text.encode_utf16().flat_map(order).collect());
        }
        // No encoding takes more than four bytes for a byte of UTF-8, escapes included.
        let mut bytes = Vec::with_capacity(text.len() * 4 + 16);
        let mut encoder = self.0.new_encoder();
        match encoder.encode_from_utf8_to_vec_without_replacement(text, &mut bytes, true).0 {
            EncoderResult::Unmappable(character) => Err(character),
            _ => Ok(bytes),
        }
    }

    /// How many of `bytes`, which start on a character, decode to the first `length` bytes of `text`.
    pub(crate) fn measure(self, bytes: &[u8], text: &str, length: usize) -> usize {
        if length == text.len() {
            bytes.len()
        } else if self == Self::UTF_8 {
            // A genuine U+FFFD takes three bytes, and one that stands for a stray byte takes one.
            text[..length].match_indices('\u{FFFD}').fold(length, |measured, (at, mark)| {
                let at = at - (length - measured);
                if bytes[at..].starts_with(mark.as_bytes()) { measured } else { measured - 2 }
            })
        } else if self.is_utf16() {
            text[..length].encode_utf16().count() * 2
        } else if self.0.is_single_byte() {
            text[..length].chars().count()
        } else {
            self.measure_by_decoding(bytes, length)
        }
    }

    fn measure_by_decoding(self, bytes: &[u8], length: usize) -> usize {
        let mut decoder = self.0.new_decoder_without_bom_handling();
        let (mut read, mut written, mut scratch) = (0, 0, [0; 32]);
        while written < length && read < bytes.len() {
            let (result, consumed, produced) = decoder.decode_to_utf8_without_replacement(
                &bytes[read..=read],
                &mut scratch,
                false,
            );
            read += consumed;
            written += produced;
            if let DecoderResult::Malformed(_, after) = result {
                written += char::REPLACEMENT_CHARACTER.len_utf8();
                if written >= length {
                    return read - usize::from(after);
                }
            }
        }
        read
    }

    /// The longest prefix of `bytes` that decodes on its own and splits no line ending. It ends on
    /// a line's end if there is one. It is empty if more bytes are needed.
    pub fn whole_prefix(self, bytes: &[u8]) -> usize {
        if self.is_utf16() {
            let order = if self.0 == UTF_16LE { u16::from_le_bytes } else { u16::from_be_bytes };
            let units = || bytes.as_chunks::<2>().0.iter().map(|unit| order(*unit));
            let last = units()
                .rposition(|unit| unit == 0x0A)
                .or_else(|| units().rposition(|unit| !matches!(unit, 0x0D | 0xD800..0xDC00)));
            return last.map_or(0, |last| last * 2 + 2);
        }
        let unsettled = bytes.len().saturating_sub(1);
        let ending =
            memchr::memrchr(b'\n', bytes).or_else(|| memchr::memrchr(b'\r', &bytes[..unsettled]));
        if let Some(ending) = ending {
            ending + 1
        } else if self == Self::UTF_8 {
            let lead = bytes.iter().rposition(|byte| byte & 0xC0 != 0x80);
            lead.filter(|lead| lead + 4 >= bytes.len()).unwrap_or(bytes.len())
        } else if self.0.is_single_byte() {
            unsettled
        } else {
            // In every multi-byte encoding, a byte below `0` is a character of its own.
            bytes[..unsettled].iter().rposition(|byte| *byte < b'0').map_or(0, |last| last + 1)
        }
    }
}
