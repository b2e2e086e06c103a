//! Between numbers and strings (XPath 1.0, sections 4.2 and 4.4). Neither way has exponents.

use crate::markup::is_space;

/// The length of the unsigned number that `text` starts with.
pub(super) fn length(text: &str) -> usize {
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let whole = digits(text);
    match text[whole..].strip_prefix('.').map(digits) {
        Some(fraction) if whole + fraction > 0 => whole + 1 + fraction,
        _ => whole,
    }
}

pub(super) fn parse(text: &str) -> f64 {
    let text = text.trim_matches(is_space);
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    text.parse().ok().filter(|_| length(unsigned) == unsigned.len()).unwrap_or(f64::NAN)
}

pub(super) fn spell(number: f64) -> String {
    match number {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        // Adding zero drops the sign of a negative one.
        _ => (number + 0.0).to_string(),
    }
}

/// To the nearest whole number, and of two to the greater.
pub(super) fn round(number: f64) -> f64 {
    let floor = number.floor();
    if number - floor >= 0.5 { (floor + 1.0).copysign(number) } else { floor }
}
