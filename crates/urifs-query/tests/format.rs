//! Guessing a format from the start of a text.

use urifs_query::Format;

#[test]
fn a_sound_text_is_recognized_wherever_it_is_cut() {
    let json = r#"{"@": ["@\u00e9", -1.5e3, true], /* @ */ "b": {}} // @"#;
    let xml = "<?xml version='1.0'?><!DOCTYPE a [<!ENTITY e '@'><!ELEMENT a (@)>]><!--@--><?p @?>\
        <a b='@' x:c='&e;' xmlns:x='@'>@&amp;<![CDATA[@]]><d>@</d></a>";
    for (format, text) in [(Format::Json, json), (Format::Xml, xml)] {
        let text = text.replace('@', &"word ".repeat(60));
        for end in 1..=text.len() {
            assert_eq!(Format::of_head(&text[..end]), Some(format), "{}", &text[..end]);
        }
    }
}

#[test]
fn logs_and_settings_are_ruled_out_by_their_start() {
    for line in ["[2024-01-01] up\n", "[core]\n", "{\"a\": 1}\n", "<13>Jan 1 up\n", "plain\n"] {
        assert_eq!(Format::of_head(&line.repeat(200)), None, "{line}");
    }
}
