//! Respells what XHTML means differently from HTML. To an HTML parser `<script/>` opens a script
//! that takes the rest of the page, and a CDATA section is a comment.

use quick_xml::{Reader, escape::partial_escape, events::Event};

/// The elements that HTML gives no end tag.
const VOID: &str = "area base br col embed hr img input link meta param source track wbr";

/// Whatever follows a fault in the XML stays as it is.
pub fn as_html(xhtml: &str) -> String {
    let xhtml = xhtml.trim_start_matches('\u{FEFF}');
    let mut reader = Reader::from_str(xhtml);
    let config = reader.config_mut();
    (config.check_end_names, config.allow_unmatched_ends) = (false, true);
    config.allow_dangling_amp = true;
    let (mut html, mut copied) = (String::with_capacity(xhtml.len()), 0);
    while let Ok(event) = reader.read_event() {
        let end = reader.buffer_position() as usize;
        let Some(written) = xhtml.get(copied..end) else { break };
        match (event, written.strip_suffix("/>")) {
            (Event::Eof, _) => break,
            (Event::Empty(tag), Some(open)) => match tag.name().into_inner() {
                name if VOID.split(' ').any(|void| void == name) => html += written,
                name => html += &format!("{open}></{name}>"),
            },
            (Event::CData(text), _) => html += &partial_escape(text.xml10_content()),
            _ => html += written,
        }
        copied = end;
    }
    html + &xhtml[copied..]
}
