//! The short handle of one revision of a channel.

use std::fmt;

const DIGITS: &[u8; 36] = b"0123456789abcdefghijklmnopqrstuvwxyz";

/// Eight characters of `[0-9a-z]`. It tells revisions of one entry apart and is no proof of content.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Rev([u8; 8]);

impl Rev {
    pub fn of(bytes: &[u8]) -> Self {
        Self::from_hash(blake3::hash(bytes).as_bytes())
    }

    /// The revision of the bytes that have this BLAKE3 hash.
    pub fn from_hash(hash: &[u8; 32]) -> Self {
        let mut number = u64::from_le_bytes(std::array::from_fn(|at| hash[at]));
        Self(std::array::from_fn(|_| {
            let digit = DIGITS[(number % 36) as usize];
            number /= 36;
            digit
        }))
    }

    pub fn parse(text: &str) -> Option<Self> {
        let digits: [u8; 8] = text.as_bytes().try_into().ok()?;
        digits.iter().all(|digit| DIGITS.contains(digit)).then_some(Self(digits))
    }
}

impl fmt::Display for Rev {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.0))
    }
}
