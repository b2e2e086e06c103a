//! Syntax errors. In each text, `‸` marks the fault.

use urifs_derive::{Error, Language};

#[track_caller]
fn check(language: Language, marked: &str, clause: &str) {
    let found = language.first_error(&marked.replace('‸', ""), &|| false).unwrap();
    assert_eq!(found, marked.find('‸').map(|at| (at, clause.to_owned())));
}

#[test]
fn extensions_match_in_any_case() {
    assert_eq!(Language::of_extension("MTS"), Some(Language::TypeScript));
    assert_eq!(Language::of_extension("txt"), None);
}

#[test]
fn sound_text_has_no_error() {
    check(Language::Python, "def f():\r    pass\rx = 1\r", "");
    check(Language::Tsx, "const a = <b>{c as D}</b>;", "");
    check(Language::Go, "", "");
}

#[test]
fn a_missing_token_is_named() {
    check(Language::C, "int f(void) { return 1‸ }", "`;` is missing");
    check(Language::JavaScript, "if (b‸ {\n  c();\n}\n", "`)` is missing");
}

#[test]
fn a_text_that_ends_too_soon_is_blamed_on_what_is_open() {
    check(Language::Rust, "fn f() ‸{ g();", "`{` is never closed");
    check(Language::Java, "class A { void f() { g‸(1,\n", "`(` is never closed");
    check(Language::Rust, "const A: u8 =‸\n", "the end of the text is unexpected");
}

#[test]
fn the_error_is_where_the_parser_stuck_and_not_where_recovery_began() {
    check(Language::Rust, "fn f() {\n    g(\"é\")‸);\n}\n", "`)` is unexpected");
    check(
        Language::Python,
        "class A:\n    def f(self):\n        x = [1,\n    ‸def g(self): pass\n",
        "`def` is unexpected",
    );
}

#[test]
fn a_stop_is_not_a_syntax_error() {
    assert_eq!(Language::C.first_error("int a;", &|| true), Err(Error::Stopped));
}

#[test]
fn python_indentation_is_checked() {
    let (missing, stray) =
        ("an indented block is missing", "the indentation matches no open block");
    for (marked, clause) in [
        ("def f():‸\nx = 1\n", missing),
        ("class A:\n    def f(self):‸\n        # c\n    def g(self): pass\n", missing),
        ("if a:‸\n", missing),
        ("  ‸x = 1\n", stray),
        ("def f():\n    a\n      ‸b\n", stray),
        ("def f():\n    if a:\n        b\n      ‸c\n", stray),
        ("if a: b\n    ‸c\n", stray),
        ("if a:\n    b\n  ‸else:\n    c\n", stray),
        ("@a\n  ‸def f(): pass\n", stray),
        ("if a:\n\tb\n        ‸c\n", stray),
        ("if a: b; c\nelse:\n  # c\n\td; \\\n  e\n\x0Cf = [\n 1]\n", ""),
        ("match a:\n  case 1:\n     b\n  case _: c\n", ""),
    ] {
        for ending in ["\n", "\r\n", "\r"] {
            check(Language::Python, &marked.replace('\n', ending), clause);
        }
    }
}

#[test]
fn an_error_is_never_inside_a_line_ending() {
    let text = "/// é\r\n#[a]\r\nimpl<T> A for B { fn c(&self) { u7 = 1; } // x‸\r\n";
    check(Language::Rust, text, "`}` is missing");
}
