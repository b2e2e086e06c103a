//! The kinds of change that are put to the test. Each sets up its entries and gives its request.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::PathBuf,
};

use serde_json::{Value, json};

use crate::site::Site;

pub type Request = (&'static str, Value);
pub type Change = fn(&mut Site) -> Request;

/// Calls a macro with the names of them all.
macro_rules! with_all {
    ($take:ident) => {
        $take! {
            small_batch, large_batch, batch_in_place, batch_of_open_logs, batch_with_notes, batch_without_undo,
            overwrite, rename_over_a_file, move_file_to_notes, move_note_over_a_file,
            move_folder_to_notes, move_folder_to_files, delete_folder, undo_batch, undo_deletion,
            undo_rename, undo_move_over_a_note, merge_folder_into_notes
        }
    };
}
pub(crate) use with_all;

pub const LINES: &str = "one\ntwo\nthree\n";

pub fn replace(uri: impl serde::Serialize, content: &str) -> Value {
    json!({"uri": uri, "old": "two", "content": content})
}

pub fn append(uri: PathBuf) -> Value {
    json!({"uri": uri, "scope": "-1", "content": "appended line\n"})
}

pub fn batch(edits: impl IntoIterator<Item = Value>) -> Request {
    ("edit", json!({"edits": Vec::from_iter(edits)}))
}

/// A file with a second name, which must be written in place.
pub fn linked(site: &Site, name: &str) -> PathBuf {
    let path = site.write(name, LINES);
    fs::hard_link(&path, site.file(&format!("{name}.link"))).unwrap();
    path
}

fn notes(site: &mut Site, names: &[&str]) {
    let (op, request) =
        batch(names.iter().map(|name| json!({"uri": site.note(name), "content": LINES})));
    site.http.expect(201, op, request);
}

fn folder(site: &Site) -> PathBuf {
    site.write("d/a", LINES);
    site.write("d/e/b", "other\n");
    site.file("d")
}

fn undo(site: &mut Site, change: Change) -> Request {
    let (op, request) = change(site);
    ("undo", json!({"op": site.http.call(op, request)["op"].as_str().unwrap()}))
}

pub fn small_batch(site: &mut Site) -> Request {
    batch([
        replace(site.write("a", LINES), "2"),
        json!({"uri": site.file("new/deep/b"), "content": "created\n"}),
        replace(site.write("z", LINES), "the second"),
    ])
}

/// Enough files for their syncs to be shared.
pub fn large_batch(site: &mut Site) -> Request {
    let edits = (0..25).map(|number| replace(site.write(&format!("f{number}"), LINES), "2"));
    batch(edits.chain([json!({"uri": site.file("new/b"), "content": "created\n"})]))
}

pub fn batch_in_place(site: &mut Site) -> Request {
    batch([
        replace(site.write("a", LINES), "2"),
        replace(linked(site, "grows"), "the second"),
        append(site.write("log", LINES)),
        replace(linked(site, "shrinks"), "2"),
    ])
}

/// Another program has each of them open, and could append at any moment.
pub fn batch_of_open_logs(site: &mut Site) -> Request {
    let logs = ["grows", "shrinks"].map(|name| site.write(name, LINES));
    site.writers.extend(logs.iter().map(|log| fs::File::options().append(true).open(log).unwrap()));
    let last = site.write("z", LINES);
    batch([replace(&logs[0], "the second"), replace(&logs[1], "2"), replace(last, "2")])
}

pub fn batch_with_notes(site: &mut Site) -> Request {
    notes(site, &["n"]);
    batch([
        replace(site.write("a", LINES), "2"),
        replace(site.note("n"), "2"),
        json!({"uri": site.note("new/m"), "content": "created\n"}),
        json!({"uri": site.file("b"), "content": "created\n"}),
    ])
}

pub fn batch_without_undo(site: &mut Site) -> Request {
    let (op, mut request) = batch([
        json!({"uri": site.write("a", LINES), "content": "new\n", "overwrite": true}),
        replace(site.write("b", LINES), "2"),
        append(site.write("c", LINES)),
    ]);
    request["no_undo"] = true.into();
    (op, request)
}

pub fn overwrite(site: &mut Site) -> Request {
    let (from, to) = (site.write("a", "new\n"), site.write("b", LINES));
    ("copy", json!({"from": from, "to": to, "overwrite": true}))
}

pub fn rename_over_a_file(site: &mut Site) -> Request {
    ("move", overwrite(site).1)
}

pub fn move_file_to_notes(site: &mut Site) -> Request {
    ("move", json!({"from": site.write("a", LINES), "to": site.note("a")}))
}

pub fn move_note_over_a_file(site: &mut Site) -> Request {
    notes(site, &["n"]);
    ("move", json!({"from": site.note("n"), "to": site.write("a", "old\n"), "overwrite": true}))
}

pub fn move_folder_to_notes(site: &mut Site) -> Request {
    ("move", json!({"from": folder(site), "to": site.note("d")}))
}

pub fn move_folder_to_files(site: &mut Site) -> Request {
    notes(site, &["d/a", "d/e/b", "stays"]);
    ("move", json!({"from": site.note("d"), "to": site.file("new/d")}))
}

pub fn merge_folder_into_notes(site: &mut Site) -> Request {
    notes(site, &["d/e/b", "d/stays"]);
    ("move", json!({"from": folder(site), "to": site.note("d"), "overwrite": true}))
}

pub fn delete_folder(site: &mut Site) -> Request {
    let folder = folder(site);
    symlink("a", folder.join("link")).unwrap();
    fs::create_dir(folder.join("empty")).unwrap();
    fs::set_permissions(folder.join("e"), PermissionsExt::from_mode(0o770)).unwrap();
    ("delete", json!({"uri": folder, "recursive": true}))
}

pub fn undo_batch(site: &mut Site) -> Request {
    undo(site, small_batch)
}

pub fn undo_deletion(site: &mut Site) -> Request {
    undo(site, delete_folder)
}

pub fn undo_move_over_a_note(site: &mut Site) -> Request {
    undo(site, |site| {
        notes(site, &["n"]);
        ("move", json!({"from": site.write("a", "new\n"), "to": site.note("n"), "overwrite": true}))
    })
}

pub fn undo_rename(site: &mut Site) -> Request {
    undo(site, rename_over_a_file)
}
