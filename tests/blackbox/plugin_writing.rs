//! An outsider's way from nothing to a scheme, and the examples that show it.

use std::{fs, path::Path};

use serde_json::json;
use urifs_test_support::{World, library, run};

use crate::fixture::*;

fn in_checkout(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)).unwrap()
}

/// One `prepare` gives scopes, dialects, COPY and a page.
fn has_everything(world: &World, name: &str) {
    let uri = format!("{name}://example/hello");
    assert_eq!(output(world, &["read", &uri]), "Greetings!\nauthority: example\npath: /hello\n");
    assert_eq!(output(world, &["read", &uri, "-1,-1"]), "path: /hello\n");
    assert_eq!(
        output(world, &["find", &uri, "auth*", "--dialect", "glob"]),
        format!("{uri}:2:1:authority: example\n")
    );
    output(world, &["copy", &uri, "note:///a", "--from-scope", "1"]);
    assert_eq!(output(world, &["read", "note:///a"]), "Greetings!\n");
    assert!(
        output(world, &["read", &format!("docs://schemes/{name}.md")])
            .starts_with(&format!("# {name}\n"))
    );
    assert!(refusal(world, &["delete", &uri]).contains("405"));
}

#[test]
fn a_new_c_scheme_builds_passes_its_test_and_serves() {
    let world = world();
    output(&world, &["plugin", "new", "my-news", "--lang", "c"]);
    let made = shell(
        &world,
        r#"make -C my-news CFLAGS='-Wall -Wextra -Wpedantic -Werror' libmy-news.so test URIFS="$0""#,
    );
    if made.code == Some(127) {
        return skip("there is no `make`");
    }
    assert_eq!(made.code, Some(0), "{made:?}");
    output(&world, &["plugin", "install", "my-news"]);
    has_everything(&world, "my-news");
}

#[test]
fn a_new_rust_scheme_builds_with_no_edit_passes_its_test_and_serves() {
    let world = world();
    output(&world, &["plugin", "new", "my-news"]);
    // The checkout's lock file and cache make this quick, and let it run offline.
    world.write("my-news/Cargo.lock", in_checkout("Cargo.lock"));
    let with_cargo = |program: &Path, arguments: &[&str]| {
        let mut command = world.program(program);
        command
            .envs(std::env::vars_os().filter(|(name, _)| name != "URIFS_HOME"))
            .current_dir(world.work.join("my-news"));
        command
            .env("CARGO_TARGET_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/scaffold"))
            .env("CARGO_NET_OFFLINE", "true");
        let ran = run(command.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0").args(arguments), b"");
        assert_eq!(ran.code, Some(0), "{}{}", ran.text(), ran.stderr);
        ran
    };
    with_cargo(world.binary(), &["plugin", "install", "."]);
    assert!(with_cargo(env!("CARGO").as_ref(), &["test", "--release"]).text().contains("1 passed"));
    has_everything(&world, "my-news");
    assert!(world.read("my-news/src/lib.rs").split(|byte| *byte == b'\n').count() <= 40);
}

#[test]
fn new_writes_into_no_folder_that_has_files_and_takes_only_a_schemes_name() {
    let world = world_with(&[("taken/mine", "x"), ("plain", "x")]);
    let before = tree(&world.work);
    for name in ["taken", "plain", "note", "../up", "Upper", "under_score", ""] {
        refusal(&world, &["plugin", "new", name]);
    }
    assert_eq!(tree(&world.work), before);
}

#[test]
fn check_passes_the_examples_and_fails_what_crashes_or_lies() {
    let world = world();
    for name in ["hello", "draft", "memo"] {
        assert!(output(&world, &["plugin", "check", &library(name)]).ends_with(" 0 failed\n"));
    }
    let crashing = c_library(&world, "crash", "", "", "_exit(1);");
    let lacking = c_library(&world, "lack", "examples = ['lack://a/b']", "", "");
    let lying =
        c_library(&world, "lie", "writable_by = ['client']", "", "SAY(\"{\\\"ok\\\":null}\");");
    for library in [crashing, lacking, lying] {
        let ran = world.cli(&["plugin", "check", &library]);
        assert!(ran.code == Some(2) && ran.text().starts_with("FAILED "), "{ran:?}");
    }
    assert!(output(&world, &["plugin", "list"]).is_empty());
}

#[test]
fn a_draft_keeps_its_previous_text_and_is_listed_with_its_first_line() {
    let world = world_with_plugin("draft");
    configure(&world, "schemes.draft.summary_length = 4");
    let mut http = world.client();
    http.expect(201, "edit", json!({"uri": "draft:///a", "content": "Dear Ann\n"}));
    http.expect(200, "edit", json!({"uri": "draft:///a", "old": "Ann", "content": "Bob"}));
    let listing = http.expect(200, "find", json!({"uri": "draft:///"}));
    assert_eq!(
        (&listing["rows"][0]["summary"], &listing["rows"][0]["channels"]),
        (&json!("Dear"), &json!(["body", "previous"]))
    );
    http.expect(409, "move", json!({"from": "draft:///a", "to": "a"}));
    http.expect(
        200,
        "copy",
        json!({"from": "draft:///a#previous", "to": "draft:///a", "overwrite": true}),
    );
    assert_eq!(
        ["draft:///a", "draft:///a#previous"].map(|uri| output(&world, &["read", uri])),
        ["Dear Ann\n", "Dear Bob\n"]
    );
}

#[test]
fn the_guides_code_is_that_of_the_examples() {
    let files = [
        "hello/manifest.toml",
        "hello/src/lib.rs",
        "hello-c/scheme.c",
        "draft/manifest.toml",
        "draft/src/lib.rs",
    ];
    let (examples, guide) = (
        files.map(|file| in_checkout(&format!("schemes/{file}"))),
        in_checkout("docs/writing-a-scheme.md"),
    );
    let blocks = guide.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    let code: Vec<_> =
        blocks.filter(|(language, _)| *language != "sh").map(|(_, code)| code).collect();
    assert!(code.len() >= 4);
    for code in code {
        assert!(examples.iter().any(|example| example.contains(code)), "no example has:\n{code}");
    }
}
