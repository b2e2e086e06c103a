//! When an index is built, where it is kept, and what becomes of one that is damaged or too large.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};
use urifs_test_support::World;

use crate::{fixture::*, twins::*};

/// Each index's path from the working folder, and its state.
fn indexes(world: &World) -> Vec<String> {
    let line = |index: &Value| {
        let path = string(&index["path"]).strip_prefix(world.work.to_str().unwrap()).unwrap();
        format!(".{path} {}", string(&index["state"]))
    };
    world.status()["indexes"].as_array().unwrap().iter().map(line).collect()
}

fn stored(world: &World) -> Vec<(PathBuf, Vec<u8>)> {
    home_files(world).filter(|(path, _)| path.starts_with(world.home.join("state/index"))).collect()
}

#[test]
fn a_large_tree_that_is_searched_again_gets_one_and_a_small_tree_does_not() {
    let world = large_world();
    for target in ["3", "3", "3", "."] {
        output(&world, &["find", target, "needle"]);
        assert!(indexes(&world).is_empty());
    }
    assert!(!world.mcp(&[]).tool("find", json!({"uri": ".", "pattern": "needle"})).is_error);
    eventually("it is ready", || indexes(&world) == [". ready"]);
    assert!(is_narrowed(&world, "."));
    stop(&world);
    assert_eq!(indexes(&world), [". ready"]);
}

#[test]
fn the_command_says_what_it_has_indexed_and_keeps_it_private() {
    let world =
        world_with(&[("a", "a"), ("d/b", "b"), (".env", "secret"), (".ignore", "x"), ("x", "")]);
    let report = world.cli(&["index", ".", "--json"]).json();
    assert_eq!(report["path"], json!(world.work));
    assert_eq!(
        [&report["state"], &report["files"], &report["scanned"]],
        [&json!("ready"), &json!(4), &json!(1)]
    );
    let line = format!("{}: ready, 0.0 MiB", world.work.display());
    assert_eq!(
        output(&world, &["index", "d"]),
        format!("{line}, 4 files, 1 of them not indexed\n")
    );
    assert!(output(&world, &["status"]).contains(&line));
    for (file, _) in stored(&world) {
        assert_eq!((mode(&file), mode(file.parent().unwrap())), (0o600, 0o700));
    }
    output(&world, &["index", "--remove", "."]);
    assert!(indexes(&world).is_empty() && stored(&world).is_empty());
}

#[test]
fn what_cannot_be_indexed_is_refused_with_the_reason() {
    let world = world_with(&[("a", "a"), ("d/b", "b")]);
    for (arguments, reason) in [
        (&["a"][..], "415 a is no folder"),
        (&["absent"], "404"),
        (&["note:///"], "no local folder"),
        (&["/proc/sys"], "its file system does not report every write"),
        (&["--remove", "d"], "404 d has no index"),
        (&["--root", "d", ".."], "403"),
    ] {
        let message = refusal(&world, &[&["index"], arguments].concat());
        assert!(message.contains(reason), "{message}");
    }
    world.model().expect(403, "index", json!({"uri": "."}));
    configure(&world, "[index]\nmebibytes = 0");
    assert!(refusal(&world, &["index", "."]).contains("`mebibytes`"));
    assert!(indexes(&world).is_empty());
}

#[test]
fn one_that_is_built_without_the_daemon_serves_it() {
    let world = large_world();
    output(&world, &["--no-daemon", "index", "."]);
    assert!(is_narrowed(&world, "."));
}

#[test]
fn an_outer_tree_takes_the_place_of_an_inner_one_unless_it_ignores_that() {
    let world = world_with(&[("a/x", "x"), ("b/x", "x"), (".ignore", "b")]);
    ["a", "b", "."].iter().for_each(|folder| drop(output(&world, &["index", folder])));
    assert_eq!(indexes(&world), [". ready", "./b ready"]);
    fs::remove_dir_all(world.work.join("b")).unwrap();
    eventually("it is dropped", || indexes(&world) == [". ready"]);
}

#[test]
fn a_damaged_one_gives_no_wrong_result_and_is_built_again() {
    let mut twins = Twins::new(large_world());
    let damages: [fn(&mut Vec<u8>); 4] = [
        Vec::clear,
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.fill(0xFF),
        |bytes| bytes.iter_mut().take(300).for_each(|byte| *byte = 0),
    ];
    for (damage, is_down) in damages.iter().flat_map(|damage| [(damage, true), (damage, false)]) {
        if is_down {
            stop(&twins.world);
        }
        for (path, mut bytes) in stored(&twins.world) {
            damage(&mut bytes);
            fs::write(path, bytes).unwrap();
        }
        twins.reconnect();
        assert_eq!(twins.find(json!({"uri": ".", "pattern": " 1 11$"}))["total"], 400);
        assert_eq!(twins.needles(), ["3/7"]);
        eventually("it is whole", || {
            indexes(&twins.world) == [". ready"] && is_narrowed(&twins.world, ".")
        });
    }
}

#[test]
fn all_together_stay_under_the_size_cap() {
    let (world, mut random) = (world(), fastrand::Rng::with_seed(1));
    configure(&world, "[index]\nmebibytes = 1");
    for (tree, size) in [("a", 250_000), ("b", 250_000), ("c", 2_000_000)] {
        let noise: String = (0..size).map(|_| random.alphanumeric()).collect();
        world.write(format!("{tree}/noise"), noise);
        world.write(format!("{tree}/text"), "needle");
        let report = world.cli(&["index", tree, "--json"]).json();
        assert_eq!(report["status"], if tree == "c" { 507 } else { 200 });
        assert!(stored(&world).iter().map(|(_, bytes)| bytes.len()).sum::<usize>() <= 1 << 20);
        assert_eq!(output(&world, &["find", tree, "needle", "-l"]), format!("{tree}/text\n"));
    }
    eventually("the oldest is dropped", || !indexes(&world).contains(&"./a ready".into()));
}

#[test]
fn updates_do_not_pile_up() {
    let world = world_with(&[("kept", "needle")]);
    for round in 0..20 {
        world.write(format!("new-{round}"), "hay");
        output(&world, &["index", "."]);
    }
    assert!(stored(&world).len() < 8);
    assert_eq!(output(&world, &["find", ".", "needle", "-l"]), "kept\n");
}

#[test]
fn temporary_files_and_hard_links_cause_no_file_to_be_read_again() {
    let world = large_world();
    let script = r#"cp -al 1 linked; cp -al 9 linked-too; touch busy
        while [ -e busy ]; do echo x > temporary; rm temporary; done &
        "$0" index . --json; rm busy; wait"#;
    assert!(shell(&world, script).json()["scanned"].as_u64().unwrap() < 3);
    let before = stored(&world);
    // Once the sweep has caught this, it has been over the rest.
    assert_eq!(shell(&world, "ln 8/0 ../too; echo last > ../too").code, Some(0));
    eventually("it is caught", || world.cli(&["find", ".", "last"]).code == Some(0));
    assert!(is_narrowed(&world, "."));
    assert!(before.iter().all(|(segment, _)| segment.exists()));
}
