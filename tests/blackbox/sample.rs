//! Random texts, and a plain model of them that shares no code with the product.

use std::ops::Range;

use fastrand::Rng;

/// Stands for a byte that is not valid, which reads as this character.
const STRAY: char = '\u{FFFD}';
const LETTERS: [char; 12] =
    ['a', 'a', 'b', 'b', 'c', ' ', '\t', 'é', '漢', '😀', '\u{301}', '\u{2028}'];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    Utf8,
    Utf8WithBom,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    pub fn encode(self, text: &str) -> Vec<u8> {
        let units = || "\u{FEFF}".encode_utf16().chain(text.encode_utf16());
        let utf8 = || text.split(STRAY).map(str::as_bytes).collect::<Vec<_>>().join(&0xFF);
        // A lone surrogate is to UTF-16 what a stray byte is to UTF-8.
        let units = || units().map(|unit| if unit == STRAY as u16 { 0xDC00 } else { unit });
        match self {
            Self::Utf8 => utf8(),
            Self::Utf8WithBom => [b"\xEF\xBB\xBF".into(), utf8()].concat(),
            Self::Utf16Le => units().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => units().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Line {
    pub start: usize,
    pub text: String,
    pub ending: &'static str,
}

impl Line {
    pub fn end(&self) -> usize {
        self.start + self.text.len() + self.ending.len()
    }
}

#[derive(Clone, Debug)]
pub struct Sample {
    pub encoding: Encoding,
    pub text: String,
    pub lines: Vec<Line>,
}

/// Some letters, with no line ending and no stray byte.
pub fn word(rng: &mut Rng, length: Range<usize>) -> String {
    (0..rng.usize(length)).map(|_| LETTERS[rng.usize(..LETTERS.len())]).collect()
}

impl Sample {
    pub fn new(encoding: Encoding, text: String) -> Self {
        let (last, mut start) = (if text.contains('\n') { '\n' } else { '\r' }, 0);
        let line = |whole: &str| {
            let endings: &[_] = if last == '\n' { &["\r\n", "\n"] } else { &["\r"] };
            let ending = endings.iter().find(|ending| whole.ends_with(*ending)).unwrap_or(&"");
            let line = Line { start, text: whole[..whole.len() - ending.len()].into(), ending };
            start = line.end();
            line
        };
        let lines = text.split_inclusive(last).map(line).collect();
        Self { encoding, text, lines }
    }

    /// It is never empty. `width` gives the most letters that the next line may have.
    pub fn random(rng: &mut Rng, lines: Range<usize>, width: fn(&mut Rng) -> usize) -> Self {
        let all: [&[_]; 4] = [&["\n"], &["\r\n"], &["\r"], &["\n", "\r\n", "\n", "\rc\n"]];
        let (endings, mut text) = (all[rng.usize(..4)], String::new());
        let has_strays = rng.bool();
        for _ in 0..rng.usize(lines) {
            let most = width(rng);
            text += &word(rng, 0..most);
            // Valid letters must outnumber stray bytes, or the text is not UTF-8.
            text += if has_strays && rng.u8(..4) == 0 { "é\u{FFFD}é" } else { "" };
            text += endings[rng.usize(..endings.len())];
        }
        if text.is_empty() || rng.bool() {
            text += &word(rng, 1..6);
        }
        use Encoding::*;
        Self::new([Utf8, Utf8, Utf8WithBom, Utf16Le, Utf16Be][rng.usize(..5)], text)
    }

    pub fn small(rng: &mut Rng) -> Self {
        Self::random(rng, 0..12, |_| 8)
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.encoding.encode(&self.text)
    }

    /// `LINE,COLUMN` of an offset that is in no line ending.
    fn position(&self, offset: usize) -> String {
        let index = self.lines.partition_point(|line| line.start <= offset) - 1;
        let before = &self.text[self.lines[index].start..offset];
        format!("{},{}", index + 1, before.chars().count() + 1)
    }

    pub fn region(&self, range: &Range<usize>) -> String {
        format!("{},{}", self.position(range.start), self.position(range.end))
    }

    /// A scope within these lines, counted from 0, and the part of the text that it selects.
    pub fn scope(&self, rng: &mut Rng, within: Range<usize>) -> Selected {
        let first = rng.usize(within.clone());
        let last = rng.usize(first..within.end);
        let (start, end, total) = (&self.lines[first], &self.lines[last], self.lines.len());
        let mut point = |line: &Line| {
            let points: Vec<_> =
                line.text.char_indices().map(|(at, _)| at).chain([line.text.len()]).collect();
            line.start + points[rng.usize(..points.len())]
        };
        let (one, other) = (point(start), point(end));
        let scope = match rng.u8(..7) {
            0 if first == last => format!("{}", first + 1),
            0 | 1 => format!("{},{}", first + 1, last + 1),
            2 => format!("-{},-{}", total - first, total - last),
            3 => format!("{}-{}", first + 1, last + 1),
            _ => {
                let range = one.min(other)..one.max(other);
                return Selected { scope: self.region(&range), range, ending: None };
            }
        };
        Selected { scope, range: start.start..end.end(), ending: Some(end.ending) }
    }
}

#[derive(Clone, Debug)]
pub struct Selected {
    pub scope: String,
    pub range: Range<usize>,
    /// For whole lines, the ending of the last.
    pub ending: Option<&'static str>,
}

impl Selected {
    /// What takes its place when the content has no line ending.
    pub fn replacement(&self, content: &str) -> String {
        content.to_owned() + self.ending.filter(|_| !content.is_empty()).unwrap_or_default()
    }
}
