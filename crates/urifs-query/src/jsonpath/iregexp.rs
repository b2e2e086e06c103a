//! I-Regexp (RFC 9485) in the syntax of `regex`, whose further escapes such as `\d` stay usable.

use regex::Regex;

/// `None` if the expression is not valid.
pub(super) fn compile(source: &str, is_whole: bool) -> Option<Regex> {
    let (mut translated, mut in_class, mut characters) = (String::new(), false, source.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => translated.extend(['\\', characters.next()?]),
            '.' if !in_class => translated.push_str(r"[^\n\r]"),
            // Doubled, these would be operations on sets.
            '&' | '~' if in_class => translated.extend(['\\', character]),
            _ => {
                in_class = character == '[' || in_class && character != ']';
                translated.push(character);
            }
        }
    }
    // On its own first, as `a)(b` would be valid inside a group.
    let alone = Regex::new(&translated).ok()?;
    if is_whole { Regex::new(&format!(r"\A(?:{translated})\z")).ok() } else { Some(alone) }
}
