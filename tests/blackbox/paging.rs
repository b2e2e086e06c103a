//! A READ of a large entry's page costs the page, and shows what a first READ would.

use std::{fs::File, os::unix::fs::FileExt};

use serde_json::json;
use urifs_test_support::{World, run};

use crate::{fixture::*, twins::bytes_read};

fn until_paged(world: &World, scope: &str) {
    let read = || drop(output(world, &["read", "text", scope, "--json"]));
    eventually("only the page is read", || bytes_read(world, read) < 400_000);
}

#[track_caller]
fn assert_reads_as_at_first(world: &World, scope: &str) {
    let [mut again, mut first] = [&["--json"][..], &["--json", "--no-daemon"]]
        .map(|flags| run(world.command(&["read", "text", scope]).args(flags), b"").json());
    (again["instance"], first["instance"]) = Default::default();
    assert_eq!(again, first, "{scope}");
}

#[test]
fn pages_are_those_of_a_first_read_in_any_encoding_and_after_any_change() {
    let text = numbered(100_000);
    let wide = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let contents: [Vec<u8>; 5] = [
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        [text.as_bytes(), b"l'\xE9cole fran\xE7aise"].concat(),
        wide,
        text.repeat(32).into(),
    ];
    let world = world();
    for content in contents {
        let path = world.write("text", content);
        until_paged(&world, "50000,50099");
        for scope in ["1", "12000,40000", "-3,-1", "70000,3,70001,2", "9999999"] {
            assert_reads_as_at_first(&world, scope);
        }
        let file = File::options().write(true).open(path).unwrap();
        let modified = file.metadata().unwrap().modified().unwrap();
        file.write_all_at(b"\n\0\r\0", 20_000).and_then(|()| file.set_modified(modified)).unwrap();
        assert_reads_as_at_first(&world, "50000,50099");
    }
}

#[test]
fn a_model_pages_through_all_of_it_and_its_anchors_still_map() {
    let (text, world) = (numbered(150_000), world());
    world.write("text", &text);
    until_paged(&world, "1,1");
    let (mut model, mut pages) = (world.model(), Vec::new());
    let read = bytes_read(&world, || pages = model.pages("read", json!({"uri": "text"}), "scope"));
    assert_eq!(pages.iter().map(|page| string(&page["content"])).collect::<String>(), text);
    assert!(read < pages.len() as u64 * 600_000, "{read}");

    world.write("text", format!("new\n{text}"));
    let scope = format!("9@{}", string(&pages[3]["rev"]));
    model.expect(200, "edit", json!({"uri": "text", "scope": scope, "content": "nine"}));
    assert_eq!(
        world.read("text"),
        format!("new\n{}", text.replace("line 9\n", "nine\n")).as_bytes()
    );
}

#[test]
fn a_document_whose_source_was_paged_still_gives_a_model_its_text() {
    let world = world();
    world.write("text", format!("%PDF-1.4\n{}", numbered(100_000)));
    let mut model = world.model();
    for _ in 0..20 {
        model.expect(200, "read", json!({"uri": "text#body", "scope": "1,2"}));
        model.expect(422, "read", json!({"uri": "text"}));
    }
}
