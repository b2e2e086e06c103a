//! Globs as regular expressions over characters. `globset` matches bytes, so its `?` and `[éè]`
//! miss every character outside ASCII.

use crate::PatternError;

/// One character, or one byte of a name that is not UTF-8.
const ANY_IN_NAME: &str = r"(?s:.|(?-u:[\x80-\xC1\xF5-\xFF]))";

const MOST_ALTERNATIVES: usize = 256;

/// The characters of a glob that no backslash escapes, with their offsets.
fn unescaped(glob: &str) -> impl Iterator<Item = (usize, char)> {
    let mut escaped = false;
    glob.char_indices().filter(move |(_, c)| {
        let plain = !escaped && *c != '\\';
        escaped = !escaped && *c == '\\';
        plain
    })
}

pub fn is_glob(text: &str) -> bool {
    unescaped(text).any(|(_, c)| matches!(c, '*' | '?' | '[' | '{'))
}

/// A glob's text as the name that it spells.
pub fn unescape(glob: &str) -> String {
    let mut chars = glob.chars();
    std::iter::from_fn(|| {
        chars.next().map(|c| if c == '\\' { chars.next().unwrap_or(c) } else { c })
    })
    .collect()
}

/// Rewrites a path's glob as several in which only a whole segment, `**`, crosses folders.
pub fn alternatives(glob: &str) -> Result<Vec<String>, PatternError> {
    let (mut done, mut pending) = (Vec::new(), vec![glob.to_owned()]);
    while let Some(glob) = pending.pop() {
        match open_braces(&glob).or_else(|| open_stars(&glob)) {
            Some(forms) => pending.extend(forms),
            None => done.push(glob),
        }
        if done.len() + pending.len() > MOST_ALTERNATIVES {
            return Err(PatternError(format!("it has over {MOST_ALTERNATIVES} alternatives")));
        }
    }
    Ok(done)
}

/// `{a/b,c}` as `a/b` and `c`.
fn open_braces(glob: &str) -> Option<Vec<String>> {
    let (mut depth, mut cuts) = (0, Vec::new());
    for (at, c) in unescaped(glob) {
        match (c, depth) {
            ('{', 0) => cuts = vec![at],
            (',' | '}', 1) => cuts.push(at),
            _ => {}
        }
        if c == '}'
            && depth == 1
            && (glob[cuts[0]..at].contains('/') || glob[cuts[0]..at].contains("**"))
        {
            let form = |cut: &[usize]| {
                [&glob[..cuts[0]], &glob[cut[0] + 1..cut[1]], &glob[at + 1..]].concat()
            };
            return Some(cuts.windows(2).map(form).collect());
        }
        depth = (depth + i32::from(c == '{') - i32::from(c == '}')).max(0);
    }
    None
}

/// `a**b` as `a*b` and `a*/**/*b`.
fn open_stars(glob: &str) -> Option<Vec<String>> {
    unescaped(glob).find_map(|(at, _)| {
        let (before, after) = (&glob[..at], glob[at..].strip_prefix("**")?);
        let alone = (before.is_empty() || before.ends_with('/'))
            && (after.is_empty() || after.starts_with('/'));
        (!alone).then(|| vec![format!("{before}*{after}"), format!("{before}*/**/*{after}")])
    })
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
    fn braces_and_stars_that_cross_folders_become_alternatives() {
        let sorted = |glob| {
            let mut forms = alternatives(glob).unwrap();
            forms.sort();
            forms
        };
        assert_eq!(sorted("{a/b,c}/*.{x,y}"), ["a/b/*.{x,y}", "c/*.{x,y}"]);
        assert_eq!(sorted("**.rs"), ["*.rs", "*/**/*.rs"]);
        assert_eq!(sorted(r"**/\{a/b\}"), [r"**/\{a/b\}"]);
        assert!(alternatives(&"*".repeat(200)).is_err());
    }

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
