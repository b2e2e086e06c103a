//! Installing, upgrading and removing libraries, and the gates that they pass.

use std::{fs, path::PathBuf, thread};

use serde_json::{Value, json};
use urifs_test_support::{World, library};

use crate::fixture::*;

fn install(world: &World, name: &str, manifest: &str) -> String {
    output(world, &["plugin", "install", &c_library(world, name, manifest, "", "SAY(ENTRY);")])
}

fn listed(world: &World, name: &str) -> Value {
    let plugins = world.cli(&["plugin", "list", "--json"]).json();
    plugins["plugins"]
        .as_array()
        .unwrap()
        .iter()
        .find(|plugin| plugin["name"] == name)
        .cloned()
        .unwrap_or_default()
}

fn is_in_use(world: &World, name: &str) -> bool {
    let works = world.call("read", json!({"uri": format!("{name}://x/y")}))["status"] == 200;
    let documented =
        world.call("read", json!({"uri": format!("docs://schemes/{name}.md")}))["status"] == 200;
    let registered = output(world, &["schemes"]).lines().any(|line| line.starts_with(name));
    assert!(
        works == documented && works == registered,
        "{name}: {works} {documented} {registered}"
    );
    works
}

#[test]
fn install_disable_enable_and_remove_take_effect_in_a_running_daemon() {
    let world = world();
    let daemon = world.status()["pid"].clone();
    assert!(!is_in_use(&world, "one"));
    let shown = install(
        &world,
        "one",
        "capabilities.hosts = [{name = 'example.org', reason = 'For the news.'}]",
    );
    assert!(
        shown.contains("connect to example.org: For the news.") && shown.contains("trusting"),
        "{shown}"
    );
    assert!(is_in_use(&world, "one"));
    output(&world, &["plugin", "disable", "one"]);
    assert!(!is_in_use(&world, "one") && listed(&world, "one")["state"] == "disabled");
    assert!(refusal(&world, &["write", "one:a", "--content", "x"]).contains("disabled"));
    output(&world, &["plugin", "enable", "one"]);
    assert!(is_in_use(&world, "one"));
    output(&world, &["plugin", "remove", "one"]);
    assert!(!is_in_use(&world, "one") && output(&world, &["plugin", "list"]).is_empty());
    assert!(refusal(&world, &["plugin", "remove", "one"]).contains("404"));
    assert_eq!(world.status()["pid"], daemon);
}

#[test]
fn a_request_in_flight_finishes_on_the_library_that_it_began_with() {
    let world = world_with_plugin("probe");
    thread::scope(|scope| {
        let in_flight = scope.spawn(|| output(&world, &["read", &probe_at_marks(&world, "gate")]));
        eventually("the call began", || world.work.join("marks/waiting").exists());
        assert!(install(&world, "probe", "").contains("upgraded probe"));
        assert_eq!(output(&world, &["read", "probe://x/new"]), "/new");
        output(&world, &["plugin", "remove", "probe"]);
        refusal(&world, &["read", "probe://x/new"]);
        world.write("marks/go", "");
        assert_eq!(in_flight.join().unwrap(), "through");
    });
}

#[test]
fn another_plugins_coming_does_not_restart_a_library() {
    let world = world_with_plugin("probe");
    let pid = output(&world, &["read", "probe://pid/"]);
    install(&world, "other", "");
    assert_eq!(output(&world, &["read", "probe://pid/"]), pid);
}

#[test]
fn an_upgrade_that_widens_capabilities_needs_yes() {
    let world = world();
    let folders =
        |kind: &str| format!("capabilities.{kind} = [{{name = '/data', reason = 'Its data.'}}]");
    install(&world, "one", &folders("folders"));
    let (before, wider) = (
        listed(&world, "one"),
        c_library(&world, "one", &folders("writable_folders"), "", "SAY(ENTRY);"),
    );
    assert!(
        refusal(&world, &["plugin", "install", &wider])
            .contains("would also change the folder /data; give `--yes`")
    );
    assert_eq!(listed(&world, "one"), before);
    output(&world, &["plugin", "install", &wider, "--yes"]);
    assert_ne!(listed(&world, "one")["checksum"], before["checksum"]);
    install(&world, "one", "");
}

#[test]
fn only_a_request_runs_a_library_and_only_one_that_is_as_it_was_installed() {
    let world = world();
    let ran = world.top.join("ran");
    let start = format!(
        "__attribute__((constructor)) static void start(void) {{ fclose(fopen({ran:?}, \"w\")); }}"
    );
    let built = c_library(&world, "one", "", &start, "SAY(ENTRY);");
    install(&world, "other", "");
    assert!(output(&world, &["plugin", "inspect", &built]).contains("name = 'one'"));

    fs::copy(&built, world.home.join("plugins/libone.so")).unwrap();
    assert!(!is_in_use(&world, "one") && listed(&world, "libone.so")["state"] == "not installed");

    output(&world, &["plugin", "install", &built]);
    output(&world, &["find", "docs://schemes/"]);
    let installed = PathBuf::from(string(&listed(&world, "one")["path"]));
    fs::write(&installed, [fs::read(&installed).unwrap(), vec![0]].concat()).unwrap();
    assert!(!is_in_use(&world, "one") && is_in_use(&world, "other"));
    assert!(string(&listed(&world, "one")["reason"]).contains("changed since it was installed"));
    assert!(!ran.exists());

    fs::copy(&built, &installed).unwrap();
    assert!(is_in_use(&world, "one") && ran.exists());
}

#[test]
fn another_api_or_a_taken_prefix_is_refused_with_both_named() {
    let world = world();
    install(&world, "first", "aliases = ['shared']");
    for (name, manifest, says) in [
        ("one", "api = '2.0'", "API 2.0, and this urifs has 1.0"),
        ("one", "api = '0.9'", "API 0.9, and this urifs has 1.0"),
        ("one", "api = '1.7'\nof_later_days = true", "API 1.7, and this urifs has 1.0"),
        ("one", "colour = 'red'", "unknown field `colour`"),
        ("one", "authority = 'root'", "bare paths"),
        (
            "one",
            "aliases = ['note']",
            "`one` 1.0.0 claims the prefix `note`, which the built-in scheme `note` has",
        ),
        ("shared", "", "`shared` 1.0.0 claims the prefix `shared`, which the plugin `first` has"),
    ] {
        let message =
            refusal(&world, &["plugin", "install", &c_library(&world, name, manifest, "", "")]);
        assert!(message.contains(says), "{message}");
    }
    assert_eq!(output(&world, &["plugin", "list"]).lines().count(), 1);
}

#[test]
fn a_file_that_is_no_library_gets_a_sentence_that_says_what_it_is() {
    let world = world();
    let good = fs::read(c_library(&world, "one", "", "", "")).unwrap();
    let with = |at: usize, byte: u8| [&good[..at], &[byte], &good[at + 1..]].concat();
    for (bytes, says) in [
        (b"just text\n".to_vec(), "is not a dynamic library"),
        (Vec::new(), "is not a dynamic library"),
        (good[..good.len() / 2].to_vec(), "is truncated"),
        (good[..good.len() - 9].to_vec(), "is truncated"),
        (good[..30].to_vec(), "is truncated"),
        // The machine becomes RISC-V, and the class 32 bits.
        (with(18, 243), "another architecture"),
        (with(4, 1), "another architecture"),
        (fs::read("/bin/sh").unwrap(), "is not a"),
    ] {
        world.write("lib.so", bytes);
        for command in ["install", "inspect", "check"] {
            let message = refusal(&world, &["plugin", command, "lib.so"]);
            assert!(message.contains(says), "{says}: {message}");
        }
    }
}

#[test]
fn a_library_that_does_not_load_is_shown_as_broken_and_harms_no_other() {
    let world = world();
    output(
        &world,
        &["plugin", "install", &c_library(&world, "one", "", "void missing(void);", "missing();")],
    );
    output(&world, &["plugin", "install", &library("hello")]);
    assert!(refusal(&world, &["read", "one://x/y"]).contains("502"));
    assert!(string(&listed(&world, "one")["reason"]).contains("undefined symbol: missing"));
    assert!(!is_in_use(&world, "one") && is_in_use(&world, "hello"));

    world.write(world.home.join("plugins/installed.json"), "{");
    for command in [&["plugin", "list"][..], &["schemes"], &["read", "hello://x/y"]] {
        assert!(refusal(&world, command).contains("damaged"));
    }
    output(&world, &["find", "docs://"]);
}

#[test]
fn what_a_scheme_stored_outlasts_an_upgrade_that_drops_a_channel() {
    let world = world();
    let install = |channels: &str| {
        let manifest =
            format!("writable_by = ['client']\nchannels = {{ body = 'text/plain'{channels} }}");
        output(&world, &["plugin", "install", &c_library(&world, "kept", &manifest, "", "")]);
    };
    install(", extra = 'text/plain'");
    output(&world, &["write", "kept://a/x", "--content", "body"]);
    output(&world, &["write", "kept://a/x#extra", "--content", "extra", "--overwrite"]);
    install("");
    assert_eq!(output(&world, &["find", "kept://a/", "bod"]), "kept://a/x:1:1:body\n");
    install(", extra = 'text/plain'");
    assert_eq!(output(&world, &["read", "kept://a/x#extra"]), "extra");
}
