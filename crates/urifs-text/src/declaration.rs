//! The charset that XML or HTML declares at its own start.

/// As far as browsers look.
const SCANNED: usize = 1024;

fn after<'b>(bytes: &'b [u8], word: &str) -> Option<&'b [u8]> {
    let at = bytes
        .windows(word.len())
        .position(|window| window.eq_ignore_ascii_case(word.as_bytes()))?;
    Some(&bytes[at + word.len()..])
}

/// What follows `name=` in a tag, with or without quotes.
fn value<'b>(tag: &'b [u8], name: &str) -> Option<&'b str> {
    let rest = after(tag, name)?.trim_ascii_start().strip_prefix(b"=")?.trim_ascii_start();
    let mut parts = rest.split(|byte| b"\"';/? \t\r\n".contains(byte));
    str::from_utf8(parts.find(|part| !part.is_empty())?).ok()
}

/// The `encoding` of an XML declaration, or else the charset of the first `<meta>` that has one.
pub(crate) fn charset(bytes: &[u8]) -> Option<&str> {
    let mut rest = bytes[..bytes.len().min(SCANNED)].trim_ascii_start().strip_prefix(b"<")?;
    let mut is_first = true;
    loop {
        if rest.starts_with(b"!--") {
            rest = after(rest, "-->")?;
        } else {
            let tag = &rest[..memchr::memchr(b'>', rest)?];
            let name = tag.split(u8::is_ascii_whitespace).next()?;
            let found = match name {
                b"?xml" if is_first => return value(tag, "encoding"),
                _ if name.eq_ignore_ascii_case(b"meta") => value(tag, "charset"),
                _ => None,
            };
            if found.is_some() {
                return found;
            }
        }
        (rest, is_first) = (after(rest, "<")?, false);
    }
}

#[cfg(test)]
mod tests {
    use super::charset;

    #[test]
    fn xml_and_html_declare_a_charset_in_each_of_their_ways() {
        for head in [
            "<?xml version='1.0' encoding = 'koi8-r'?><a/>",
            "\n<!DOCTYPE html><html><META CHARSET=koi8-r>",
            "<meta name=a><meta http-equiv=content-type content=\"text/html; charset=koi8-r\"/>",
            "<!-- <meta charset=big5> --><meta charset=\"koi8-r\">",
        ] {
            assert_eq!(charset(head.as_bytes()), Some("koi8-r"), "{head}");
        }
    }

    #[test]
    fn text_that_only_mentions_a_charset_declares_none() {
        for head in
            ["Write <meta charset=big5>.", "<p>charset=big5</p>", "<a><?xml encoding='big5'?>"]
        {
            assert_eq!(charset(head.as_bytes()), None, "{head}");
        }
    }
}
