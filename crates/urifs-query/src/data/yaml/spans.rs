//! Where YAML's nodes are written, in the cases where the parser's spans say something else.

use std::ops::Range;

use granit_parser::ScalarStyle;

/// A block scalar runs from its `|` or `>` to its last character that is not white space. An absent
/// value is the point where one would be written.
pub(super) fn scalar(text: &str, span: Range<usize>, style: &ScalarStyle) -> Range<usize> {
    match style {
        ScalarStyle::Literal { syntax: Some(syntax), .. }
        | ScalarStyle::Folded { syntax: Some(syntax), .. } => {
            let start = span.start.saturating_sub(syntax.header_bytes_before_span as usize);
            let indicators =
                text[start..].bytes().take_while(|byte| b"|>+-123456789".contains(byte));
            match text[span.clone()].trim_end_matches([' ', '\t', '\r', '\n']).len() {
                0 => start..start + indicators.count(),
                length => start..span.start + length,
            }
        }
        ScalarStyle::Plain { implicit: true, .. } => {
            let rest = &text[span.start..];
            let rest = rest.strip_prefix(": ").or(rest.strip_prefix(':')).unwrap_or(rest);
            text.len() - rest.len()..text.len() - rest.len()
        }
        _ => span,
    }
}

/// The `-` that starts the block sequence after a key, past the colon, comments, anchor and tag.
pub(super) fn first_dash(text: &str, key_end: usize) -> Option<usize> {
    let mut rest = &text[key_end..];
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\r', '\n', ':']);
        let skipped = match rest.chars().next()? {
            '-' => return Some(text.len() - rest.len()),
            '#' => rest.find(['\r', '\n']),
            _ => rest.find([' ', '\t', '\r', '\n']),
        };
        rest = &rest[skipped?..];
    }
}
