//! FIND with an index, beside ripgrep and Code Search, on two trees.

use std::{fs, path::Path, process::Command, thread, time::Duration};

use serde_json::json;
use urifs_test_support::{World, outside};

use crate::{
    chart,
    peers::{LINUX, Search, status_mebibytes},
    timing::{drain, race, spell},
};

const MORE_OF_LINUX: [Search; 3] = [
    ("Rare literal", &["tcp_v4_rcv"]),
    ("Rare literal of common words", &["free_reserved_area"]),
    ("Phrase", &["should never happen"]),
];

/// These played no part in the index's design.
const GCC: [Search; 8] = [
    ("Rare literal", &["cgraph_build_static_cdtor"]),
    ("Rare literal in camel case", &["ReadDirNames"]),
    ("Common literal", &["gcc_assert"]),
    ("Ignoring case", &["-i", "stack_protect_guard"]),
    ("Whole word", &["-w", "Ravenscar"]),
    ("Alternatives", &["__tls_get_addr|pthread_atfork|dl_iterate_phdr"]),
    ("Regex around a literal", &[r"TARGET_\w+_UNWIND_INFO"]),
    ("Regex with no literal", &["[0-9a-f]{40}"]),
];

fn ratio(ours: Duration, theirs: Duration) -> f64 {
    theirs.as_secs_f64() / ours.as_secs_f64()
}

fn code_search(world: &World, program: &str) -> Command {
    let mut command = world.program(outside(program));
    command.env("CSEARCHINDEX", world.top.join("csearch")).stderr(std::process::Stdio::null());
    command
}

/// Builds both indexes, and gives the rows of a table about them.
fn build(world: &World, tree: &Path) -> String {
    let urifs = |arguments: &[&str]| drain(world.command(arguments).current_dir(tree));
    let [ours, theirs, _] = race(
        3,
        [
            &mut || urifs(&["index", "."]),
            &mut || drain(code_search(world, "CINDEX").arg("-reset").arg(tree)),
            &mut || urifs(&["index", "--remove", "."]),
        ],
    );
    urifs(&["stop"]);
    urifs(&["index", "."]);
    thread::sleep(Duration::from_secs(2));
    let (status, mebibytes) = (world.status(), |bytes: f64| bytes / f64::from(1 << 20));
    let [resident, peak] =
        ["VmRSS:", "VmHWM:"].map(|field| status_mebibytes(&status["pid"], field));
    let [restart, _] =
        race(5, [&mut || urifs(&["find", ".", "Fibonacci"]), &mut || urifs(&["stop"])]);
    format!(
        "| Building | {} | {} |\n| On disk | {:.0} MiB | {:.0} MiB |\n\
         | The daemon's peak, and resident afterwards | {peak:.0} MiB, {resident:.0} MiB | |\n\
         | Starting the daemon, revalidating, and a first FIND | {} | |",
        spell(ours),
        spell(theirs),
        mebibytes(status["indexes"][0]["bytes"].as_f64().expect("an index")),
        mebibytes(fs::metadata(world.top.join("csearch")).expect("an index").len() as f64),
        spell(restart),
    )
}

/// Prints both tables, and gives each row's work and its ratio to ripgrep.
fn on(world: &World, tree: &Path, searches: &[Search], ending: &str) -> Vec<(String, f64)> {
    let tree = &tree.canonicalize().expect("the tree is there");
    let built = build(world, tree);
    println!(
        "| Work | urifs | ripgrep | Times as fast | csearch | Times as fast \
         |\n|---|--:|--:|--:|--:|--:|"
    );
    let commands = |ours: &[&str], theirs: &[&str]| {
        let (mut urifs, mut ripgrep) = (world.command(&["find"]), world.program(outside("RG")));
        urifs.args(ours).current_dir(tree);
        ripgrep.args(["--hidden", "-g", "!.git"]).args(theirs).arg(".").current_dir(tree);
        (urifs, ripgrep)
    };
    let mut ratios = Vec::new();
    let mut row = |work: String, ours, ripgrep, csearch: Option<Duration>| {
        let csearch = csearch
            .map_or("|".into(), |time| format!("{} | {:.1}", spell(time), ratio(ours, time)));
        let (cell, times) = (work.replace('|', "\\|"), ratio(ours, ripgrep));
        println!("| {cell} | {} | {} | {times:.1} | {csearch} |", spell(ours), spell(ripgrep));
        ratios.push((work, times));
    };
    for (work, arguments) in searches {
        let (mut urifs, mut ripgrep) =
            commands(&[&["."], *arguments].concat(), &[&["-n"], *arguments].concat());
        let mut csearch = code_search(world, "CSEARCH");
        match arguments {
            ["-w", word] => csearch.args(["-n", &format!(r"\b{word}\b")]),
            _ => csearch.arg("-n").args(*arguments),
        };
        let [ours, ripgrep, csearch] = race(
            7,
            [&mut || drain(&mut urifs), &mut || drain(&mut ripgrep), &mut || drain(&mut csearch)],
        );
        row(format!("{work}, `{}`", arguments.join(" ")), ours, ripgrep, Some(csearch));
    }
    let (glob, name) = (format!("**/*.{ending}"), format!("*.{ending}"));
    let (mut urifs, mut ripgrep) = commands(&[&glob], &["--files", "-g", &name]);
    let [ours, ripgrep] = race(21, [&mut || drain(&mut urifs), &mut || drain(&mut ripgrep)]);
    row(format!("Glob, `{glob}`"), ours, ripgrep, None);
    println!("\n| The index | urifs | `cindex` |\n|---|--:|--:|\n{built}");
    ratios
}

pub fn linux(world: &World) {
    let searches = [&LINUX[..1], &MORE_OF_LINUX, &LINUX[1..]].concat();
    let ratios = on(world, &outside("TREE"), &searches, "dts");
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("find.svg");
    fs::write(&path, chart::bars("FIND in Linux 6.1: times as fast as ripgrep", &ratios))
        .expect("room for it");
    println!("\nThe chart is {}.", path.display());
}

pub fn gcc(world: &World) {
    on(world, &outside("SECOND_TREE"), &GCC, "adb");
}

/// What a FIND costs right after a change, and through each door, in a copy of the Linux tree.
pub fn changing(world: &World) {
    println!("| A rare literal | Time |\n|---|--:|");
    let shell = |script: &str| drain(world.program("sh").args(["-c", script]).arg(outside("TREE")));
    shell(r#"cp -r "$0/." . && sync -f ."#);
    drain(&mut world.command(&["index", "."]));
    let request = || json!({"uri": world.work, "pattern": "tcp_v4_rcv"});
    let (mut http, mut mcp) = (world.client(), world.mcp(&[]));
    http.caller
        .iter_mut()
        .for_each(|caller| caller["variables"] = json!({"HOME": world.top.join("user")}));
    let mut find = || drain(&mut world.command(&["find", ".", "tcp_v4_rcv"]));
    let doors = race(
        200,
        [&mut find, &mut || drop(http.expect(200, "find", request())), &mut || {
            assert!(!mcp.tool("find", request()).is_error)
        }],
    );
    for (door, time) in ["the CLI", "HTTP", "MCP"].iter().zip(doors) {
        println!("| Through {door} | {} |", spell(time));
    }
    for (change, script) in [
        ("a write in place", "echo >> kernel/fork.c"),
        ("a save by renaming", "sed -i 1p kernel/fork.c"),
        ("a change of the top `.gitignore`", "echo x >> .gitignore"),
        (
            "renaming a folder of 31,000 files",
            "if [ -d drivers ]; then mv drivers moved; else mv moved drivers; fi",
        ),
        ("rewriting 2,000 files", "find fs -name '*.[ch]' | head -2000 | xargs sed -i 1p"),
    ] {
        let [_, time] = race(5, [&mut || shell(script), &mut find]);
        println!("| By the CLI, right after {change} | {} |", spell(time));
    }
}
