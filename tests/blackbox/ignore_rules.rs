//! A search leaves out what git and `.ignore` files exclude.

use serde_json::json;
use urifs_test_support::{World, run};

use crate::fixture::*;

/// A repository with these rule files, and with `needle` in each of `files`.
fn repository(rules: &[(&str, &str)], files: &[&str]) -> World {
    let world = world_with(rules);
    for file in files.iter().chain(&[".git/description"]) {
        world.write(file, "needle\n");
    }
    world
}

fn matching(world: &World, arguments: &[&str]) -> Vec<String> {
    let ran = world.cli(&[&["find", "-l", "-e", "needle"], arguments].concat());
    ran.text().lines().map(String::from).collect()
}

#[test]
fn a_search_covers_the_files_that_git_would_add() {
    let rules = [
        (
            ".gitignore",
            "# note\n*.log\n!keep.log\n/top\nbuild/\ndoc/**/*.tmp\n\\#hash\nout/*\n!out/kept\n",
        ),
        ("sub/.gitignore", "!b.log\r\nlocal\r\n"),
        ("build/.gitignore", "!a\n"),
        (".git/info/exclude", "private\nkeep.log\n"),
        ("../user/.config/git/ignore", "*.swp\n"),
    ];
    let files = [
        ".hidden",
        "a.log",
        "keep.log",
        "top",
        "sub/top",
        "sub/a.log",
        "sub/b.log",
        "sub/local",
        "local",
        "build/a",
        "sub/build",
        "doc/a.tmp",
        "doc/x/y/a.tmp",
        "a.tmp",
        "#hash",
        "out/a",
        "out/kept",
        "private",
        "sub/a.swp",
    ];
    let world = repository(&rules, &files);
    let expected =
        [".hidden", "a.tmp", "keep.log", "local", "out/kept", "sub/b.log", "sub/build", "sub/top"];
    assert_eq!(matching(&world, &["."]), expected);
    assert_eq!(matching(&world, &["sub"]), expected[5..]);
    assert_eq!(matching(&world, &["**/*.log"]), ["keep.log", "sub/b.log"]);
    assert_eq!(matching(&world, &[".", "--all"]).len(), files.len() + 1);

    if world.program("git").args(["init", "-q"]).output().is_err() {
        return skip("there is no git to confirm the expected files");
    }
    let added = run(world.program("git").args(["ls-files", "-o", "--exclude-standard"]), b"");
    let added: Vec<_> = added.text().lines().filter(|file| !file.ends_with(".gitignore")).collect();
    assert_eq!(added, expected);
}

#[test]
fn an_ignore_file_outranks_gitignore() {
    let world = repository(&[(".gitignore", "a\nb\n"), (".ignore", "!a\nc\n")], &["a", "b", "c"]);
    assert_eq!(matching(&world, &["."]), ["a"]);
}

#[test]
fn outside_a_repository_only_ignore_files_count() {
    let world =
        world_with(&[(".gitignore", "a\n"), (".ignore", "b\n"), ("a", "needle"), ("b", "needle")]);
    assert_eq!(matching(&world, &["."]), ["a"]);
}

#[test]
fn an_inner_repository_does_not_take_the_outer_ones_rules() {
    let world = repository(
        &[(".gitignore", "*.log\n"), ("inner/.git/HEAD", "")],
        &["a.log", "inner/a.log"],
    );
    assert_eq!(matching(&world, &["."]), ["inner/a.log"]);
}

#[test]
fn a_target_that_is_named_is_searched_though_it_is_ignored() {
    let world = repository(&[(".gitignore", "out/\n*.log\n")], &["out/a", "b.log"]);
    assert_eq!(matching(&world, &["b.log", "out"]), ["b.log", "out/a"]);
    assert_eq!(matching(&world, &["out/*"]), ["out/a"]);
    let found = world.client().expect(200, "find", json!({"uri": ".", "pattern": "needle"}));
    assert_eq!((&found["total"], &found["skipped"]["ignored"]), (&json!(0), &json!(3)));
}

#[test]
fn the_global_rules_are_the_callers_and_not_the_daemons() {
    let rules = [
        ("../user/.gitconfig", "[core]\n\texcludesFile = ~/rules\n"),
        ("../user/rules", "a\n"),
        ("../other/.config/git/ignore", "b\n"),
    ];
    let world = repository(&rules, &["a", "b"]);
    assert_eq!(matching(&world, &["."]), ["b"]);
    let mut other = world.command(&["find", ".", "needle", "-l"]);
    assert_eq!(run(other.env("HOME", world.top.join("other")), b"").text(), "a\n");
}

#[test]
fn a_folder_is_copied_with_its_ignored_files() {
    let world = repository(&[(".gitignore", "*.log\n")], &["sub/a.log"]);
    output(&world, &["copy", "sub", "other"]);
    assert_eq!(world.read("other/a.log"), b"needle\n");
}
