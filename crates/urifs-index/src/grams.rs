//! The grams of a text. A text that holds a string has all of that string's grams.
//!
//! Short grams are any three bytes of a line. They narrow every pattern, but a large tree has most
//! of them in thousands of files. Long grams are five characters of a word in either case, and tell
//! one identifier from another. To save room only some count: those with `_` in the middle, and
//! those that their own hash picks.

/// A gram's number has this many bits. Grams that share one only widen a search.
pub const BITS: u32 = 22;
/// The gram of any text that has one of [`ODD_CASES`].
pub const ODD_CASE: u32 = 1;
/// The only characters outside ASCII that are another case of a letter in it.
pub const ODD_CASES: [&str; 2] = ["\u{17F}", "\u{212A}"];

const LONG: u32 = 1 << (BITS - 1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Length {
    Short = 3,
    Long = 5,
}

/// The classes of bytes that are in no word, in which a byte's class is its lower case.
const OTHER: u8 = 0x80;
const ENDING: u8 = 0xC0;

static CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([OTHER; 256], 0u8);
    while byte < 128 {
        classes[byte as usize] = match byte {
            b'\n' | b'\r' => ENDING,
            b'_' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => byte.to_ascii_lowercase(),
            _ => OTHER,
        };
        byte += 1;
    }
    classes
};

/// The last bytes of a text that is being passed over.
#[derive(Clone, Copy)]
pub struct Window {
    bytes: u32,
    classes: u64,
}

impl Window {
    pub const START: Self = Self { bytes: 0, classes: u64::from_le_bytes([ENDING; 8]) };

    /// The short and the long gram that end in this byte, each with whether it counts. There is no
    /// branch here to mispredict.
    #[inline(always)]
    pub fn push(&mut self, byte: u8) -> [(u32, bool); 2] {
        self.bytes = self.bytes << 7 | u32::from(byte & 0x7F);
        self.classes = self.classes << 8 | u64::from(CLASSES[usize::from(byte)]);
        let Self { bytes, classes } = *self;
        let hash = ((classes << 24).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 41) as u32;
        let is_in_line = classes & classes << 1 & 0x80_8080 == 0;
        let is_in_word = classes & 0x80_8080_8080 == 0;
        let is_picked = (hash < LONG) | ((classes >> 16) as u8 == b'_');
        [(bytes % LONG, is_in_line), (LONG | (hash % LONG), is_in_word & is_picked)]
    }
}

/// The grams of one length in a string.
pub fn of(bytes: &[u8], length: Length) -> impl Iterator<Item = u32> {
    let mut window = Window::START;
    let grams = bytes.iter().map(move |byte| window.push(*byte));
    grams
        .map(move |both| both[usize::from(length == Length::Long)])
        .filter_map(|(gram, counts)| counts.then_some(gram))
}
