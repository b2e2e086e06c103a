//! Where YAML's nodes are written, in the cases where the parser's spans say something else.

use std::ops::Range;

use granit_parser::ScalarStyle;

/// A block scalar runs from its `|` or `>` to its last character that is not white space. An absent
/// value is the point after its colon, dash, anchor or tag, and before any space or comment.
/// `previous` is where the node before it ends.
pub(super) fn scalar(
    text: &str,
    previous: usize,
    span: Range<usize>,
    style: &ScalarStyle,
) -> Range<usize> {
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
            let end = span.start + usize::from(text[span.start..].starts_with(':'));
            let start = previous.min(end);
            let at = start + end_of_marks(&text[start..end]);
            at..at
        }
        _ => span,
    }
}

/// The length of what lies between two nodes, without the space and comments at its end.
fn end_of_marks(between: &str) -> usize {
    let (mut at, mut end, mut in_comment) = (0, 0, false);
    for word in between.split([' ', '\t', '\r', '\n']) {
        in_comment |= word.starts_with('#');
        at += word.len();
        if !in_comment && !word.is_empty() {
            end = at;
        }
        in_comment &= !between[at..].starts_with(['\r', '\n']);
        at += 1;
    }
    end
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
