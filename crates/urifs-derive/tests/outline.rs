//! Sections and symbols. An expected item is its first and last line, then its indented label.

use urifs_derive::{
    Error, Language,
    outline::{Item, markdown, restructured_text, symbols},
};

/// Checks a text with each kind of line ending.
#[track_caller]
fn check(outline: impl Fn(&str) -> Vec<Item>, lines: &[&str], expected: &[&str]) {
    for ending in ["\n", "\r\n", "\r"] {
        let text = lines.join(ending) + ending;
        let line = |at: usize| text[..at].matches(ending).count() + 1;
        let show = |Item { range, depth, label }| {
            format!("{}-{} {}{label}", line(range.start), line(range.end - 1), "  ".repeat(depth))
        };
        assert_eq!(
            outline(&text).into_iter().map(show).collect::<Vec<_>>(),
            expected,
            "{ending:?}"
        );
    }
}

fn of(language: Language) -> impl Fn(&str) -> Vec<Item> {
    move |text| symbols(language, text, &|| false).unwrap()
}

#[test]
fn a_section_runs_to_the_next_heading_that_is_not_below_it() {
    let lines = ["# A `b` #", "### C", "```", "# code", "```", "Two", "lines", "---", "# E"];
    check(markdown, &lines, &["1-8 # A b", "2-5 ### C", "6-8 ## Two lines", "9-9 # E"]);
}

#[test]
fn front_matter_is_only_at_the_front() {
    check(markdown, &["---", "# no", "a: b", "---", "", "---", "# A", "---"], &["7-8 # A"]);
    check(markdown, &["+++", "# no", "+++", "# A"], &["4-4 # A"]);
}

#[test]
fn adornments_rank_by_first_use() {
    let lines = ["=====", " Top", "=====", "One", "===", "", "Two", "~~~", "", "Three", "====="];
    check(
        restructured_text,
        &lines,
        &["1-11 # Top", "4-9 ## One", "7-9 ### Two", "10-11 ## Three"],
    );
}

#[test]
fn transitions_tables_and_literal_blocks_are_not_titles() {
    for lines in [
        &["a", "", "-----", "", "b"][..],
        &["=== ===", "a   b", "=== ==="],
        &["a::", "", "  Title", "  ====="],
        &["a::", "", "> b", ">>>>"],
        &["a", "b", "-----"],
        &["Longer", "--"],
    ] {
        check(restructured_text, lines, &[]);
    }
}

#[test]
fn rust_items_start_at_their_doc_comments() {
    let lines = [
        "//! Module.",
        "const A: u8 = 1; // Trailing.",
        "/// Doc.",
        "#[derive(Debug)]",
        "pub struct B(u8);",
        "// Apart.",
        "",
        "mod c {",
        "    impl<T> D for E<T> {",
        "        fn f(",
        "            &self, // Why.",
        "        ) -> u8 { fn local() {} }",
        "    }",
        "}",
        "macro_rules! g {",
        "    () => {};",
        "}",
    ];
    let expected = [
        "2-2 const A: u8 = 1",
        "3-5 pub struct B(u8)",
        "8-14 mod c",
        "9-13   impl<T> D for E<T>",
        "10-12     fn f(&self) -> u8",
        "15-17 macro_rules! g",
    ];
    check(of(Language::Rust), &lines, &expected);
}

#[test]
fn c_definitions_are_found_inside_conditions() {
    let lines = [
        "#ifdef X",
        "extern \"C\" {",
        "/* Doc. */",
        "int *f(void);",
        "}",
        "#else",
        "#define M(a) \\",
        "    a",
        "#endif",
        "typedef struct {",
        "    int a;",
        "} point;",
        "struct ahead;",
        "enum e { A }",
        ";",
        "static int g(void) { int local; }",
    ];
    let expected = [
        "3-4 int *f(void)",
        "7-8 #define M(a) a",
        "10-12 typedef struct … point",
        "14-15 enum e",
        "16-16 static int g(void)",
    ];
    check(of(Language::C), &lines, &expected);
}

#[test]
fn python_definitions_include_their_decorators() {
    let lines = [
        "MAX = 3",
        "other = 4",
        "@wrap",
        "class A(B):",
        "    # Doc.",
        "    @one",
        "    async def f(self) -> int:",
        "        def local(): pass",
        "if x:",
        "    def g(): pass",
    ];
    let expected =
        ["1-1 MAX = 3", "3-8 class A(B)", "5-8   async def f(self) -> int", "10-10 def g()"];
    check(of(Language::Python), &lines, &expected);
}

#[test]
fn script_functions_are_found_in_variables_fields_and_exports() {
    let lines = [
        "const fs = require('fs');",
        "/** Doc. */",
        "export const f = async (a) => { const local = 1; };",
        "export default class {",
        "  data = 1;",
        "  @bound",
        "  g = () => 1;",
        "  static#h() {}",
        "}",
        "A.prototype.i = function () {};",
        "let j = 1, k = { l() {} };",
    ];
    let expected = [
        "2-3 export const f = async (a) =>",
        "4-9 export default class",
        "6-7   g = () =>",
        "8-8   static#h()",
        "10-10 A.prototype.i = function ()",
        "11-11 let j = 1",
        "11-11 let k",
        "11-11   l()",
    ];
    for language in [Language::JavaScript, Language::TypeScript, Language::Tsx] {
        check(of(language), &lines, &expected);
    }
}

#[test]
fn typescript_types_nest_in_namespaces() {
    let lines = [
        "namespace N {",
        "  export interface I { m(): void; }",
        "  type T = string;",
        "}",
        "declare function f(): void;",
        "export enum E { A }",
    ];
    let expected = [
        "1-4 namespace N",
        "2-2   export interface I",
        "2-2     m(): void",
        "3-3   type T = string",
        "5-5 declare function f(): void",
        "6-6 export enum E",
    ];
    check(of(Language::TypeScript), &lines, &expected);
}

#[test]
fn go_groups_list_each_name() {
    let lines = [
        "package p",
        "type (",
        "    // Doc.",
        "    A struct {",
        "    }",
        "    B interface { M() }",
        ")",
        "var (",
        "    c = 1",
        ")",
        "// Doc.",
        "const D = 2",
        "func (a *A) F() int { return 1 }",
    ];
    let expected = [
        "3-5 type A struct",
        "6-6 type B interface",
        "6-6   M()",
        "9-9 var c = 1",
        "11-12 const D = 2",
        "13-13 func (a *A) F() int",
    ];
    check(of(Language::Go), &lines, &expected);
}

#[test]
fn java_labels_leave_out_annotations() {
    let lines = [
        "/** Doc. */",
        "@Entity",
        "public class A {",
        "  A() {}",
        "  record R(int x) { R {} }",
        "  enum E { X; @Override void f() {} }",
        "  @interface N { int v(); }",
        "}",
    ];
    let expected = [
        "1-8 public class A",
        "4-4   A()",
        "5-5   record R(int x)",
        "5-5     R",
        "6-6   enum E",
        "6-6     void f()",
        "7-7   @interface N",
        "7-7     int v()",
    ];
    check(of(Language::Java), &lines, &expected);
}

#[test]
fn a_clipped_label_still_has_the_name() {
    let items = of(Language::Java)(&format!("class A {{ B<{}C> late() {{}} }}", "É, ".repeat(80)));
    assert!(
        items[1].label.ends_with("… late") && items[1].label.chars().count() <= 120,
        "{items:?}"
    );
}

#[test]
fn a_syntax_error_spares_the_rest() {
    let lines = ["fn a() {}", "fn b() { let = ; }", "fn c() {}"];
    check(of(Language::Rust), &lines, &["1-1 fn a()", "2-2 fn b()", "3-3 fn c()"]);
}

#[test]
fn deep_nesting_does_not_use_the_stack() {
    let text = "mod a {".repeat(10_000) + &"}".repeat(10_000);
    assert_eq!(of(Language::Rust)(&text).last().map(|item| item.depth), Some(9999));
}

#[test]
fn a_stop_gives_no_partial_outline() {
    assert_eq!(symbols(Language::C, "int a;", &|| true), Err(Error::Stopped));
}

#[test]
fn an_error_that_may_hide_symbols_is_told_last() {
    for (language, text) in [
        (Language::Rust, "fn a() {\n    b();\n\nfn c() {}\nfn d() {}\n"),
        (Language::Python, "def a():\n    x = [1,\n\ndef b():\n    pass\n\ndef c():\n    pass\n"),
        (Language::C, "int a(void) {\n  b();\n\nint c(void) {}\nint d(void) {}\n"),
    ] {
        let items = of(language)(text);
        assert!(items.last().unwrap().label.contains("symbols may be missing"), "{items:?}");
    }
    let macros = "API int EXPORT f(void) NOTHROW;\nint g(void) {\n  EACH(a, b) { c(); }\n}\n";
    assert!(of(Language::C)(macros).iter().all(|item| !item.label.contains("missing")));
}
