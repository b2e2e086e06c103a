//! Who gets a derived channel, by which name, and what a model gets for a binary entry.

use std::os::unix::fs::symlink;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;

use crate::{binaries::*, fixture::*, query::*};

#[test]
fn a_model_reads_a_pdf_or_docx_as_its_text_and_a_client_as_its_bytes() {
    let world = world();
    let (mut mcp, mut model) = (world.mcp(&[]), world.model());
    for (name, bytes, lines) in [
        ("a.pdf", pdf(&["Hello"]), "lines 1-2 of 2\n1\t--- page 1 ---\n2\tHello"),
        ("unnamed", pdf(&["Hello"]), "lines 1-2 of 2\n1\t--- page 1 ---\n2\tHello"),
        ("a.docx", docx("Hello"), "lines 1-1 of 1\n1\tHello"),
    ] {
        world.write(name, &bytes);
        let rev = rev(&mut model, &format!("{name}#text"));
        assert_eq!(
            mcp.tool("read", json!({"uri": name})).text,
            format!("{name}#text @{rev} {lines}")
        );
        assert_eq!(
            model.expect(200, "read", json!({"uri": format!("{name}#body")}))["channel"],
            "body"
        );
        assert_eq!(world.cli(&["read", name]).stdout, bytes);
    }
}

#[test]
fn the_next_of_a_document_continues_its_text() {
    let (world, text) = (world(), "word ".repeat(10_000) + "end");
    world.write("a.docx", docx(&text));
    let pages = world.model().pages("read", json!({"uri": "a.docx"}), "scope");
    assert_eq!(pages.len(), 2);
    assert!(pages.iter().map(|page| string(&page["content"])).collect::<String>() == text + "\n");
}

#[test]
fn a_model_gets_an_image_as_image_content_by_its_bytes() {
    let world = world();
    let mut mcp = world.mcp(&[]);
    for (name, bytes, mimetype) in [
        ("a.png", png(8000, 1, 3 << 20), "image/png"),
        ("misnamed.jpg", png(1, 1, 64), "image/png"),
        ("a.gif", b"GIF89a\x01\0\x01\0\0\0\0;".into(), "image/gif"),
    ] {
        world.write(name, &bytes);
        let response =
            mcp.request("tools/call", json!({"name": "read", "arguments": {"uri": name}}));
        let image =
            json!({"type": "image", "mimeType": mimetype, "data": BASE64_STANDARD.encode(bytes)});
        assert!(response["result"]["content"][1] == image, "{name}");
    }
}

#[test]
fn a_model_gets_one_line_for_another_binary_or_an_image_that_is_too_large() {
    let world = world();
    let mut mcp = world.mcp(&[]);
    for (name, bytes, mimetype) in [
        ("heavy.png", png(1, 1, (3 << 20) + 1), "image/png"),
        ("wide.png", png(8001, 1, 64), "image/png"),
        ("false.png", vec![0; 64], "image/png"),
        ("a.wasm", b"\0asm".into(), "application/wasm"),
    ] {
        world.write(name, &bytes);
        let response =
            mcp.request("tools/call", json!({"name": "read", "arguments": {"uri": name}}));
        let content = response["result"]["content"].as_array().unwrap();
        let text = string(&content[0]["text"]);
        assert_eq!((content.len(), text.lines().count()), (1, 1), "{text}");
        assert!(text.contains(&format!("{mimetype}, {} bytes", bytes.len())), "{text}");
    }
    let scoped = mcp.tool("read", json!({"uri": "a.wasm", "scope": "2,4"})).text;
    assert!(scoped.ends_with("\nYXNt"), "{scoped}");
}

#[test]
fn secrets_stay_closed_through_derived_channels_and_queries() {
    let secret = "{\"hunter\": 2}";
    let world =
        world_with(&[(".env", secret), (".aws/a.json", secret), ("../outside.json", secret)]);
    symlink(".aws/a.json", world.work.join("link.json")).unwrap();
    let (mut model, mut client) = (world.model(), world.client());
    for name in [".env", ".aws/a.json", "link.json", "../outside.json"] {
        for channel in ["text", "outline", "hex"] {
            let uri = format!("{name}#{channel}");
            // What a client has put in the cache is no more open.
            client.call("read", json!({"uri": uri}));
            model.expect(403, "read", json!({"uri": uri}));
            model.expect(403, "find", json!({"uri": uri, "pattern": "hunter"}));
            model.expect(403, "copy", json!({"from": uri, "to": "copy"}));
        }
        model.expect(403, "find", jsonpath(name, "$"));
    }
    for request in [
        json!({"uri": "**/*#text", "pattern": "hunter"}),
        json!({"uri": "**/*#outline", "pattern": "hunter"}),
        json!({"uri": "**/*#hex", "pattern": "hunter"}),
        jsonpath(".", "$"),
    ] {
        let found = model.expect(200, "find", request);
        assert_eq!((&found["total"], &found["skipped"]["denied"]), (&json!(0), &json!(2)));
    }
}

#[test]
fn a_file_whose_name_ends_like_a_channel_wins_in_a_bare_path() {
    let world = world_with(&[("a", "source\n"), ("a#text", "literal\n")]);
    let (mut http, url) = (world.client(), format!("file://{}/a", world.work.display()));
    http.expect(200, "edit", json!({"uri": "a#text", "old": "literal", "content": "edited"}));
    for (uri, content) in [
        ("a#text", "edited\n"),
        ("a#text#text", "edited\n"),
        (&format!("{url}%23text"), "edited\n"),
        (&format!("{url}#text"), "source\n"),
    ] {
        assert_eq!(http.expect(200, "read", json!({"uri": uri}))["content"], content, "{uri}");
    }
    let printed = output(&world, &["find", &format!("{url}#text"), "source", "-l"]);
    assert_eq!(output(&world, &["read", printed.trim_end()]), "source\n");
}
