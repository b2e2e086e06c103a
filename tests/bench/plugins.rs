//! What it costs for a scheme to be a library.

use std::fs;

use serde_json::json;
use urifs_test_support::{World, library};

use crate::timing::{drain, race, spell};

pub fn all(world: &World) {
    println!(
        "| Work | Built in | As a library | Difference | Share of the rate |\n|---|--:|--:|--:|--:|"
    );
    let row = |work: &str, [own, outside]: [std::time::Duration; 2]| {
        let share = own.as_secs_f64() / outside.as_secs_f64();
        println!(
            "| {work} | {} | {} | {} | {share:.2} |",
            spell(own),
            spell(outside),
            spell(outside.saturating_sub(own))
        );
    };
    let urifs = |arguments: &[&str]| drain(&mut world.command(arguments));
    urifs(&["plugin", "install", &library("memo")]);
    urifs(&["plugin", "install", &library("probe")]);
    crate::numbered_lines(world, "small", 4096);
    fs::write(world.work.join("large"), world.cli(&["read", "probe://large/100000000"]).stdout)
        .expect("room for it");
    for scheme in ["note", "memo"] {
        ["small", "large"]
            .into_iter()
            .for_each(|name| urifs(&["copy", name, &format!("{scheme}:///{name}")]));
    }

    let (mut one, mut other) = (world.http(), world.http());
    let read = |http: &mut urifs_test_support::Http, uri| {
        assert_eq!(http.send("POST", "/v1/read", json!({"uri": uri}).to_string().as_bytes()).0, 200)
    };
    row(
        "READ of a 4 KB note by HTTP",
        race(
            3000,
            [&mut || read(&mut one, "note:///small"), &mut || read(&mut other, "memo:///small")],
        ),
    );
    row(
        "READ of a 100 MB note",
        race(
            7,
            [&mut || urifs(&["read", "note:///large"]), &mut || urifs(&["read", "memo:///large"])],
        ),
    );
    row(
        "READ of 100 MB that is the library's own",
        race(
            7,
            [&mut || urifs(&["read", "large"]), &mut || {
                urifs(&["read", "probe://large/100000000"])
            }],
        ),
    );
    let copy = |from: &str| {
        urifs(&["copy", from, "copied"]);
        fs::remove_file(world.work.join("copied")).expect("the copy is there");
    };
    row(
        "COPY of that to a file",
        race(7, [&mut || copy("large"), &mut || copy("probe://large/100000000")]),
    );

    let (bare, full) =
        (World::new(env!("CARGO_BIN_EXE_urifs")), World::new(env!("CARGO_BIN_EXE_urifs")));
    let hello = fs::read(library("hello")).expect("the library is there");
    for number in 10..30 {
        let at =
            hello.windows(14).position(|bytes| bytes == b"name = \"hello\"").expect("its manifest");
        full.write(
            "lib.so",
            [&hello[..at], format!("name = \"hel{number}\"").as_bytes(), &hello[at + 14..]]
                .concat(),
        );
        drain(&mut full.command(&["plugin", "install", "lib.so"]));
    }
    // Not `race`, because stopping the daemon must not be timed.
    let start = |world: &World| {
        drain(&mut world.command(&["stop"]));
        let began = std::time::Instant::now();
        drain(&mut world.command(&["read", "docs://schemes/note.md"]));
        began.elapsed()
    };
    let (mut without, mut with): (Vec<_>, Vec<_>) =
        (0..51).map(|_| (start(&bare), start(&full))).unzip();
    row(
        "The daemon's start and first READ, with 0 and 20 installed",
        [&mut without, &mut with].map(|times| *times.select_nth_unstable(25).1),
    );
}
