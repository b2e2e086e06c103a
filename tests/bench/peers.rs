//! urifs and the usual tool for the same job, side by side.

use std::{fs, thread, time::Duration};

use serde_json::{Value, json};
use urifs_test_support::{Mcp, World, outside};

use crate::{
    numbered_lines,
    timing::{compare, drain, race},
};

pub const HEADER: &str =
    "| Work | urifs | Peer | Peer's time | Times as fast |\n|---|--:|---|--:|--:|";

/// What it shows, and arguments that urifs and ripgrep both take.
pub type Search = (&'static str, &'static [&'static str]);

pub const LINUX: [Search; 8] = [
    ("Rare literal", &["PM_RESUME"]),
    ("Common literal", &["spin_lock_irqsave"]),
    ("Very common literal", &["static"]),
    ("Ignoring case", &["-i", "pm_resume"]),
    ("Whole word", &["-w", "jiffies"]),
    ("Alternatives", &["ERR_SYS|PME_TURN_OFF|LINK_REQ_RST|CFG_BME_EVT"]),
    ("Regex around a literal", &[r"\w+_RESUME\b"]),
    ("Regex with no literal", &["[A-Z]{12}[0-9]{4}"]),
];

pub fn scan(world: &World) {
    world.write(world.home.join("config.toml"), "[index]\nmebibytes = 0");
    println!("{HEADER}");
    let tree = outside("TREE");
    let side_by_side = |work: &str, ours: &[&str], theirs: &[&str]| {
        let (mut urifs, mut ripgrep) = (world.command(&["find"]), world.program(outside("RG")));
        urifs.args(ours).current_dir(&tree);
        ripgrep.args(["--hidden", "-g", "!.git"]).args(theirs).current_dir(&tree);
        compare(work, "ripgrep", race(9, [&mut || drain(&mut urifs), &mut || drain(&mut ripgrep)]));
    };
    for (work, arguments) in LINUX {
        let work = format!("{work}, `{}`", arguments.join(" ").replace('|', "\\|"));
        side_by_side(&work, &[&["."], arguments].concat(), &[&["-n"], arguments, &["."]].concat());
    }
    side_by_side("Glob, `**/*.dts`", &["**/*.dts"], &["--files", "-g", "*.dts", "."]);
    let (last, large) = (
        format!("line {}:", numbered_lines(world, "large", 200_000_000)),
        world.work.join("large"),
    );
    let large = &*large.to_string_lossy();
    side_by_side("The last line of one file of 200 MB", &[large, &last], &["-n", &last, large]);
}

fn middle(lines: usize) -> (usize, usize) {
    (lines / 2, lines / 2 + 99)
}

pub fn read(world: &World) {
    println!("{HEADER}");
    let side_by_side = |work: &str, rounds, ours: &[&str], theirs: &[&str]| {
        let (mut urifs, mut peer) = (world.command(ours), world.program(theirs[0]));
        peer.args(&theirs[1..]).env("LANG", "C.UTF-8");
        compare(
            work,
            &format!("`{}`", theirs[0]),
            race(rounds, [&mut || drain(&mut urifs), &mut || drain(&mut peer)]),
        );
    };
    numbered_lines(world, "small", 4096);
    side_by_side("4 KB", 1000, &["read", "small"], &["cat", "small"]);
    for (size, rounds) in [(200, 9), (2000, 3)] {
        let (first, last) = middle(numbered_lines(world, "large", size * 1_000_000));
        let (scope, script) = (format!("{first},{last}"), format!("{first},{last}p;{last}q"));
        for (when, flags) in [("first", &["--no-daemon"][..]), ("again", &[])] {
            side_by_side(
                &format!("100 lines from the middle of {size} MB, {when}"),
                rounds,
                &[&["read", "large", &scope], flags].concat(),
                &["sed", "-n", &script, "large"],
            );
        }
        side_by_side(&format!("All of {size} MB"), rounds, &["read", "large"], &["cat", "large"]);
    }
}

/// The two file servers: the reference one, and the one in Rust.
pub fn servers(world: &World) -> [Mcp; 2] {
    let (mut node, mut rust) = (world.program("node"), world.program(outside("RUST_SERVER")));
    [node.arg(outside("SERVER")), rust.arg("--allow-write")]
        .map(|server| Mcp::start(server.arg(&world.work), None))
}

pub fn call(server: &mut Mcp, tool: &str, arguments: Value) {
    let result = server.tool(tool, arguments);
    assert!(!result.is_error, "{result:?}");
}

pub fn mcp(world: &World) {
    println!("{HEADER}");
    let (mut ours, [mut node, mut rust]) = (world.mcp(&[]), servers(world));
    numbered_lines(world, "small", 4096);
    let path = world.work.join("small");
    // A call that follows another program's finds the processor's caches cold, so both ways count.
    for (work, calls) in
        [("`read` of 4 KB, 100 in a row", 100), ("`read` of 4 KB, one at a time", 1)]
    {
        let read = |server: &mut Mcp, tool, field: &str| {
            (0..calls).for_each(|_| call(server, tool, json!({field: path})))
        };
        let times = race(
            3000 / calls,
            [
                &mut || read(&mut ours, "read", "uri"),
                &mut || read(&mut node, "read_text_file", "path"),
                &mut || read(&mut rust, "read_text_file", "path"),
            ],
        );
        let [ours, node, rust] = times.map(|time| time / calls as u32);
        compare(work, "server-filesystem", [ours, node]);
        compare(work, "rust-mcp-filesystem", [ours, rust]);
    }
    for (size, rounds) in [(20, 31), (200, 15)] {
        let ((first, last), path) =
            (middle(numbered_lines(world, "large", size * 1_000_000)), world.work.join("large"));
        let times = race(
            rounds,
            [
                &mut || {
                    call(
                        &mut ours,
                        "read",
                        json!({"uri": path, "scope": format!("{first},{last}")}),
                    )
                },
                &mut || {
                    call(
                        &mut rust,
                        "read_file_lines",
                        json!({"path": path, "offset": first - 1, "limit": 100}),
                    )
                },
            ],
        );
        compare(
            &format!("100 lines from the middle of {size} MB, again"),
            "rust-mcp-filesystem",
            times,
        );
    }
}

pub fn copy(world: &World) {
    println!("{HEADER}");
    let source = outside("TREE").join("include");
    let shell = |script: &str| drain(world.program("sh").args(["-c", script]).arg(&source));
    let urifs = |arguments: &[&str]| drain(&mut world.command(arguments));
    let [our_copy, their_copy, our_delete, their_delete] = race(
        5,
        [
            &mut || urifs(&["copy", &source.to_string_lossy(), "ours"]),
            &mut || shell(r#"cp -r "$0" theirs && sync -f theirs"#),
            &mut || urifs(&["delete", "-r", "ours"]),
            &mut || shell("rm -r theirs && sync ."),
        ],
    );
    compare("Copy the tree's `include/`", "`cp -r`, `sync`", [our_copy, their_copy]);
    compare("Delete that copy", "`rm -r`, `sync`", [our_delete, their_delete]);
}

/// A field of the system's status of a process.
pub fn status_mebibytes(pid: &serde_json::Value, field: &str) -> f64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).expect("the daemon is running");
    let kibibytes = status
        .lines()
        .find_map(|line| line.strip_prefix(field)?.trim().strip_suffix(" kB")?.parse::<f64>().ok());
    kibibytes.expect("the field") / 1024.0
}

pub fn memory(world: &World) {
    println!("| The daemon | MiB |\n|---|--:|");
    let pid = world.status()["pid"].clone();
    let report =
        |state: &str, field| println!("| {state} | {:.1} |", status_mebibytes(&pid, field));
    report("Resident, just started", "VmRSS:");
    let (first, last) = middle(numbered_lines(world, "large", 200_000_000));
    drain(&mut world.command(&["read", "large", &format!("{first},{last}")]));
    report("Peak, after 100 lines from the middle of 200 MB", "VmHWM:");
    drain(&mut world.command(&["read", "large"]));
    drain(&mut world.command(&["find", "large", "quick"]));
    report("Peak, after reading all of it and finding a word on each line", "VmHWM:");
    drain(world.command(&["find", ".", "static"]).current_dir(outside("TREE")));
    report("Peak, after a search of the tree", "VmHWM:");
    drain(&mut world.command(&["copy", "large", "note:///a", "--from-scope", "1,100"]));
    thread::sleep(Duration::from_secs(4));
    report("Resident, idle after all that and a note", "VmRSS:");
}
