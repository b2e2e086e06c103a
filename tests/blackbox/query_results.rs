//! How a query's rows and problems reach programs, shells and models.

use serde_json::{Value, json};

use crate::{fixture::*, query::*};

#[test]
fn a_bad_pattern_is_400_with_its_position_even_where_nothing_would_be_queried() {
    let world = world();
    let mut http = world.client();
    for (request, line, column) in [
        (jsonpath(".", ".a"), 1, 1),
        (jsonpath(".", "$['😀'].a-b"), 1, 9),
        (jsonpath(".", "$[?@.a = 1]"), 1, 8),
        (jsonpath(".", "$[?@.a &&\r\n  size(@) > 1]"), 2, 3),
        (jsonpath(".", "$[?length(@.*) > 1]"), 1, 4),
        (jsonpath(".", "$['a"), 1, 3),
        (jsonpath(".", "$[0"), 1, 4),
        (xpath(".", "//é[@a=]"), 1, 8),
    ] {
        let problem = http.expect(400, "find", request);
        assert_eq!(json!([problem["line"], problem["column"]]), json!([line, column]), "{problem}");
    }
}

#[test]
fn one_file_of_100_that_does_not_parse_is_named_and_the_others_answer() {
    let world = world();
    for number in 0..100 {
        world.write(
            format!("{number}.json"),
            if number == 42 { "{\"a\":\n?" } else { "{\"a\": 1}" },
        );
    }
    let found = world.client().expect(200, "find", jsonpath(".", "$.a"));
    assert_eq!((&found["total"], &found["skipped"]["unparsable"]), (&json!(99), &json!(1)));
    let failure = &found["skipped"]["failed"][0];
    assert!(string(&failure["uri"]).ends_with("/42.json"), "{failure}");
    assert!(string(&failure["detail"]).contains("line 2, column 1"), "{failure}");
    let ran = world.cli(&["find", ".", "$.a", "--dialect", "jsonpath"]);
    assert_eq!((ran.code, ran.text().lines().count()), (Some(2), 99));
    assert!(ran.stderr.contains("42.json"), "{}", ran.stderr);
}

#[test]
fn total_entries_only_and_all_pages_agree() {
    let long = json!(vec![json!({"n": ["x".repeat(200)]}); 300]).to_string();
    let world = world_with(&[
        ("a.csv", "n,m\n1,2\n3,4\n"),
        ("b.json", "1"),
        ("c/d.json", &long),
        ("c/e.yaml", "- &x [1, 2]\n- *x\n---\n- 3\n"),
        ("f.toml", "[n]\nm = 1\n"),
    ]);
    let mut http = world.client();
    for (pattern, total) in [("$..*", 6 + 900 + 7 + 2), ("$[-1,0,0]", 3 + 3 + 6)] {
        let request = jsonpath(".", pattern);
        let whole = http.expect(200, "find", request.clone());
        assert_eq!(rows(&whole).len(), total);
        for size in [1, 7, 400].into_iter().filter(|size| total / size < 200) {
            let first = with(request.clone(), "page", format!("1,{size}"));
            let pages = http.pages("find", first, "page");
            assert!(pages.iter().all(|page| page["total"] == total));
            assert!(pages.iter().flat_map(rows).eq(rows(&whole)), "{pattern} by {size}");
        }
        let middle = http.expect(200, "find", with(request.clone(), "page", "5,9"));
        assert_eq!(rows(&middle), &rows(&whole)[4..9]);
        let entries = with(with(request, "entries_only", true), "page", "1,1");
        let (pages, mut uris) = (http.pages("find", entries, "page"), column(&whole, "uri"));
        uris.dedup();
        assert_eq!(pages.iter().flat_map(|page| column(page, "uri")).collect::<Vec<_>>(), uris);
        assert_eq!(pages[0]["total"], uris.len());
    }
}

#[test]
fn a_model_that_edits_the_first_100_of_250_rows_gets_the_101st() {
    let items: Vec<_> = (1..=250).map(|number| format!("bad {number}")).collect();
    let world = world_with(&[
        ("line.json", &json!(items).to_string()),
        ("lines.json", &format!("{:#}", json!(items))),
    ]);
    let mut http = world.model();
    // With the filter the edited rows match no more, and without it they still do.
    for (uri, pattern) in [("line.json", "$[?search(@, 'bad')]"), ("lines.json", "$[*]")] {
        let first = http.expect(200, "find", jsonpath(uri, pattern));
        assert_eq!((rows(&first).len(), &first["total"]), (100, &json!(250)));
        let edit = |row: &Value| {
            let scope = format!("{}@{}", string(&row["region"]), string(&row["rev"]));
            json!({"scope": scope, "content": "[\n\"good\"]"})
        };
        let edits: Vec<_> = rows(&first).iter().map(edit).collect();
        http.expect(200, "edit", json!({"uri": uri, "edits": edits}));
        let rest =
            http.pages("find", with(jsonpath(uri, pattern), "page", first["next"].clone()), "page");
        assert_eq!(rest.iter().flat_map(values).collect::<Vec<_>>(), items[100..]);
    }
}

#[test]
fn rows_out_of_the_texts_order_are_not_hidden_by_an_edit() {
    let world = world_with(&[("a.json", "[1, 2, 3, 4]")]);
    let (mut http, request) = (world.client(), jsonpath("a.json", "$[::-1]"));
    let first = http.expect(200, "find", with(request.clone(), "page", "1,2"));
    http.expect(200, "edit", json!({"uri": "a.json", "old": ", 3, 4", "content": ""}));
    let second = http.expect(200, "find", with(request, "page", first["next"].clone()));
    assert_eq!(values(&second), [2, 1]);
}

#[test]
fn a_models_pages_keep_to_its_budget_whatever_the_rows_hold() {
    let (long, name) = ("😀\n".repeat(5000), "é".repeat(5000));
    let world = world_with(&[
        ("values.json", &json!(vec![&long; 120]).to_string()),
        ("names.json", &json!({name: vec![0; 120]}).to_string()),
        ("lines.xml", &format!("<a>{}</a>", format!("<b>{}</b>", "\n".repeat(400)).repeat(120))),
    ]);
    let mut mcp = world.mcp(&[]);
    for mut request in [
        jsonpath("values.json", "$[*]"),
        with(jsonpath("values.json", "$[*]"), "context", 40),
        jsonpath("names.json", "$.*[*]"),
        xpath("lines.xml", "//b"),
    ] {
        let mut count = 0;
        loop {
            let text = mcp.tool("find", request.clone()).text;
            assert!(text.len() <= 32_000, "{request} gave {} bytes", text.len());
            count += text
                .lines()
                .filter(|line| line.starts_with("\t$") || line.starts_with("\t/"))
                .count();
            let Some((_, next)) = text.rsplit_once("\nnext: ") else { break };
            request["page"] = next.into();
        }
        assert_eq!(count, 120, "{request}");
    }
    let whole = world.client().expect(200, "find", jsonpath("values.json", "$[0]"));
    assert_eq!(values(&whole), [long]);
}

#[test]
fn a_model_sees_each_rows_region_value_and_locator() {
    let world = world_with(&[("a.json", "{\"id\": [1,\n 2]}")]);
    let text = world.mcp(&[]).tool("find", jsonpath(".", "$..id")).text;
    let rev = rev(&mut world.client(), "a.json");
    assert_eq!(text, format!("a.json @{rev}\n1,8,2,4\t[1,2]\n\t$['id']"));
}

#[test]
fn piped_rows_are_one_line_each_and_the_exit_code_says_whether_there_were_any() {
    let world = world_with(&[
        ("a.yaml", "# é\né: [1, x]\nb: 2\n"),
        ("a.xml", "<a>one\ntwo</a>"),
        ("bad.toml", "="),
    ]);
    let check = |arguments: &[&str], code, expected: &str| {
        let dialect = if arguments[0] == "a.xml" { "xpath" } else { "jsonpath" };
        let ran = world.cli(&[&["find", "--dialect", dialect], arguments].concat());
        assert_eq!((ran.code, ran.text()), (Some(code), expected), "{arguments:?}: {}", ran.stderr);
    };
    check(&["a.yaml", "$.*"], 0, "a.yaml:2:4:[1,\"x\"]\na.yaml:3:4:2\n");
    check(&["a.yaml", "$.b", "-C", "1"], 0, "a.yaml-2-é: [1, x]\na.yaml:3:4:2\n");
    check(&["a.yaml", "$..*", "-c"], 0, "4\n");
    check(&["a.yaml", "$..*", "-l"], 0, "a.yaml\n");
    check(&["a.xml", "/a"], 0, "a.xml:1:1:one\\ntwo\n");
    check(&["a.xml", "count(//*)"], 0, "a.xml:1\n");
    check(&["a.yaml", "$.none"], 1, "");
    check(&["a.yaml", "$["], 2, "");
    check(&["bad.toml", "$"], 2, "");
    check(&[".", "$.b"], 2, "a.yaml:3:4:2\n");
}
