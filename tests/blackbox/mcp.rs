//! `urifs mcp`, as a model's client meets it.

use std::path::Path;

use serde_json::{Value, json};
use urifs_test_support::Mcp;

use crate::fixture::*;

fn roots(folders: &[&Path]) -> Value {
    folders.iter().map(|folder| json!({"uri": format!("file://{}", folder.display())})).collect()
}

fn can_read(mcp: &mut Mcp, path: &Path) -> bool {
    let result = mcp.tool("read", json!({"uri": path}));
    assert_eq!(result.is_error, result.text.starts_with("403"), "{result:?}");
    !result.is_error
}

fn assert_flat(schema: &Value) {
    for keyword in ["$ref", "$defs", "$schema", "oneOf", "anyOf", "allOf", "format"] {
        assert!(schema.get(keyword).is_none(), "{keyword} in {schema}");
    }
    assert!(schema["type"].is_string(), "{schema}");
    let fields = schema["properties"].as_object().into_iter().flat_map(|fields| fields.values());
    fields.chain(schema.get("items")).for_each(assert_flat);
}

#[test]
fn the_tools_are_the_operations_with_flat_schemas() {
    let listed = world().mcp(&[]).request("tools/list", json!({}));
    let tools = listed["result"]["tools"].as_array().unwrap();
    let names: Vec<_> = tools.iter().map(|tool| string(&tool["name"])).collect();
    assert_eq!(names, ["read", "find", "edit", "copy", "move", "delete", "undo"]);
    tools.iter().for_each(|tool| assert_flat(&tool["inputSchema"]));
}

#[test]
fn a_read_is_text_alone_with_numbered_lines_and_its_next() {
    let world =
        world_with(&[("src/a.rs", "fn main() {\r\n    run();\r\n}"), ("long", &numbered(2002))]);
    let (mut mcp, mut http) = (world.mcp(&[]), world.client());
    let call = json!({"name": "read", "arguments": {"uri": "src/a.rs", "scope": "1,2"}});
    let result = mcp.request("tools/call", call)["result"].take();
    let text = format!(
        "src/a.rs @{} lines 1-2 of 3\n1\tfn main() {{\n2\t    run();",
        rev(&mut http, "src/a.rs")
    );
    assert_eq!(result["content"], json!([{"type": "text", "text": text}]));
    assert!(result.get("structuredContent").is_none());
    let long = mcp.tool("read", json!({"uri": "long"})).text;
    assert!(
        long.ends_with(&format!("\n2000\tline 2000\nnext: 2001,2002@{}", rev(&mut http, "long")))
    );
}

#[test]
fn a_model_finds_edits_twice_and_copies_with_no_read_in_between() {
    let world = world_with(&[("a.rs", "// top\nfn old() {}\n")]);
    let mut mcp = world.mcp(&[]);
    let rev_in = |text: &str| {
        text.strip_prefix("a.rs @").unwrap_or_else(|| panic!("{text}"))[..8].to_owned()
    };
    let found = mcp.tool("find", json!({"uri": ".", "pattern": "old"})).text;
    assert_eq!(found, format!("a.rs @{}\n2,4,2,7\tfn old() {{}}", rev_in(&found)));
    let mut edit = |scope: &str, shown: &str, content: &str| {
        let scope = format!("{scope}@{}", rev_in(shown));
        mcp.tool("edit", json!({"uri": "a.rs", "scope": scope, "content": content})).text
    };
    let first = edit("2,4,2,7", &found, "new");
    assert!(first.contains("\n2\tfn new() {}\n") && first.contains("log:///"), "{first}");
    edit("1", &first, "// one\n// two");
    let scope = format!("2@{}", rev_in(&first));
    mcp.tool("copy", json!({"from": "a.rs", "from_scope": scope, "to": "note:///n"}));
    assert!(mcp.tool("read", json!({"uri": "note:///n"})).text.ends_with("of 1\n1\tfn new() {}"));
}

#[test]
fn a_failure_and_an_unchanged_result_start_with_their_status() {
    let world = world_with(&[("a", "one\n")]);
    let mut mcp = world.mcp(&[]);
    for (status, tool, arguments) in [
        ("404", "read", json!({"uri": "missing"})),
        ("400", "read", json!({})),
        ("400", "read", json!({"uri": "a", "path": "a"})),
        ("304", "edit", json!({"uri": "a", "content": "one\n"})),
    ] {
        let result = mcp.tool(tool, arguments);
        assert_eq!((&result.text[..3], result.is_error), (status, status != "304"), "{result:?}");
    }
}

#[test]
fn stringified_and_blank_arguments_are_understood() {
    let world = world_with(&[("a", "one\nTwo\nthree\n")]);
    let mut mcp = world.mcp(&[]);
    let strict =
        mcp.tool("find", json!({"uri": "a", "pattern": "two", "ignore_case": true, "context": 1}));
    let lenient = json!({
        "uri": "a",
        "pattern": "two",
        "ignore_case": "true",
        "context": "1",
        "page": "",
        "exclude": null,
        "all": "",
    });
    assert_eq!((mcp.tool("find", lenient).text, strict.is_error), (strict.text, false));
    assert!(mcp.tool("read", json!({"uri": "a", "scope": 2})).text.ends_with("\n2\tTwo"));
    let edits = json!([{"old": "e", "content": "E", "all": "true", "scope": null}]).to_string();
    mcp.tool("edit", json!({"uri": "a", "edits": edits, "content": "", "old": "", "scope": ""}));
    assert_eq!(world.read("a"), b"onE\nTwo\nthrEE\n");
}

#[test]
fn content_old_and_pattern_are_never_parsed_and_empty_content_is_empty() {
    let world = world();
    let mut mcp = world.mcp(&[]);
    mcp.tool("edit", json!({"uri": "a", "content": "[1, true]"}));
    mcp.tool("edit", json!({"uri": "a", "old": "true", "content": "null"}));
    assert!(
        mcp.tool("find", json!({"uri": "a", "pattern": "null"}))
            .text
            .ends_with("1,5,1,9\t[1, null]")
    );
    mcp.tool("edit", json!({"uri": "a", "old": "1", "content": ""}));
    mcp.tool("edit", json!({"uri": "empty", "content": ""}));
    assert_eq!((world.read("a"), world.read("empty")), (b"[, null]".into(), vec![]));
}

#[test]
fn the_clients_roots_replace_the_working_folder_and_a_change_applies_at_once() {
    let world = world();
    let [own, one, two] = ["a", "../one/a", "../two/a"].map(|path| world.write(path, ""));
    let mut mcp = Mcp::start(&mut world.command(&["mcp"]), Some(roots(&[one.parent().unwrap()])));
    assert_eq!([&own, &one, &two].map(|path| can_read(&mut mcp, path)), [false, true, false]);
    for turn in 0..20 {
        let (granted, withdrawn) = if turn % 2 == 0 { (&two, &one) } else { (&one, &two) };
        mcp.roots = Some(roots(&[granted.parent().unwrap()]));
        mcp.notify("notifications/roots/list_changed");
        assert_eq!([withdrawn, granted].map(|path| can_read(&mut mcp, path)), [false, true]);
    }
}

#[test]
fn the_clients_roots_never_replace_or_widen_those_on_the_command_line() {
    let world = world();
    let [given, offered] = ["given/a", "a"].map(|path| world.write(path, ""));
    let mut command = world.command(&["mcp", "--root", "given"]);
    let mut mcp = Mcp::start(&mut command, Some(roots(&[&world.work])));
    mcp.notify("notifications/roots/list_changed");
    assert_eq!([&given, &offered].map(|path| can_read(&mut mcp, path)), [true, false]);
}

#[test]
fn the_top_and_the_home_folder_are_never_roots_by_default() {
    let world = world();
    let (file, home) = (world.write("../user/a", ""), world.top.join("user"));
    for folder in [Path::new("/"), &home] {
        let mut mcp = Mcp::start(world.command(&["mcp"]).current_dir(folder), None);
        let refused = mcp.tool("read", json!({"uri": file})).text;
        assert!(refused.starts_with("403") && refused.contains("--root"), "{refused}");
    }
    assert!(can_read(&mut world.mcp(&["--root", home.to_str().unwrap()]), &file));
}

#[test]
fn a_malformed_message_does_not_end_the_session() {
    let world = world();
    let (file, mut mcp) = (world.write("a", ""), world.mcp(&[]));
    for line in ["not json", "", "{\"jsonrpc\": \"2.0\"", "[]", "{\"id\": \"x\"}"] {
        mcp.send(line);
        assert!(can_read(&mut mcp, &file), "after {line}");
    }
    assert!(mcp.request("tools/call", json!({"name": "reed"}))["error"].is_object());
    assert!(mcp.request("no/such", json!({}))["error"].is_object());
    assert!(can_read(&mut mcp, &file));
}

#[test]
fn a_scope_gives_the_bytes_of_a_binary_entry_even_all_of_them() {
    let world = world_with(&[("a.bin", "\0ab")]);
    let mut mcp = world.mcp(&[]);
    assert!(mcp.tool("read", json!({"uri": "a.bin"})).text.contains("binary"));
    assert!(mcp.tool("read", json!({"uri": "a.bin", "scope": "1,64"})).text.ends_with("\nAGFi"));
}

#[test]
fn the_next_of_a_folders_read_is_a_scope() {
    let world = world();
    (100..250).for_each(|number| drop(world.write(number.to_string(), "")));
    let mut mcp = world.mcp(&[]);
    let first = mcp.tool("read", json!({"uri": "."})).text;
    let rest =
        mcp.tool("read", json!({"uri": ".", "scope": first.rsplit_once("next: ").unwrap().1})).text;
    assert!(rest.starts_with("200\n") && rest.contains("249") && !rest.contains("next"), "{rest}");
}
