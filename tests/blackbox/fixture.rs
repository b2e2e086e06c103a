//! A world for each test, and the ways to look at it and at results.

use std::{
    collections::BTreeMap,
    fs,
    io::Write,
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use urifs_test_support::{Http, Ran, World, run};

pub fn world() -> World {
    World::new(env!("CARGO_BIN_EXE_urifs"))
}

pub fn world_with(files: &[(&str, &str)]) -> World {
    let world = world();
    for (path, content) in files {
        world.write(path, content);
    }
    world
}

pub fn configure(world: &World, toml: &str) {
    world.write(world.home.join("config.toml"), toml);
}

/// Runs a shell command in which `$0` is the binary.
pub fn shell(world: &World, script: &str) -> Ran {
    run(world.program("sh").args(["-c", script]).arg(world.binary()), b"")
}

/// The output of a command that must succeed.
#[track_caller]
pub fn output(world: &World, arguments: &[&str]) -> String {
    let ran = world.cli(arguments);
    assert_eq!(ran.code, Some(0), "{arguments:?}: {}", ran.stderr);
    ran.text().into()
}

#[track_caller]
pub fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string"))
}

#[track_caller]
pub fn rows(found: &Value) -> &[Value] {
    found["rows"].as_array().unwrap_or_else(|| panic!("{found} has no rows"))
}

/// One field of each row.
pub fn column<'a>(found: &'a Value, field: &str) -> Vec<&'a str> {
    rows(found).iter().map(|row| string(&row[field])).collect()
}

/// Each row's path from the working folder.
pub fn paths<'a>(world: &World, found: &'a Value) -> Vec<&'a str> {
    let prefix = format!("file://{}/", world.work.display());
    column(found, "uri").into_iter().map(|uri| uri.strip_prefix(&prefix).unwrap_or(uri)).collect()
}

/// The revision that a READ shows.
#[track_caller]
pub fn rev(http: &mut Http, uri: &str) -> String {
    string(&http.expect(200, "read", json!({"uri": uri, "scope": "1,1"}))["rev"]).into()
}

/// `line 1` to `line COUNT`.
pub fn numbered(count: usize) -> String {
    (1..=count).map(|number| format!("line {number}\n")).collect()
}

/// All that is below a folder, with each regular file's bytes.
pub fn tree(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let mut all = BTreeMap::new();
    for child in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let kind = child.file_type().unwrap();
        if kind.is_dir() {
            all.extend(tree(&child.path()));
        }
        all.insert(child.path(), kind.is_file().then(|| fs::read(child.path()).unwrap()));
    }
    all
}

pub fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().mode() & 0o7777
}

pub fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Not through `eprintln!`, which the harness would hide.
pub fn skip(reason: &str) {
    let _ = writeln!(std::io::stderr(), "skipped {}: {reason}", thread::current().name().unwrap());
}

/// Waits for what must happen. The limit only keeps a failure from hanging the suite.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let limit = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < limit, "it never happened that {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

/// Runs `count` jobs that all start together, and gives their results in order.
pub fn at_once<T: Send>(count: usize, job: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let (start, job) = (&std::sync::Barrier::new(count), &job);
    thread::scope(|scope| {
        let spawn = |index| {
            scope.spawn(move || {
                start.wait();
                job(index)
            })
        };
        let threads: Vec<_> = (0..count).map(spawn).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// A world with one of the workspace's libraries installed, and the folder where `probe` leaves marks.
pub fn world_with_plugin(name: &str) -> World {
    let world = world();
    output(&world, &["plugin", "install", &urifs_test_support::library(name)]);
    fs::create_dir(world.work.join("marks")).unwrap();
    world
}

/// The URI at which `probe` does `what` in the folder of marks.
pub fn probe_at_marks(world: &World, what: &str) -> String {
    format!("probe://{what}{}/marks", world.work.display())
}

/// Compiles a scheme in C from more lines of its manifest, code before its function, and that
/// function's body, in which `SAY(header)` answers. Gives the library's path.
pub fn c_library(world: &World, name: &str, manifest: &str, before: &str, body: &str) -> String {
    let api = if manifest.contains("api =") { "" } else { "api = '1.0'\n" };
    let manifest = format!("name = '{name}'\nversion = '1.0.0'\nvolatile = true\n{api}{manifest}");
    let source = format!(
        "#include <stdio.h>\n#include <string.h>\n#include <unistd.h>\n#include \"urifs_scheme.h\"\n\
         URIFS_MANIFEST({manifest:?}, \"## Summary\\nUnder test.\");\n\
         #define SAY(header) call->answer(call, header, strlen(header), call->path, strlen(call->path))\n\
         #define ENTRY \"{{\\\"ok\\\":{{\\\"channels\\\":[{{\\\"name\\\":\\\"body\\\",\\\"content\\\":\\\"bytes\\\"}}]}}}}\"\n\
         {before}\nvoid urifs_scheme_call(urifs_call *call) {{ if (strcmp(call->method, \"prepare\") == 0) {{ {body} }} }}\n"
    );
    let library = world.top.join(format!("lib{name}.so"));
    let mut cc = world.program("cc");
    cc.args([
        "-shared",
        "-fPIC",
        "-xc",
        "-",
        "-I",
        concat!(env!("CARGO_MANIFEST_DIR"), "/../../spec"),
        "-o",
    ])
    .arg(&library);
    let ran = run(&mut cc, source.as_bytes());
    assert_eq!(ran.code, Some(0), "{}", ran.stderr);
    library.to_str().unwrap().into()
}

/// The message of a command that must fail.
#[track_caller]
pub fn refusal(world: &World, arguments: &[&str]) -> String {
    let ran = world.cli(arguments);
    assert_eq!(ran.code, Some(2), "{arguments:?}: {}", ran.text());
    ran.stderr
}

/// The id of a change or proposal that must succeed.
#[track_caller]
pub fn op_of(http: &mut Http, op: &str, request: Value) -> String {
    let receipt = http.call(op, request.clone());
    receipt["op"].as_str().unwrap_or_else(|| panic!("{op} {request} gave {receipt}")).into()
}

/// Replaces the one occurrence of `old`, and gives the operation's id.
#[track_caller]
pub fn replace(http: &mut Http, uri: &str, old: &str, content: &str) -> String {
    op_of(http, "edit", json!({"uri": uri, "old": old, "content": content}))
}

/// All of an entry's text.
#[track_caller]
pub fn content(http: &mut Http, uri: &str) -> String {
    string(&http.expect(200, "read", json!({"uri": uri}))["content"]).into()
}

/// An operation as `log:///OP` shows it.
#[track_caller]
pub fn logged(http: &mut Http, op: &str) -> Value {
    serde_json::from_str(&content(http, &format!("log:///{op}"))).unwrap()
}

/// Ends the daemon, and with it all that is only in memory.
pub fn stop(world: &World) {
    output(world, &["stop"]);
}

/// A connection for a caller of that tier with one root, at a path from the working folder.
pub fn confined(world: &World, tier: &str, root: &str, access: &str) -> Http {
    let path: PathBuf = world.work.join(root).components().collect();
    let (mut http, root) = (world.http(), json!({"name": "w", "path": path, "access": access}));
    http.caller = Some(json!({"tier": tier, "folder": null, "umask": 0o22, "roots": [root]}));
    http
}

/// The regular files under the home, with their bytes.
pub fn home_files(world: &World) -> impl Iterator<Item = (PathBuf, Vec<u8>)> {
    tree(&world.home).into_iter().filter_map(|(path, bytes)| Some((path, bytes?)))
}
