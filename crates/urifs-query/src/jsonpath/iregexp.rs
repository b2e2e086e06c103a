//! I-Regexp (RFC 9485) in the syntax of `regex`, whose further escapes such as `\d` stay usable.

use regex::Regex;

/// `None` if the expression is not valid, and so matches nothing. That would be a wrong answer for
/// one that is only too large, which is refused with the reason.
pub(super) fn compile(source: &str, is_whole: bool) -> Result<Option<Regex>, &'static str> {
    let Some(translated) = translate(source) else { return Ok(None) };
    // On its own first, as `a)(b` would be valid inside a group.
    let regex = Regex::new(&translated).and_then(|alone| match is_whole {
        true => Regex::new(&format!(r"\A(?:{translated})\z")),
        false => Ok(alone),
    });
    match regex {
        Err(regex::Error::CompiledTooBig(_)) => {
            Err("a regular expression takes over 10 MiB; give it smaller counts in `{}`")
        }
        regex => Ok(regex.ok()),
    }
}

fn translate(source: &str) -> Option<String> {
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
    Some(translated)
}
