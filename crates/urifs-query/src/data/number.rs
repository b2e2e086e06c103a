//! Numbers as decimal text, so that none is ever rounded.

use std::{borrow::Cow, cmp::Ordering};

/// The length of the JSON number that `bytes` start with.
#[inline]
pub(crate) fn length(bytes: &[u8]) -> Option<usize> {
    let digits = |from: usize| {
        let count = bytes[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then_some(from + count)
    };
    let start = usize::from(bytes.first() == Some(&b'-'));
    let mut end = digits(start).filter(|end| bytes[start] != b'0' || *end == start + 1)?;
    if bytes.get(end) == Some(&b'.') {
        end = digits(end + 1)?;
    }
    if let Some(b'e' | b'E') = bytes.get(end) {
        end = digits(end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-'))))?;
    }
    Some(end)
}

/// A decimal number's sign, whole part, fraction and exponent with its `e`.
fn parts(number: &str) -> (bool, &str, Option<&str>, &str) {
    let unsigned = number.strip_prefix(['-', '+']).unwrap_or(number);
    let (mantissa, exponent) =
        unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let (whole, fraction) =
        mantissa.split_once('.').map_or((mantissa, None), |(whole, rest)| (whole, Some(rest)));
    (number.starts_with('-'), whole, fraction, exponent)
}

/// JSON's spelling of a decimal number that may be written as `+1`, `007`, `.5` or `1.`.
pub(super) fn as_json(text: &str) -> Option<Cow<'_, str>> {
    let is_json = |text: &str| length(text.as_bytes()) == Some(text.len());
    if is_json(text) {
        return Some(text.into());
    }
    let (is_negative, whole, fraction, exponent) = parts(text);
    whole
        .chars()
        .chain(fraction.unwrap_or_default().chars())
        .next()
        .filter(char::is_ascii_digit)?;
    fn or_zero(digits: &str) -> &str {
        if digits.is_empty() { "0" } else { digits }
    }
    let json = [
        if is_negative { "-" } else { "" },
        or_zero(whole.trim_start_matches('0')),
        fraction.map_or("", |_| "."),
        fraction.map_or("", or_zero),
        exponent,
    ]
    .concat();
    (whole.bytes().all(|byte| byte.is_ascii_digit()) && is_json(&json)).then_some(json.into())
}

/// Decimal digits for those of another base.
pub(super) fn from_radix(digits: &str, radix: u32) -> Option<String> {
    u128::from_str_radix(digits, radix)
        .ok()
        .filter(|_| !digits.starts_with('+'))
        .map(|n| n.to_string())
}

/// The order of two JSON numbers, exactly.
pub(crate) fn compare(one: &str, other: &str) -> Ordering {
    // Rounding keeps the order, so only numbers that round alike need a closer look.
    let rounded = |number: &str| number.parse::<f64>().unwrap_or_default();
    let roughly = rounded(one).partial_cmp(&rounded(other)).unwrap_or(Ordering::Equal);
    if roughly.is_ne() || one == other {
        return roughly;
    }
    let ((sign, size), (other_sign, other_size)) = (exactly(one), exactly(other));
    sign.cmp(&other_sign).then(match sign {
        0 => Ordering::Equal,
        1 => size.cmp(&other_size),
        _ => other_size.cmp(&size),
    })
}

/// A sign, and a size as the power of ten and the digits of `0.DIGITS`, with no zeros at their ends.
fn exactly(number: &str) -> (i8, (i128, String)) {
    let (is_negative, whole, fraction, exponent) = parts(number);
    let digits = [whole, fraction.unwrap_or_default()].concat();
    let significant = digits.trim_start_matches('0');
    let beyond = if exponent.contains('-') { i64::MIN } else { i64::MAX };
    let power = exponent.get(1..).map_or(0, |power| power.parse().unwrap_or(beyond));
    let power =
        i128::from(power) + whole.len() as i128 - (digits.len() - significant.len()) as i128;
    let sign = i8::from(!significant.is_empty()) * if is_negative { -1 } else { 1 };
    (sign, (power, significant.trim_end_matches('0').to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_that_round_alike_are_still_told_apart() {
        let rising = [
            "-1e400",
            "-9007199254740993",
            "-9007199254740992",
            "-1e-400",
            "0",
            "1e-400",
            "0.1",
            "0.10000000000000000001",
            "9007199254740992",
            "9007199254740993",
            "1e400",
            "2e400",
        ];
        for (at, one) in rising.iter().enumerate() {
            for (other_at, other) in rising.iter().enumerate() {
                assert_eq!(compare(one, other), at.cmp(&other_at), "{one} {other}");
            }
        }
    }

    #[test]
    fn spellings_of_one_number_are_equal() {
        for (one, other) in [("1", "1.0"), ("-0", "0e5"), ("100", "1E+2"), ("0.015", "15e-3")] {
            assert_eq!(compare(one, other), Ordering::Equal, "{one} {other}");
        }
    }

    #[test]
    fn other_spellings_become_json_with_their_digits_kept() {
        for (text, json) in [("+1.50", "1.50"), ("007", "7"), (".5", "0.5"), ("-1.e3", "-1.0e3")] {
            assert_eq!(as_json(text).as_deref(), Some(json));
        }
        for text in ["", ".", "-", "e3", "1.2.3", "0-1", "+-1", "1e", "1_0"] {
            assert_eq!(as_json(text), None, "{text}");
        }
    }
}
