//! Skips ahead for a pattern that has no literal to look for, but needs a long run of uncommon bytes,
//! as a hash, a date or a constant's name does. An automaton would step through every byte.

use regex_syntax::hir::{Class, Hir, HirKind};
use wide::u8x16;

/// A shorter run turns up too often, whatever its bytes.
const SHORTEST: usize = 6;
const LONGEST: usize = 64;
/// The natural logarithm of the odds against a run at any one place, below which looking for it
/// does not pay.
const RAREST_ENOUGH: f64 = 6.0;
/// With this many fixed characters in a row, a search for them is faster.
const LITERAL: usize = 3;
const RANGES: usize = 4;

/// Every match holds `length` bytes in a row that all lie in `ranges`.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    /// Each one's first byte, and its last one's distance from that.
    ranges: [(u8, u8); RANGES],
    length: usize,
}

/// A part of a pattern: the bytes that it can match, and how many it matches at least.
#[derive(Clone, Copy)]
struct Part {
    bytes: [bool; 256],
    length: usize,
}

impl Part {
    const EMPTY: Self = Self { bytes: [false; 256], length: 0 };

    fn of(pattern: &Hir) -> Self {
        let mut bytes = [false; 256];
        let mut allow = |first: u8, last: u8| bytes[first.into()..=last.into()].fill(true);
        match pattern.kind() {
            HirKind::Literal(literal) => literal.0.iter().for_each(|byte| allow(*byte, *byte)),
            HirKind::Class(Class::Bytes(class)) => {
                class.iter().for_each(|range| allow(range.start(), range.end()))
            }
            HirKind::Class(Class::Unicode(class)) => {
                let byte = |c: char, beyond| if c.is_ascii() { c as u8 } else { beyond };
                class
                    .iter()
                    .for_each(|range| allow(byte(range.start(), 0x80), byte(range.end(), 0xFF)))
            }
            other => bytes = other.subs().iter().map(Self::of).fold(Self::EMPTY, Self::then).bytes,
        }
        Self { bytes, length: pattern.properties().minimum_len().unwrap_or_default() }
    }

    fn then(self, next: Self) -> Self {
        let bytes = std::array::from_fn(|byte| self.bytes[byte] || next.bytes[byte]);
        Self { bytes, length: self.length.saturating_add(next.length) }
    }

    /// Closes the narrowest gaps until few enough ranges are left.
    fn run(&self) -> Option<Run> {
        let mut ranges: Vec<(u8, u8)> = Vec::new();
        for byte in (0..=u8::MAX).filter(|byte| self.bytes[usize::from(*byte)]) {
            match ranges.last_mut() {
                Some(range) if range.1 + 1 == byte => range.1 = byte,
                _ => ranges.push((byte, byte)),
            }
        }
        while ranges.len() > RANGES {
            let at = (1..ranges.len()).min_by_key(|at| ranges[*at].0 - ranges[at - 1].1)?;
            ranges[at - 1].1 = ranges.remove(at).1;
        }
        let last = *ranges.last().filter(|_| self.length >= SHORTEST)?;
        let ranges = std::array::from_fn(|at| *ranges.get(at).unwrap_or(&last));
        Some(Run {
            ranges: ranges.map(|(first, last)| (first, last - first)),
            length: self.length.min(LONGEST),
        })
    }
}

fn has_literal(pattern: &Hir) -> bool {
    let fixed = |part: &Hir| match part.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        // A letter in either case.
        HirKind::Class(Class::Unicode(class)) => {
            usize::from(class.iter().map(|range| range.len()).sum::<usize>() <= 3)
        }
        _ => 0,
    };
    let parts = pattern.kind().subs();
    fixed(pattern) >= LITERAL
        || parts.windows(LITERAL).any(|three| three.iter().all(|part| fixed(part) > 0))
        || parts.iter().any(has_literal)
}

impl Run {
    /// The rarest run among the consecutive parts of a pattern, if it is worth looking for.
    pub fn of(pattern: &Hir) -> Option<Self> {
        let parts: Vec<_> = match pattern.kind() {
            _ if has_literal(pattern) => return None,
            HirKind::Concat(parts) => parts.iter().take(32).map(Part::of).collect(),
            _ => vec![Part::of(pattern)],
        };
        let from = |first: usize| {
            parts[first..].iter().scan(Part::EMPTY, |all, part| {
                *all = all.then(*part);
                Some(all.run())
            })
        };
        let runs = (0..parts.len()).flat_map(from).flatten().map(|run| (run.rarity(), run));
        let (rarity, run) = runs.max_by(|a, b| a.0.total_cmp(&b.0))?;
        (rarity >= RAREST_ENOUGH).then_some(run)
    }

    fn rarity(&self) -> f64 {
        // About each byte's share of source code and prose.
        let share = |byte| match byte {
            b' ' => 0.15,
            b'\t' | b'\n' | b'_' => 0.03,
            b'a'..=b'z' => 0.02,
            b'A'..=b'Z' | b'0'..=b'9' => 0.006,
            0..0x20 | 0x7F.. => 0.0001,
            _ => 0.003,
        };
        let allows = |byte: &u8| {
            self.ranges.iter().any(|(first, width)| byte.wrapping_sub(*first) <= *width)
        };
        -(0..=u8::MAX).filter(allows).map(share).sum::<f64>().ln() * self.length as f64
    }

    /// One bit for each byte that lies in the ranges.
    #[inline(always)]
    fn mask(&self, bytes: &[u8; 64]) -> u64 {
        bytes.as_chunks::<16>().0.iter().rfold(0, |mask, bytes| {
            let beyond = |(first, width)| {
                (u8x16::from_array(*bytes) - u8x16::splat(first))
                    .saturating_sub(u8x16::splat(width))
            };
            let nearest = self.ranges.map(beyond).into_iter().fold(u8x16::splat(1), u8x16::min);
            mask << 16 | u64::from(nearest.simd_eq(u8x16::splat(0)).to_bitmask())
        })
    }

    /// Where the first run starts.
    pub fn find(&self, text: &[u8]) -> Option<usize> {
        let ((whole, rest), mut last, mut carried) = (text.as_chunks::<64>(), [0; 64], 0);
        last[..rest.len()].copy_from_slice(rest);
        let masks = whole.iter().map(|bytes| self.mask(bytes));
        let last = std::iter::once_with(|| self.mask(&last) % (1 << rest.len()));
        masks.chain(last).enumerate().find_map(|(index, mask)| {
            if carried + mask.trailing_ones() as usize >= self.length {
                return Some(index * 64 - carried);
            }
            carried = mask.leading_ones() as usize;
            // Each step leaves the bits at which a run of up to twice the length starts.
            let (mut starts, mut length) = (mask, 1);
            while length < self.length {
                let step = length.min(self.length - length);
                (starts, length) = (starts & starts >> step, length + step);
            }
            (starts != 0).then(|| index * 64 + starts.trailing_zeros() as usize)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(pattern: &str) -> Option<Run> {
        Run::of(&regex_syntax::parse(pattern).unwrap())
    }

    #[test]
    fn only_a_rare_run_without_a_literal_is_looked_for() {
        for pattern in
            [r"\w+\s+\w{8}", "[A-Z]{12}_RESUME", "(?i)[0-9]{9}pm_resume", "[0-9]{3}", ".{80}"]
        {
            assert!(run(pattern).is_none(), "{pattern}");
        }
        assert_eq!(run(r"\w+ [A-Z]{12}[0-9]{4}").unwrap().length, 16);
    }

    #[test]
    fn no_match_ends_before_the_first_run_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for pattern in
            [r"\d{4}-\d\d", "[A-C]{5}[0-9]{2,}", "[0-9A]{70}", "(?:[A1]|é){7}", r"^\b[-1]{6}$"]
        {
            let (regex, run, mut matched) =
                (regex::Regex::new(pattern).unwrap(), run(pattern).unwrap(), 0);
            for _ in 0..3000 {
                let mut piece = || {
                    ["A", "1", "1", "-", "é", " "][random.usize(..6)]
                        .repeat(random.usize(1..5).pow(random.u32(..4)))
                };
                let text: String = (0..piece().len()).map(|_| piece()).collect();
                if let Some(hit) = regex.find(&text) {
                    assert!(
                        run.find(text.as_bytes()).is_some_and(|at| at + run.length <= hit.end()),
                        "{pattern} {text}"
                    );
                    matched += 1;
                }
            }
            assert!(matched > 0, "{pattern}");
        }
    }
}
