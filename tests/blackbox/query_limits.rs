//! Entries and queries that would take the daemon's stack, memory or time, or read other files.

use serde_json::{Value, json};

use crate::{fixture::*, query::*};

/// An entry of each format and style that holds `7` inside `depth` levels, with a query for it.
fn nested(depth: usize) -> Vec<(String, Value)> {
    let within = |open: &str, close: &str| [open.repeat(depth), close.repeat(depth)].join("7");
    let data = |name| jsonpath(name, "$..[?@ == 7]");
    vec![
        (within("[", "]"), data("arrays.json")),
        (within("{\"a\":", "}"), data("objects.json")),
        (within("[", "]"), data("a.jsonl")),
        (within("[", "]"), data("flow.yaml")),
        (within("{a: ", "}"), data("mappings.yaml")),
        (within("- ", ""), data("block.yaml")),
        (within("<a>", "</a>"), xpath("a.xml", "//text()")),
        (within("<span>", "</span>"), xpath("a.html", "//text()")),
    ]
}

#[test]
fn nesting_1000_deep_is_queried() {
    let world = world();
    let mut http = world.client();
    for (text, request) in nested(1000) {
        world.write(string(&request["uri"]), text);
        let found = http.expect(200, "find", request.clone());
        assert_eq!(column(&found, "text"), ["7"], "{request}");
        let locator = string(&found["rows"][0]["locator"]);
        assert_eq!(
            http.expect(200, "find", with(request, "pattern", locator))["rows"],
            found["rows"]
        );
    }
    let equal = http.expect(200, "find", jsonpath("arrays.json", "$[?@ == $[0]]"));
    assert_eq!(string(&equal["rows"][0]["text"]).len(), 1999);
}

#[test]
fn nesting_100_000_deep_is_refused_and_the_daemon_goes_on() {
    let world = world();
    let (pid, mut http) = (world.status()["pid"].take(), world.client());
    for (text, request) in nested(100_000) {
        world.write(string(&request["uri"]), text);
        let problem = http.expect(413, "find", request);
        assert!(string(&problem["detail"]).contains("4096"), "{problem}");
    }
    for name in ["objects.json", "mappings.yaml", "a.html"] {
        http.expect(413, "read", json!({"uri": format!("{name}#outline")}));
    }
    http.expect(413, "read", json!({"uri": "a.html#text"}));
    let found = http.expect(200, "find", jsonpath(".", "$"));
    assert_eq!(found["skipped"]["unparsable"], 6);
    assert_eq!(world.status()["pid"], pid);
}

#[test]
fn toml_has_a_lower_limit_for_each_way_of_nesting() {
    let world = world();
    let (pid, mut http) = (world.status()["pid"].take(), world.client());
    let key = |depth| vec!["a"; depth].join(".");
    let mut check = |status, text: String| {
        world.write("a.toml", text);
        http.expect(status, "find", jsonpath("a.toml", "$..[?@ == 7]"));
    };
    for (depth, status) in [(75, 200), (100_000, 422)] {
        check(status, format!("a = {}7{}", "[".repeat(depth), "]".repeat(depth)));
        check(status, format!("a = {}7{}", "{a = ".repeat(depth), "}".repeat(depth)));
        check(status, format!("{} = 7", key(depth)));
        check(status, format!("[{}]\nb = 7", key(depth)));
    }
    // Dotted keys inside inline tables multiply.
    for (tables, status) in [(14, 200), (75, 413)] {
        let open = format!("{{{} = ", key(75));
        let text = format!("a = {}7{}", open.repeat(tables), "}".repeat(tables));
        check(422, format!("{text}\na = 1"));
        check(status, text);
    }
    assert_eq!(world.status()["pid"], pid);
}

#[test]
fn code_nested_100_000_deep_is_outlined_and_checked() {
    let deep = format!("fn f() {{ {}{} }}\n", "(".repeat(100_000), ")".repeat(100_000));
    let world = world_with(&[("a.rs", &deep), ("a.md", &(">".repeat(100_000) + " a\n# b\n"))]);
    let mut http = world.client();
    assert_eq!(http.expect(200, "read", json!({"uri": "a.rs#outline"}))["content"], "1\tfn f()\n");
    http.expect(200, "read", json!({"uri": "a.md#outline"}));
    http.expect(200, "edit", json!({"uri": "a.rs", "old": "fn f", "content": "fn g"}));
}

#[test]
fn a_query_nested_too_deep_is_400_and_a_long_one_runs() {
    let world = world_with(&[("a.json", "[1]"), ("a.xml", "<a/>")]);
    let mut http = world.client();
    let around =
        |open: &str, inner, close: &str| [open.repeat(100_000), close.repeat(100_000)].join(inner);
    http.expect(400, "find", jsonpath("a.json", &format!("$[?{}]", around("(", "@", ")"))));
    http.expect(400, "find", jsonpath("a.json", &format!("${}", around("[?@", "", "]"))));
    http.expect(400, "find", xpath("a.xml", &around("(", "1", ")")));
    let any = format!("$[?{}@ == 1]", "@ == 0 || ".repeat(1000));
    assert_eq!(http.expect(200, "find", jsonpath("a.json", &any))["total"], 1);
}

#[test]
fn a_regular_expression_that_is_too_large_is_refused_and_not_taken_to_match_nothing() {
    let large = "(a{1,1000}){1,1000}";
    let world = world_with(&[("a.json", &json!([large]).to_string())]);
    let mut http = world.client();
    http.expect(400, "find", jsonpath("a.json", &format!("$[?match('a', '{large}')]")));
    http.expect(413, "find", jsonpath("a.json", "$[?match('a', @)]"));
}

#[test]
fn aliases_and_entities_that_stand_for_terabytes_are_413() {
    let levels = |level: fn(usize) -> String| (1..=12).map(level).collect::<String>();
    let aliases = levels(|n| format!("- &a{n} [{}]\n", format!("*a{},", n - 1).repeat(10)));
    let merges = levels(|n| format!("- &a{n} {{<<: [{}]}}\n", format!("*a{},", n - 1).repeat(10)));
    let entities = levels(|n| format!("<!ENTITY a{n} '{}'>", format!("&a{};", n - 1).repeat(10)));
    let dtd = format!("<!DOCTYPE a [<!ENTITY a0 '{}'>{entities}]>", "x".repeat(10_000));
    let world = world_with(&[
        ("aliases.yaml", &format!("- &a0 x\n{aliases}")),
        ("merges.yaml", &format!("- &a0 {{x: 1}}\n{merges}")),
        ("text.xml", &format!("{dtd}<a>&a12;</a>")),
        ("attribute.xml", &format!("{dtd}<a b='&a12;'/>")),
    ]);
    let mut http = world.client();
    for name in ["aliases.yaml", "merges.yaml"] {
        http.expect(413, "find", jsonpath(name, "$"));
    }
    for name in ["text.xml", "attribute.xml"] {
        http.expect(413, "find", xpath(name, "/a"));
    }
}

#[test]
fn an_external_entity_or_dtd_is_not_read() {
    let world = world();
    let text = world.write("other.txt", "private");
    let dtd = world.write("other.dtd", "<!ENTITY e 'private'>");
    let (text, dtd, mut http) = (text.display(), dtd.display(), world.client());
    for doctype in [
        format!("[<!ENTITY e SYSTEM 'file://{text}'>]"),
        "[<!ENTITY e SYSTEM 'other.txt'>]".into(),
        format!("SYSTEM 'file://{dtd}'"),
        format!("[<!ENTITY % p SYSTEM '{dtd}'> %p;]"),
    ] {
        world.write("a.xml", format!("<!DOCTYPE a {doctype}><a>(&e;)</a>"));
        assert_eq!(column(&http.expect(200, "find", xpath("a.xml", "/a")), "text"), ["(&e;)"]);
    }
}

#[test]
fn a_runaway_query_is_504_and_the_next_request_works() {
    let world = world_with(&[
        ("a.json", &["[".repeat(200), "]".repeat(200)].concat()),
        ("a.xml", &format!("<a>{}</a>", "<b/>".repeat(200))),
    ]);
    configure(&world, "timeout_seconds = 1");
    let (pid, mut http) = (world.status()["pid"].take(), world.client());
    let descents = format!("${}.none", "..*".repeat(12));
    let counts =
        format!("{}1{}", "count(//*[0 < ".repeat(8), "])".repeat(8)).replace("//*", "(. | //*)");
    for request in
        [jsonpath("a.json", &descents), jsonpath(".", &descents), xpath("a.xml", &counts)]
    {
        http.expect(504, "find", request);
        assert_eq!(http.expect(200, "find", jsonpath("a.json", "$[0]"))["total"], 1);
    }
    assert_eq!(world.status()["pid"], pid);
}
