//! What JSONPath sees in JSON, JSON Lines, YAML, TOML and CSV, and where it says that they are broken.

use serde_json::{Value, json};
use urifs_test_support::{Http, World};

use crate::{fixture::*, query::*};

/// Queries texts as one entry.
struct Entry {
    http: Http,
    world: World,
    name: &'static str,
}

impl Entry {
    fn new(name: &'static str) -> Self {
        let world = world();
        Self { http: world.client(), world, name }
    }

    #[track_caller]
    fn find(&mut self, status: u16, text: &str, pattern: &str) -> Value {
        println!("{text:?}");
        self.world.write(self.name, text);
        self.http.expect(status, "find", jsonpath(self.name, pattern))
    }

    #[track_caller]
    fn texts(&mut self, text: &str, pattern: &str, expected: &[&str]) {
        assert_eq!(column(&self.find(200, text, pattern), "text"), expected, "{pattern}");
    }

    #[track_caller]
    fn regions(&mut self, text: &str, pattern: &str, expected: &[&str]) {
        assert_eq!(column(&self.find(200, text, pattern), "region"), expected, "{pattern}");
    }

    #[track_caller]
    fn value(&mut self, text: &str, expected: Value) {
        assert_eq!(values(&self.find(200, text, "$")), [expected]);
    }

    #[track_caller]
    fn broken(&mut self, text: &str, line: u64, column: u64) {
        let problem = self.find(422, text, "$");
        let place = format!("line {line}, column {column}");
        assert!(string(&problem["detail"]).contains(&place), "{problem}");
        assert_eq!((&problem["line"], &problem["column"]), (&json!(line), &json!(column)));
    }
}

#[test]
fn numbers_keep_their_digits_and_compare_exactly_at_any_size() {
    let rising = [
        "-9223372036854775809",
        "-9223372036854775808",
        "0.1",
        "0.10000000000000000001",
        "1.50",
        "9007199254740992",
        "9007199254740993",
        "18446744073709551615",
        "18446744073709551616",
        "123456789012345678901234567890123456789012345",
        "1E+400",
    ];
    let text = format!("[{}]", rising.join(", "));
    for mut entry in ["a.json", "a.yaml"].map(Entry::new) {
        entry.texts(&text, "$", &[&text.replace(' ', "")]);
        for (at, number) in rising.iter().enumerate() {
            entry.texts(&text, &format!("$[?@ == {number}]"), &[number]);
            entry.texts(&text, &format!("$[?{number} > @]"), &rising[..at]);
            entry.texts(&text, &format!("$[?@ >= $[{at}]]"), &rising[at..]);
        }
        entry.texts(&text, "$[?@ == 15e-1]", &["1.50"]);
    }
    let ids = "a = 9223372036854775807\nb = 9_223_372_036_854_775_806\n";
    Entry::new("a.toml").texts(ids, "$[?@ < 9223372036854775807]", &["9223372036854775806"]);
}

#[test]
fn a_name_that_occurs_twice_gives_two_rows_and_the_last_counts_in_a_comparison() {
    let (mut json, text) = (Entry::new("a.json"), r#"[{"a": 1, "\u0061": 2}]"#);
    json.texts(text, "$[0].a", &["1", "2"]);
    json.texts(text, "$[?@.a == 1]", &[]);
    json.regions(text, "$[?@.a == 2]", &["1,2,1,23"]);
}

#[test]
fn broken_json_is_422_with_its_position() {
    let mut json = Entry::new("a.json");
    json.broken("", 1, 1);
    json.broken("\u{FEFF}{\r\n  \"😀\": tru\r\n}", 2, 8);
    json.broken("{\"a\": 1\n \"b\": 2}", 2, 2);
    json.broken("[1,,2]", 1, 4);
    json.broken("[01]", 1, 2);
    json.broken("[\"a\r\n\"]", 1, 4);
    json.broken("[1] /* open", 1, 5);
    json.broken("{}\n{}\n", 2, 1);
}

#[test]
fn json_lines_is_an_array_of_its_lines_each_of_which_must_be_whole() {
    let mut lines = Entry::new("a.ndjson");
    lines.value("", json!([]));
    lines.value("{\"a\": 1}\r\n\r\n[]\n2", json!([{"a": 1}, [], 2]));
    lines.broken("1\n[2,\n3]\n", 2, 4);
    lines.broken("1\n2 3\n", 2, 3);
}

#[test]
fn yaml_scalars_follow_the_core_schema() {
    let mut yaml = Entry::new("a.yml");
    yaml.value("[no, on, Null, TRUE, 1_0, 1:30]", json!(["no", "on", null, true, "1_0", "1:30"]));
    yaml.value("[0x1F, 0o17, 010, +1, .5, .inf]", json!([31, 15, 10, 1, 0.5, ".inf"]));
    yaml.value("['1', !!str 1, ! 1, !!int '1', !Ref 1]", json!(["1", "1", "1", 1, "1"]));
    yaml.value("- !!binary 1234\n- !!str\n- !!null\n", json!(["1234", "", null]));
    yaml.value(
        "a: |+\n  x\n\nb: >\n  y\n  z\nc: |\n",
        json!({"a": "x\n\n", "b": "y z\n", "c": ""}),
    );
    yaml.value("1: a\n~: b\n[x, y]: c\n", json!({"1": "a", "~": "b", "[x, y]": "c"}));
}

#[test]
fn an_alias_is_where_it_stands_and_what_it_holds_is_where_that_is_written() {
    let (mut yaml, text) = (Entry::new("a.yaml"), "a: &x !!map {n: 1}\nb: *x\n");
    yaml.texts(text, "$.*", &[r#"{"n":1}"#; 2]);
    yaml.regions(text, "$.*", &["1,13,1,19", "2,4,2,6"]);
    yaml.regions(text, "$.b.n", &["1,17,1,18"]);
    yaml.value("- &x 1\n- *x\n- &x 2\n- *x\n- {*x : 3}\n", json!([1, 1, 2, 2, {"2": 3}]));
}

#[test]
fn a_merge_adds_the_members_that_a_mapping_lacks_and_the_first_source_wins() {
    let mut yaml = Entry::new("a.yaml");
    let text = "- &x {a: 1, b: 1}\n- &y {<<: *x, b: 2, c: 2}\n- c: 3\n  <<: [*y, *x, {d: 4}]\n";
    let merged = values(&yaml.find(200, text, "$[1,2]"));
    assert_eq!(merged, [json!({"a": 1, "b": 2, "c": 2}), json!({"a": 1, "b": 2, "c": 3, "d": 4})]);
    yaml.regions(text, "$[2]['a','b']", &["1,10,1,11", "2,18,2,19"]);
    yaml.regions(text, "$[2]", &["3,3,4,23"]);
    yaml.value("'<<': 1\n", json!({"<<": 1}));
}

#[test]
fn each_yaml_document_is_queried_in_turn() {
    let (mut yaml, text) = (Entry::new("a.yaml"), "n: 1\nm: 1\n---\nm: 1\n...\n---\nn: 2\nm: 3\n");
    yaml.regions(text, "$.n", &["1,4,1,5", "7,4,7,5"]);
    yaml.texts(text, "$[?@ == $.n]", &["1", "1", "2"]);
    yaml.texts("# nothing\n", "$", &[]);
}

#[test]
fn writing_at_an_absent_yaml_value_gives_it_that_value() {
    let mut yaml = Entry::new("a.yaml");
    for (text, pattern, expected) in [
        ("a:\nb: 2\n", "$.a", "a: 1\nb: 2\n"),
        ("a:\r\n\r\n# c\r\nb: 2", "$.a", "a: 1\r\n\r\n# c\r\nb: 2"),
        ("a: # c\n", "$.a", "a: 1 # c\n"),
        ("- # c\n- 2\n", "$[0]", "- 1 # c\n- 2\n"),
        ("a: !!null # c\n", "$.a", "a: !!null 1 # c\n"),
        ("a :", "$.a", "a : 1"),
        ("a: &x\nb: 2\n", "$.a", "a: &x 1\nb: 2\n"),
        ("{a:, b: 2}", "$.a", "{a: 1, b: 2}"),
        ("-\n- 2\n", "$[0]", "- 1\n- 2\n"),
        ("- 2\n-\n", "$[1]", "- 2\n- 1\n"),
    ] {
        let scope = yaml.find(200, text, pattern)["rows"][0]["region"].take();
        yaml.http.expect(200, "edit", json!({"uri": "a.yaml", "scope": scope, "content": " 1"}));
        assert_eq!(String::from_utf8(yaml.world.read("a.yaml")).unwrap(), expected);
    }
}

#[test]
fn broken_yaml_is_422_with_its_position() {
    let mut yaml = Entry::new("a.yaml");
    yaml.broken("😀: 1\r\né: *none\r\n", 2, 4);
    yaml.broken("a: b: c\n", 1, 5);
    yaml.broken("a: &x [*x]\n", 1, 8);
    yaml.broken("a: 1\n<<: 2\n", 2, 5);
    yaml.broken("a: &x 1\n---\nb: *x\n", 3, 4);
}

#[test]
fn toml_values_that_json_cannot_spell_are_respelled_or_strings() {
    let text = "a = [0xff, 0o17, 0b11, 1_000, +1.5, 1e0_1, -inf, nan, 1979-05-27, 07:32:00]";
    let expected = r#"[255,15,3,1000,1.5,1e01,"-inf","nan","1979-05-27","07:32:00"]"#;
    Entry::new("a.toml").texts(text, "$.a", &[expected]);
}

#[test]
fn a_line_break_in_a_toml_string_is_lf_unless_it_is_escaped() {
    let text = "a = \"\"\"\r\nx\r\ny\\r\\n\"\"\"\r\nb = '''x\r\ny'''";
    Entry::new("a.toml").value(text, json!({"a": "x\ny\r\n", "b": "x\ny"}));
}

#[test]
fn a_toml_tables_region_never_covers_another_tables_text() {
    let mut toml = Entry::new("a.toml");
    let text = "[a.x]\nn = 1\n[b]\nn = 2\n[a]\nn = 3 # c\n\n[[t]]\n[c]\n[[t]]\n";
    toml.regions(text, "$.a", &["5,1,6,6"]);
    toml.texts(text, "$.a..n", &["3", "1"]);
    toml.regions(text, "$.t[*]", &["8,1,8,6", "10,1,10,6"]);
    toml.regions(text, "$.t", &["8,1,8,6"]);
    toml.regions("a.x = 1\nb = 2\na.y = 3\n", "$.a", &["1,1,1,8"]);
    toml.regions("t = {a.x = 1, a.y = 2, b = 3}", "$.t.a", &["1,6,1,22"]);
}

#[test]
fn broken_toml_is_422_with_its_position() {
    let mut toml = Entry::new("a.toml");
    toml.broken("a = 1\r\n'é' = ?\r\n", 2, 7);
    toml.broken("a = 1\na = 2\n", 2, 1);
    toml.broken("a = 0x\n", 1, 5);
}

#[test]
fn csv_has_whichever_separator_makes_a_table() {
    let (mut csv, table) = (Entry::new("a.csv"), json!([{"a": "1,5", "b": "x"}]));
    for text in ["a,b\n\"1,5\",x", "a;b\r\n1,5;x\r\n", "a\tb\r1,5\tx\r", "sep=|\r\na|b\r\n1,5|x"] {
        csv.value(text, table.clone());
    }
    csv.value(
        "a;b\n1,5,6;x\n2,5,6;y\n",
        json!([{"a": "1,5,6", "b": "x"}, {"a": "2,5,6", "b": "y"}]),
    );
    csv.value("a,b\nx;y;z,1\n", json!([{"a": "x;y;z", "b": "1"}]));
    csv.value("a\n007\n\"x,y\"\n", json!([{"a": "007"}, {"a": "x,y"}]));
    let mut tsv = Entry::new("a.tsv");
    tsv.value("a,b\tc\n1,2\t\"3\" x\n", json!([{"a,b": "1,2", "c": "\"3\" x"}]));
}

#[test]
fn a_column_of_one_field_is_not_split_at_a_separator_that_a_few_values_hold() {
    let expected = json!([{"tag": "x"}, {"tag": "y;z"}]);
    Entry::new("a.csv").value("tag\nx\ny;z\n", expected.clone());
    Entry::new("a.tsv").value("tag\nx\ny;z\n", expected);
}

#[test]
fn spaces_before_csv_fields_are_left_out_only_if_the_header_has_them() {
    let (mut csv, text) = (Entry::new("a.csv"), "a, \"b\"\n1, \"x, y\"\n2,  z\n3, ");
    csv.texts(text, "$[*].b", &["\"x, y\"", "\"z\"", "\"\""]);
    csv.regions(text, "$[*].b", &["2,4,2,10", "3,5,3,6", "4,4,4,4"]);
    csv.value("a,b\n1, x", json!([{"a": "1", "b": " x"}]));
    csv.value("a, b, c\n1, \"x, y\", 2\n", json!([{"a": "1", "b": "x, y", "c": "2"}]));
}

#[test]
fn csv_leaves_out_titles_empty_rows_and_padding() {
    let (mut csv, table) = (Entry::new("a.csv"), json!([{"a": "1", "b": "2", "c": "3"}]));
    for text in [
        "Report\na,b,c\n1,2,3\n",
        "Report,,\n,,\na,b,c\n,,\n1,2,3\n,,\n",
        "Made by,me\nOn,Monday\n\na,b,c\n1,2,3\n",
        "Sales, by month\n\na;b;c\n1;2;3\n",
        "\n\na,b,c,,\n \n1,2,3,,\n\n",
    ] {
        csv.value(text, table.clone());
    }
    csv.value("a,b,c\n1\n2,\n", json!([{"a": "1"}, {"a": "2", "b": ""}]));
    csv.value(",a\n0,x\n", json!([{"": "0", "a": "x"}]));
    ["", "a,b\n"].into_iter().for_each(|text| csv.value(text, json!([])));
}

#[test]
fn broken_csv_is_422_with_its_position() {
    let mut csv = Entry::new("a.csv");
    csv.broken("a,b\r\n1,2\r\né,2,3\r\n", 3, 5);
    csv.broken("a,b\n1,\"open\n3,4\n", 2, 3);
    csv.broken("a,b\n1,\"x\"y\n", 2, 6);
}

#[test]
fn a_tie_of_separators_goes_to_the_one_that_explains_the_other() {
    let mut csv = Entry::new("a.csv");
    for (text, record) in [
        ("Name;Betrag, EUR\nAnna;1,50\n", json!({"Name": "Anna", "Betrag, EUR": "1,50"})),
        ("a, m;b, kg\n1,5;2,5\n", json!({"a, m": "1,5", "b, kg": "2,5"})),
        ("a,b\tc\nx,y\tz\n", json!({"a,b": "x,y", "c": "z"})),
        ("a,\"b;c\"\nx,\"y;z\"\n", json!({"a": "x", "b;c": "y;z"})),
        ("a,b; c\nx,y; z\n", json!({"a": "x", "b; c": "y; z"})),
        ("a,b,c;d\nw,x,y;z\n", json!({"a": "w", "b": "x", "c;d": "y;z"})),
    ] {
        csv.value(text, json!([record]));
    }
    csv.texts("a,b\n1,x;y\n2;z\n", "$[*].a", &["\"1\"", "\"2;z\""]);
    assert!(string(&csv.find(422, "a,b;c\nx,y;z\n", "$")["detail"]).contains("sep=;"));
}

#[test]
fn a_title_is_left_out_only_above_a_row_that_looks_like_a_header() {
    let mut csv = Entry::new("a.csv");
    for text in [
        "name,,\nbolt,1,2\nnut,3,4\n",
        "name,qty\nbolt,1\nnut,2\n\nwasher,3,x\nscrew,4,x\npin,5,x\nnail,6,x\n",
        "name,\nbolt,2019\nnut,2020\n",
        "name,\nbolt,2024-01-02\nnut,2024-01-03\n",
        "name,,\nbolt,x,x\nnut,y,z\n",
        "name,,\nbolt,,x\nnut,y,z\n",
        "id\n1,a\n",
    ] {
        csv.broken(text, 1, 1);
    }
    for title in ["Sales report\n", "Sales report,,\n", "Sales report,,\n,,\n", "by,me\n\n"] {
        for header in ["name,a,b", "name,2023,2024", "name,2024-01,2024-02"] {
            csv.texts(&format!("{title}{header}\nbolt,1,2\n"), "$[*].name", &["\"bolt\""]);
        }
    }
}
