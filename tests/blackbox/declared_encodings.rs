//! The charset that XML or HTML declares, which every operation must go by.

use encoding_rs::{ISO_8859_15, KOI8_R, SHIFT_JIS, UTF_8};
use serde_json::json;

use crate::{fixture::*, query::*};

#[test]
fn read_find_and_edit_agree_on_a_declared_charset() {
    let world = world();
    let mut http = world.client();
    let equivalent = "<meta http-equiv=Content-Type content='text/html; charset=shift_jis'>";
    // Each text is too short for a detector to tell. Editors leave the last two declarations behind.
    for (uri, head, encoding, old, new) in [
        ("a.xml", "<?xml version='1.0' encoding='ISO-8859-15'?>", ISO_8859_15, "€", "œ"),
        ("a.html", "<!DOCTYPE html><meta charset=koi8-r>", KOI8_R, "ж", "я"),
        ("b.html", equivalent, SHIFT_JIS, "表", "ソ"),
        ("b.xml", "<?xml version='1.0' encoding='UTF-16'?>", UTF_8, "é", "ж"),
        ("c.html", "<meta charset=nonsense>", UTF_8, "é", "ж"),
    ] {
        let text = |letter: &str| format!("{head}\r\n<p id='{old}'>{letter}</p>");
        world.write(uri, encoding.encode(&text(old)).0);
        assert_eq!(http.expect(200, "read", json!({"uri": uri}))["content"], text(old));
        for uri in [uri, "*"] {
            let found = http.expect(200, "find", json!({"uri": uri, "pattern": format!(">{old}")}));
            assert_eq!(column(&found, "region"), ["2,10,2,12"], "{head}");
        }
        let derived = http.expect(200, "read", json!({"uri": format!("{uri}#text")}));
        assert!(string(&derived["content"]).contains(old), "{derived}");
        let found = http.expect(200, "find", xpath(uri, &format!("//p[@id='{old}']/text()")));
        assert_eq!(
            (column(&found, "region"), column(&found, "text")),
            (vec!["2,11,2,12"], vec![old])
        );
        if encoding != UTF_8 {
            http.expect(422, "edit", json!({"uri": uri, "scope": "2,11,2,12", "content": "😀"}));
        }
        http.expect(200, "edit", json!({"uri": uri, "scope": "2,11,2,12", "content": new}));
        assert_eq!(world.read(uri), *encoding.encode(&text(new)).0);
    }
}

#[test]
fn a_new_entry_is_written_in_the_charset_that_it_declares() {
    let (world, head) = (world(), "<?xml version='1.0' encoding='ISO-8859-15'?>");
    world.client().expect(
        201,
        "edit",
        json!({"uri": "a.xml", "content": format!("{head}<a>€</a>")}),
    );
    assert_eq!(world.read("a.xml"), [head.as_bytes(), b"<a>\xA4</a>"].concat());
}

#[test]
fn a_bom_outranks_a_declaration() {
    let world = world_with(&[("a.html", "\u{FEFF}<meta charset=koi8-r>é")]);
    assert_eq!(output(&world, &["read", "a.html#text"]), "é\n");
}
