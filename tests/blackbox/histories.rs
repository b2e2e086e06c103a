//! Seeded random histories of files and notes, which are undone, redone and proposed.

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    fs,
    os::unix::{
        ffi::OsStrExt,
        fs::{MetadataExt, symlink},
    },
    path::Path,
};

use fastrand::Rng;
use serde_json::{Value, json};
use urifs_test_support::{Http, World};

use crate::{
    fixture::*,
    sample::{Sample, word},
};

/// So few that operations meet what earlier ones left.
const NAMES: [&[u8]; 4] = [b"a", b"b", b"c d", b"\xFFe"];
const NOTES: &str = "note://shared/";

/// What is at each URI. Those of files are relative, so that two worlds compare.
type State = BTreeMap<String, Found>;

#[derive(PartialEq, Debug)]
enum Found {
    Entry { mode: u32, content: String },
    Folder { mode: u32 },
    Link(String),
}

fn escaped(name: &[u8]) -> String {
    name.iter().map(|byte| format!("%{byte:02X}")).collect::<String>().replace("%2F", "/")
}

fn plant(folder: &Path, rng: &mut Rng, depth: u8) {
    for name in NAMES {
        let path = folder.join(OsStr::from_bytes(name));
        match rng.u8(..8) {
            0..3 if depth < 2 => {
                fs::create_dir(&path).unwrap();
                if rng.u8(..4) > 0 {
                    plant(&path, rng, depth + 1);
                }
                set_mode(&path, [0o755, 0o700, 0o2775, 0o1777][rng.usize(..4)]);
            }
            3 => symlink(["a", "b", "nowhere"][rng.usize(..3)], path).unwrap(),
            4 => {}
            _ => {
                let is_text = rng.u8(..6) > 0;
                fs::write(
                    &path,
                    if is_text { Sample::small(rng).bytes() } else { vec![0, 255, 1] },
                )
                .unwrap();
                set_mode(&path, [0o644, 0o644, 0o600, 0o751, 0o444][rng.usize(..5)]);
            }
        }
    }
}

fn state(world: &World, http: &mut Http) -> State {
    let mut state = State::new();
    for (path, bytes) in tree(&world.work) {
        let mode = path.symlink_metadata().unwrap().mode() & 0o7777;
        let found = match (bytes, path.read_link()) {
            (Some(bytes), _) => Found::Entry { mode, content: bytes.escape_ascii().to_string() },
            (_, Ok(target)) => Found::Link(target.display().to_string()),
            _ => Found::Folder { mode },
        };
        state
            .insert(escaped(path.strip_prefix(&world.work).unwrap().as_os_str().as_bytes()), found);
    }
    let mut folders = vec![NOTES.to_owned()];
    while let Some(folder) = folders.pop() {
        let listing = http.call("find", json!({"uri": folder}));
        for row in listing["rows"].as_array().into_iter().flatten() {
            let uri = string(&row["uri"]).trim_end_matches('/');
            let found = if row["kind"] == "folder" {
                folders.push(uri.into());
                Found::Folder { mode: 0 }
            } else {
                let hex = http.expect(200, "read", json!({"uri": format!("{uri}#hex")}));
                Found::Entry { mode: 0, content: hex["content"].to_string() }
            };
            state.insert(uri.into(), found);
        }
    }
    state
}

#[track_caller]
fn assert_same(found: &State, expected: &State, when: &str) {
    for uri in found.keys().chain(expected.keys()) {
        assert_eq!(found.get(uri), expected.get(uri), "{uri} {when}");
    }
}

/// Makes up requests, most of which can succeed in a state. `WORK/` stands for the working folder.
struct Author<'a> {
    rng: &'a mut Rng,
    state: &'a State,
}

impl Author<'_> {
    fn new_uri(&mut self) -> String {
        let names: Vec<_> =
            (0..self.rng.usize(1..4)).map(|_| escaped(NAMES[self.rng.usize(..4)])).collect();
        [NOTES, "WORK/", "WORK/"][self.rng.usize(..3)].to_owned() + &names.join("/")
    }

    fn known(&mut self, suits: fn(&Found) -> bool) -> String {
        let uris: Vec<_> = self.state.iter().filter(|(_, found)| suits(found)).collect();
        match self.rng.choice(uris) {
            Some((uri, _)) if uri.starts_with(NOTES) => uri.clone(),
            Some((path, _)) => format!("WORK/{path}"),
            None => self.new_uri(),
        }
    }

    fn entry(&mut self) -> String {
        self.known(|found| !matches!(found, Found::Folder { .. }))
    }

    fn scope(&mut self) -> &'static str {
        ["0", "-1", "1", "2", "2,3", "-1,-1", "1,-1", "1,1,1,2", "1,2,2,1"][self.rng.usize(..9)]
    }

    fn text(&mut self) -> String {
        word(self.rng, 0..5) + ["", "", "\n", "\r\nb", "\na\n"][self.rng.usize(..5)]
    }

    fn edit(&mut self) -> Value {
        match self.rng.u8(..6) {
            0 => json!({"uri": self.new_uri(), "content": self.text()}),
            1 => json!({"uri": self.entry(), "old": "a", "all": true, "content": self.text()}),
            _ => json!({"uri": self.entry(), "scope": self.scope(), "content": self.text()}),
        }
    }

    fn request(&mut self) -> (&'static str, Value) {
        let transfer = ["copy", "move", "move"][self.rng.usize(..3)];
        match self.rng.u8(..12) {
            0 | 1 => ("edit", self.edit()),
            2 | 3 => ("edit", json!({"edits": [self.edit(), self.edit(), self.edit()]})),
            4 => ("edit", json!({"uri": self.entry(), "content": self.text(), "overwrite": true})),
            5 => ("delete", json!({"uri": self.known(|_| true), "recursive": true})),
            6 | 7 => {
                let to = if self.rng.u8(..4) == 0 { self.new_uri() } else { self.entry() };
                let mut request = json!({"from": self.entry(), "to": to, "overwrite": true});
                for field in [&["from_scope"][..], &["to_scope"], &["from_scope", "to_scope"]]
                    [self.rng.usize(..3)]
                {
                    request[field] = self.scope().into();
                }
                (transfer, request)
            }
            _ => {
                let to = if self.rng.bool() { self.new_uri() } else { self.known(|_| true) };
                let overwrite = self.rng.u8(..4) > 0;
                (transfer, json!({"from": self.known(|_| true), "to": to, "overwrite": overwrite}))
            }
        }
    }
}

fn send(world: &World, http: &mut Http, (op, request): &(&str, Value)) -> Value {
    let placed = request.to_string().replace("WORK", &format!("file://{}", world.work.display()));
    let result = http.call(op, serde_json::from_str(&placed).unwrap());
    println!("{op} {request}: {} {}", result["status"], result["op"]);
    assert!(result["status"].as_u64() < Some(500), "{result}");
    result
}

/// `SEEDS=A..B` in the environment runs others.
fn seeds(count: u64) -> impl Iterator<Item = u64> {
    let given = std::env::var("SEEDS").ok().and_then(|seeds| {
        let (first, end) = seeds.split_once("..")?;
        Some(first.parse().ok()?..end.parse().ok()?)
    });
    given.unwrap_or(0..count).inspect(|seed| println!("seed {seed}"))
}

fn planted(seed: u64) -> World {
    let world = world();
    plant(&world.work, &mut Rng::with_seed(seed), 0);
    world
}

#[test]
fn undoing_a_history_gives_back_each_earlier_tree_and_redoing_it_each_later_one() {
    for seed in seeds(12) {
        let (world, rng) = (planted(seed), &mut Rng::with_seed(!seed));
        let mut http = world.client();
        let sometimes_restart = |http: &mut Http, rng: &mut Rng| {
            if rng.u8(..25) == 0 {
                stop(&world);
                *http = world.client();
            }
        };
        let mut states = vec![state(&world, &mut http)];
        for _ in 0..30 {
            let before = states.last().unwrap();
            let receipt = send(&world, &mut http, &Author { rng, state: before }.request());
            match (receipt["op"].is_string(), state(&world, &mut http)) {
                (true, after) => states.push(after),
                (false, after) => assert_same(&after, before, "after no change"),
            }
            sometimes_restart(&mut http, rng);
        }
        let mut undos = Vec::new();
        for (index, expected) in states.iter().enumerate().rev().skip(1) {
            println!("undoing change {}", index + 1);
            undos.push(op_of(&mut http, "undo", json!({})));
            assert_same(&state(&world, &mut http), expected, "after an undo");
            sometimes_restart(&mut http, rng);
        }
        http.expect(404, "undo", json!({}));
        for (index, (undo, expected)) in undos.iter().rev().zip(&states[1..]).enumerate() {
            println!("redoing change {}", index + 1);
            http.expect(200, "undo", json!({"op": undo}));
            assert_same(&state(&world, &mut http), expected, "after a redo");
        }
    }
}

#[test]
fn an_accepted_proposal_leaves_the_tree_that_the_change_itself_does() {
    for seed in seeds(8) {
        let (direct, proposed, rng) = (planted(seed), planted(seed), &mut Rng::with_seed(!seed));
        let mut writer = confined(&direct, "client", ".", "rw");
        let (mut proposer, mut owner) =
            (confined(&proposed, "client", ".", "propose"), proposed.client());
        let mut before = state(&direct, &mut writer);
        for _ in 0..30 {
            let request = Author { rng, state: &before }.request();
            let (made, asked) =
                (send(&direct, &mut writer, &request), send(&proposed, &mut proposer, &request));
            assert_eq!(made["op"].is_string(), asked["op"].is_string(), "{made} {asked}");
            if asked["status"] == 202 {
                assert_same(&state(&proposed, &mut owner), &before, "after a proposal");
                op_of(&mut owner, "accept", json!({"op": asked["op"]}));
            }
            before = state(&direct, &mut writer);
            assert_same(&state(&proposed, &mut owner), &before, "after its acceptance");
        }
    }
}

#[test]
fn an_undo_or_acceptance_out_of_order_changes_nothing_or_can_itself_be_undone() {
    for seed in seeds(8) {
        let (world, rng) = (planted(seed), &mut Rng::with_seed(!seed));
        let (mut http, mut proposer) = (world.client(), confined(&world, "client", ".", "propose"));
        let mut earlier = Vec::new();
        for _ in 0..50 {
            let before = state(&world, &mut http);
            if earlier.is_empty() || rng.bool() {
                let (verdict, caller) =
                    if rng.u8(..3) == 0 { ("accept", &mut proposer) } else { ("undo", &mut http) };
                let receipt = send(&world, caller, &Author { rng, state: &before }.request());
                earlier.extend(receipt["op"].as_str().map(|op| (verdict, json!({"op": op}))));
                continue;
            }
            let receipt = send(&world, &mut http, &earlier.swap_remove(rng.usize(..earlier.len())));
            if let Some(op) = receipt["op"].as_str() {
                earlier.push(("undo", json!({"op": op_of(&mut http, "undo", json!({"op": op}))})));
            }
            assert_same(&state(&world, &mut http), &before, "after it was taken back");
        }
    }
}
