//! Takes back the converter's escapes inside lines, so that a search finds `snake_case`, `a[0]`
//! and `C:\dir` as the page shows them.

/// Stands for a backslash that is not an escape. The HTML parser lets no NUL through.
const KEPT: &str = "\0";

/// Text whose backslashes [`relax`] will leave as they are.
pub fn verbatim(text: &str) -> String {
    text.replace('\\', KEPT)
}

pub fn relax(markdown: &str) -> String {
    let (mut relaxed, mut rest) = (String::with_capacity(markdown.len() + 1), markdown);
    while let Some((before, after)) = rest.split_once('\\') {
        relaxed.push_str(before);
        let starts_line = relaxed.is_empty() || relaxed.ends_with('\n');
        let needed = match after.bytes().next() {
            Some(b'\\' | b'_' | b'[' | b']' | b'&' | b'!') => false,
            // These would open a list, a code block or raw HTML.
            Some(b'*' | b'~' | b'<' | b'>' | b'=') => starts_line,
            _ => true,
        };
        if needed {
            relaxed.push('\\');
        }
        let escaped;
        (escaped, rest) = after.split_at(usize::from(!needed));
        relaxed.push_str(escaped);
    }
    relaxed.push_str(rest);
    relaxed.replace(KEPT, "\\")
}
