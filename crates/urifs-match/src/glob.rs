//! Globs as regular expressions over characters. `globset` matches bytes, so its `?` and `[éè]`
//! miss every character outside ASCII.

use crate::PatternError;

/// One character, or one byte of a name that is not UTF-8.
const ANY_IN_NAME: &str = r"(?s:.|(?-u:[\x80-\xC1\xF5-\xFF]))";

pub fn is_glob(text: &str) -> bool {
    text.contains(['*', '?', '[', '{'])
}

/// A glob for one segment of a path.
pub struct NameGlob(regex::bytes::Regex);

impl NameGlob {
    pub fn new(glob: &str) -> Result<Self, PatternError> {
        let source = format!("^(?:{})$", translate(glob, ANY_IN_NAME, "(?s-u:.*)")?);
        Ok(Self(regex::bytes::Regex::new(&source)?))
    }

    pub fn matches(&self, name: &[u8]) -> bool {
        self.0.is_match(name)
    }
}

/// The regular expression for `glob`, with `one` standing for `?` and `many` for `*`.
pub(crate) fn translate(glob: &str, one: &str, many: &str) -> Result<String, PatternError> {
    let unclosed = |what| {
        PatternError(format!(
            "the glob has an unclosed `{what}`; write `\\{what}` for that character"
        ))
    };
    let literal = |source: &mut String, c: char| {
        regex_syntax::escape_into(c.encode_utf8(&mut [0; 4]), source)
    };
    let (mut source, mut depth) = (String::new(), 0);
    let mut chars = glob.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '*' => source.push_str(many),
            '?' => source.push_str(one),
            '\\' => literal(&mut source, chars.next().unwrap_or('\\')),
            '{' => {
                depth += 1;
                source.push_str("(?:");
            }
            ',' if depth > 0 => source.push('|'),
            '}' if depth > 0 => {
                depth -= 1;
                source.push(')');
            }
            '[' => {
                source.push('[');
                source.extend(chars.next_if(|c| matches!(c, '!' | '^')).map(|_| '^'));
                literal(&mut source, chars.next().ok_or_else(|| unclosed('['))?);
                loop {
                    match chars.next().ok_or_else(|| unclosed('['))? {
                        ']' => break,
                        '-' if chars.peek() != Some(&']') => source.push('-'),
                        member => literal(&mut source, member),
                    }
                }
                source.push(']');
            }
            _ => literal(&mut source, c),
        }
    }
    if depth > 0 { Err(unclosed('{')) } else { Ok(source) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_glob_counts_characters_and_takes_any_bytes() {
        let cases: [(&str, &[u8], bool); 9] = [
            ("?.txt", "é.txt".as_bytes(), true),
            ("??.txt", "é.txt".as_bytes(), false),
            ("[éè].txt", "è.txt".as_bytes(), true),
            ("*.txt", b"caf\xE9.txt", true),
            ("*.{rs,toml}", b"a.toml", true),
            ("[!a-c]x", b"bx", false),
            ("[]-]", b"-", true),
            (r"\[id\].*", b"[id].tsx", true),
            ("*", b"two\nlines", true),
        ];
        for (glob, name, expected) in cases {
            assert_eq!(NameGlob::new(glob).unwrap().matches(name), expected, "{glob}");
        }
        assert!(NameGlob::new("a[b").is_err() && NameGlob::new("{a,b").is_err());
    }
}
