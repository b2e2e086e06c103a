//! FIND against ripgrep, occurrence for occurrence, on a large real tree, with and without an index.

use std::{collections::BTreeSet, fs, path::Path};

use serde_json::Value;
use urifs_test_support::{World, outside, run};

/// A path, and the line and columns of a match's start and end.
type Occurrence = (String, [u64; 4]);

/// Flags that both programs take, and a pattern.
const PATTERNS: [(&[&str], &str); 22] = [
    (&[], "PM_RESUME"),
    (&[], "spin_lock_irqsave"),
    (&["-i"], "copyright \\(c\\) 199[0-9]"),
    (&["-w"], "jiffies"),
    (&["-F"], "[0] = {"),
    (&["-F", "-i"], "todo:"),
    (&[], "[A-Z]{12}[0-9]{4}"),
    (&[], "ERR_SYS|PME_TURN_OFF|LINK_REQ_RST|CFG_BME_EVT"),
    (&[], r"\w+_RESUME\b"),
    (&[], r"^#include <linux/(slab|mm)\.h>$"),
    (&[], r"[ \t]+$"),
    (&[], r"\p{Greek}+"),
    (&[], r"\p{Han}{12,}"),
    (&["-i"], "µ|Ö"),
    (&[], r"\b\d{1,3}(\.\d{1,3}){3}\b"),
    (&[], r"[\w.]+@kernel\.org"),
    (&[], r"goto\s+out_free\w*;"),
    (&[], r"^.{300,}$"),
    (&[], r"0x[dD][eE][aA][dD][0-9a-fA-F]*"),
    (&[], r"kfree\([^)]*->name\)"),
    (&[], r"\x0C"),
    (&[], r"mutex_unlock\(&\w+\);\n\s*return 0;"),
];

fn by_ripgrep(world: &World, tree: &Path, flags: &[&str], pattern: &str) -> BTreeSet<Occurrence> {
    let mut command = world.program(outside("RG"));
    command.current_dir(tree).args(["--hidden", "-g", "!.git", "--json"]).args(flags);
    let ran =
        run(command.args(pattern.contains(r"\n").then_some("-U")).args(["-e", pattern, "."]), b"");
    let mut found = BTreeSet::new();
    for message in ran.text().lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        // A line that is not UTF-8 comes as `bytes`.
        let (data, Some(lines)) = (&message["data"], message["data"]["lines"]["text"].as_str())
        else {
            continue;
        };
        let position = |offset: &Value| {
            let before = &lines[..offset.as_u64().unwrap() as usize];
            let line = data["line_number"].as_u64().unwrap() + before.matches('\n').count() as u64;
            (line, before.rsplit('\n').next().unwrap().chars().count() as u64 + 1)
        };
        for hit in data["submatches"].as_array().unwrap() {
            let (start, end) = (position(&hit["start"]), position(&hit["end"]));
            found.insert((
                data["path"]["text"].as_str().unwrap()[2..].into(),
                [start.0, start.1, end.0, end.1],
            ));
        }
    }
    found
}

fn by_urifs(world: &World, tree: &Path, flags: &[&str], pattern: &str) -> BTreeSet<Occurrence> {
    let result =
        run(world.command(&["find", "--json", "-e", pattern]).args(flags).current_dir(tree), b"")
            .json();
    let occurrence = |row: &Value| {
        let path = url::Url::parse(row["uri"].as_str().unwrap()).unwrap().to_file_path().unwrap();
        let region: Vec<u64> = row["region"]
            .as_str()
            .unwrap()
            .split(',')
            .map(|number| number.parse().unwrap())
            .collect();
        (path.strip_prefix(tree).unwrap().to_str().unwrap().into(), region.try_into().unwrap())
    };
    let found: BTreeSet<_> = result["rows"].as_array().unwrap().iter().map(occurrence).collect();
    assert_eq!(result["total"], found.len());
    found
}

#[test]
fn find_reports_the_occurrences_that_ripgrep_does() {
    let (world, tree) =
        (World::new(env!("CARGO_BIN_EXE_urifs")), outside("TREE").canonicalize().unwrap());
    assert_eq!(run(world.command(&["index"]).arg(&tree), b"").code, Some(0));
    let mut compared = 0;
    for (flags, pattern) in PATTERNS {
        let (theirs, ours) =
            (by_ripgrep(&world, &tree, flags, pattern), by_urifs(&world, &tree, flags, pattern));
        let scanned = by_urifs(&world, &tree, &[flags, &["--no-daemon"]].concat(), pattern);
        assert!(ours == scanned, "{pattern} gives other rows with the index than without");
        // ripgrep decodes no legacy encoding, stops at a late NUL, and takes a CR for part of its line.
        let reads_alike = |(path, _): &&Occurrence| {
            fs::read_to_string(tree.join(path)).is_ok_and(|text| !text.contains(['\0', '\r']))
        };
        let differing: Vec<_> = theirs.symmetric_difference(&ours).collect();
        let unexplained: Vec<_> = differing.iter().copied().filter(reads_alike).take(10).collect();
        println!(
            "{:>7} rows, {} of them in text that only urifs decodes: {flags:?} {pattern}",
            ours.len(),
            differing.len()
        );
        assert!(unexplained.is_empty(), "{pattern}: {unexplained:?}");
        compared += theirs.len();
    }
    assert!(compared > 0);
}

#[test]
fn a_glob_lists_the_files_that_ripgrep_would_search() {
    let (world, tree) = (World::new(env!("CARGO_BIN_EXE_urifs")), outside("TREE"));
    let theirs = run(
        world
            .program(outside("RG"))
            .args(["--hidden", "-g", "!.git", "--files", "--sort", "path"])
            .current_dir(&tree),
        b"",
    );
    let ours = run(world.command(&["find", "**"]).current_dir(&tree), b"");
    let files: Vec<_> = ours.text().lines().filter(|path| !tree.join(path).is_symlink()).collect();
    assert!(!files.is_empty() && files == theirs.text().lines().collect::<Vec<_>>());
}
