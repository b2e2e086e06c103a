//! What roots and the model tier allow.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};
use urifs_test_support::{Http, Mcp, World};

use crate::fixture::*;

/// The status of a tool's failure, or 200 for any success.
fn status(mcp: &mut Mcp, tool: &str, arguments: Value) -> u16 {
    let result = mcp.tool(tool, arguments);
    if result.is_error { result.text[..3].parse().unwrap() } else { 200 }
}

/// Each way to change `uri`. The entry `plain` must be there.
fn writes(uri: &str) -> Vec<(&'static str, Value)> {
    [writes_through(uri), vec![("move", json!({"from": "plain", "to": uri}))]].concat()
}

/// Those of them that follow a link at `uri`.
fn writes_through(uri: &str) -> Vec<(&'static str, Value)> {
    vec![
        ("edit", json!({"uri": uri, "scope": "-1", "content": "x"})),
        ("edit", json!({"uri": uri, "content": "x"})),
        ("copy", json!({"from": "plain", "to": uri})),
        ("copy", json!({"from": "plain", "to": uri, "to_scope": "0"})),
    ]
}

/// Each way to take `uri` away.
fn removals(uri: &str) -> Vec<(&'static str, Value)> {
    vec![
        ("move", json!({"from": uri, "to": "taken"})),
        ("delete", json!({"uri": uri, "recursive": true})),
    ]
}

/// Each way to learn what `uri` holds.
fn reads(uri: &str) -> Vec<(&'static str, Value)> {
    vec![
        ("read", json!({"uri": uri})),
        ("find", json!({"uri": uri, "pattern": ".", "all": true})),
        ("copy", json!({"from": uri, "to": "note:///taken"})),
        ("copy", json!({"from": uri, "from_scope": "1", "to": "plain", "to_scope": "0"})),
        ("edit", json!({"uri": uri, "old": "hidde", "content": "x", "dry_run": true})),
    ]
}

#[track_caller]
fn refuses(http: &mut Http, requests: Vec<(&str, Value)>) {
    for (op, request) in requests {
        let problem = http.expect(403, op, request);
        assert!(!problem.to_string().contains("hidden"), "{problem}");
    }
}

#[track_caller]
fn is_closed(http: &mut Http, uri: &str) {
    refuses(http, [reads(uri), writes(uri), removals(uri)].concat());
}

fn matching(world: &World, http: &mut Http, uri: &str) -> (Vec<String>, Value) {
    let mut found = http.expect(200, "find", json!({"uri": uri, "pattern": "hidden", "all": true}));
    (paths(world, &found).into_iter().map(String::from).collect(), found["skipped"].take())
}

#[test]
fn a_model_reaches_nothing_outside_its_roots_whatever_links_or_dots_say() {
    let world = world_with(&[("plain", "x\n"), ("../work-2/a", "hidden\n")]);
    symlink("../work-2", world.work.join("folder")).unwrap();
    symlink(world.top.join("work-2/a"), world.work.join("file")).unwrap();
    symlink("../work-2/new", world.work.join("dangling")).unwrap();
    let (before, mut http) = (tree(&world.top.join("work-2")), world.model());
    let absolute = format!("{}/work-2/a", world.top.display());
    for uri in [
        "../work-2/a",
        "../work-2/absent",
        "folder/a",
        "folder/../work-2/a",
        "file://w/../work-2/a",
        "file://w/%2E%2E/work-2/a",
        &absolute,
        &format!("file://{absolute}"),
    ] {
        is_closed(&mut http, uri);
    }
    refuses(
        &mut http,
        [reads("file"), writes_through("file"), writes_through("dangling"), reads("folder/")]
            .concat(),
    );
    for glob in ["../*/a", "folder/*"] {
        http.expect(403, "find", json!({"uri": glob}));
    }
    for uri in [".", "*/a", "**/*"] {
        assert_eq!(matching(&world, &mut http, uri).0, [""; 0]);
    }
    assert_eq!(tree(&world.top.join("work-2")), before);
}

#[test]
fn a_link_that_stays_inside_the_roots_is_followed() {
    let world = world_with(&[("sub/a", "one\n")]);
    symlink(world.work.join("sub"), world.work.join("link")).unwrap();
    for uri in ["link/a", "../work/sub/a", "file://w/link/a"] {
        assert_eq!(world.model().expect(200, "read", json!({"uri": uri}))["content"], "one\n");
    }
}

#[test]
fn a_root_itself_cannot_be_deleted() {
    let world = world_with(&[("a", "one\n")]);
    world.model().expect(403, "delete", json!({"uri": ".", "recursive": true}));
    assert_eq!(world.read("a"), b"one\n");
}

#[test]
fn the_innermost_root_decides_access() {
    let files = ["plain", "up/fixed/a", "up/fixed/open/a", "asked/a"];
    let world = world_with(&files.map(|file| (file, "hidden\n")));
    let roots = ["up/fixed/open", "up/fixed:ro", "asked:propose"];
    let mut mcp =
        world.mcp(&["--root", ".", "--root", roots[0], "--root", roots[1], "--root", roots[2]]);
    let before = tree(&world.work);
    for uri in ["up/fixed/a", "asked/a"] {
        assert_eq!(status(&mut mcp, "read", json!({"uri": uri})), 200);
    }
    for (tool, arguments) in [writes("up/fixed/a"), removals("up/fixed/a"), removals("up")].concat()
    {
        assert_eq!(status(&mut mcp, tool, arguments.clone()), 403, "{tool} {arguments}");
    }
    let append = ("edit", json!({"uri": "asked/a", "scope": "-1", "content": "x"}));
    let copy = ("copy", json!({"from": "plain", "to": "asked/new"}));
    for (tool, arguments) in [vec![append, copy], removals("asked/a")].concat() {
        let text = mcp.tool(tool, arguments.clone()).text;
        assert!(text.starts_with("202 "), "{tool} {arguments}: {text}");
    }
    assert_eq!(tree(&world.work), before);
    assert_eq!(
        status(&mut mcp, "copy", json!({"from": "up/fixed/a", "to": "up/fixed/open/b"})),
        200
    );
}

#[test]
fn two_callers_of_one_daemon_never_see_each_others_roots() {
    let world = world_with(&[("one/a", "first\n"), ("two/a", "second\n")]);
    let (mut one, mut two) =
        (world.mcp(&["--root", "mine=one"]), world.mcp(&["--root", "mine=two"]));
    for uri in ["a", "file://mine/a"] {
        assert!(one.tool("read", json!({"uri": uri})).text.ends_with("first"));
        assert!(two.tool("read", json!({"uri": uri})).text.ends_with("second"));
    }
    assert_eq!(status(&mut one, "read", json!({"uri": "../two/a"})), 403);
    assert!(!one.tool("find", json!({"uri": "file://"})).text.contains("/two"));
}

#[test]
fn a_client_with_roots_is_confined_to_them_but_reads_secrets() {
    let world = world_with(&[("in/.env", "key\n"), ("out", "x\n")]);
    assert_eq!(output(&world, &["--root", "in", "read", ".env"]), "key\n");
    assert_eq!(world.cli(&["--json", "--root", "in", "read", "../out"]).json()["status"], 403);
    let listed =
        world.cli(&["--json", "--root", "in:ro", "--root", "gone", "find", "file://"]).json();
    let mut roots: Vec<_> = rows(&listed)
        .iter()
        .map(|row| json!([row["name"], row["access"], row["available"]]))
        .collect();
    roots.sort_by_key(Value::to_string);
    assert_eq!(roots, [json!(["gone", "rw", false]), json!(["in", "ro", true])]);
}

#[test]
fn secrets_are_closed_to_a_model_and_counted_as_denied() {
    let secrets = [
        ".env",
        ".env.local",
        "prod.env",
        ".envrc",
        "a.pem",
        "a.key",
        "id_rsa",
        "id_ed25519.pub",
        ".ssh/config",
        ".aws/credentials",
        ".netrc",
        ".npmrc",
        ".pypirc",
        ".git-credentials",
        "deep/er/.env",
    ];
    let open = [".env.example", ".env.sample", ".env.template", "environment", "plain"];
    let world = world();
    for path in secrets.iter().chain(&open) {
        world.write(path, "hidden\n");
    }
    let (before, mut http) = (tree(&world.work), world.model());
    secrets.iter().for_each(|secret| is_closed(&mut http, secret));
    refuses(&mut http, writes("new/.env"));
    assert_eq!(tree(&world.work), before);
    for uri in [".", "**/*"] {
        let (found, skipped) = matching(&world, &mut http, uri);
        assert_eq!(
            (found, &skipped["denied"]),
            (open.map(String::from).into(), &json!(secrets.len()))
        );
    }
    assert_eq!(matching(&world, &mut http, "*.pem").0, [""; 0]);
    assert_eq!(matching(&world, &mut world.client(), ".").0.len(), secrets.len() + open.len());
}

#[test]
fn a_secret_stays_closed_behind_a_link_and_inside_a_folder() {
    let world = world_with(&[
        ("plain", "x\n"),
        ("app/.env", "hidden\n"),
        ("app/a", "x\n"),
        (".ssh/config", "hidden\n"),
    ]);
    symlink("app/.env", world.work.join("innocent")).unwrap();
    symlink(".ssh", world.work.join("keys")).unwrap();
    let (before, mut http) = (tree(&world.work), world.model());
    refuses(&mut http, [reads("innocent"), writes_through("innocent"), removals("app")].concat());
    is_closed(&mut http, "keys/config");
    is_closed(&mut http, "file://w/app/%2Eenv");
    http.expect(403, "copy", json!({"from": "app", "to": "note:///app"}));
    http.expect(403, "find", json!({"uri": "keys/*", "pattern": "hidden"}));
    assert_eq!(tree(&world.work), before);
}

#[test]
fn the_configuration_replaces_or_extends_the_secrets_without_a_restart() {
    let world = world_with(&[(".env", ""), ("a.token", ""), (".git/config", "")]);
    let mut http = world.model();
    for (toml, statuses) in [
        ("", [403, 200, 403]),
        ("extra_secrets = ['*.token']", [403, 403, 403]),
        ("secrets = ['*.token']", [200, 403, 403]),
        ("secrets = []", [200, 200, 403]),
    ] {
        configure(&world, toml);
        for (uri, status) in [".env", "a.token", ".git/config"].into_iter().zip(statuses) {
            http.expect(status, "read", json!({"uri": uri}));
        }
    }
    configure(&world, "extra_secret = ['*.token']");
    let problem = http.call("read", json!({"uri": "a.token"}));
    assert!(string(&problem["detail"]).contains("config.toml"), "{problem}");
}

#[test]
fn git_folders_are_closed_to_a_model() {
    let world =
        world_with(&[("plain", "x\n"), (".git/config", "hidden\n"), ("sub/.git/HEAD", "hidden\n")]);
    let mut http = world.model();
    for uri in [".git/config", "sub/.git/HEAD", ".git/hooks/pre-commit"] {
        is_closed(&mut http, uri);
    }
    refuses(&mut http, removals("sub"));
    assert_eq!(matching(&world, &mut http, ".").0, [""; 0]);
}

#[test]
fn urifs_own_folders_are_closed_to_a_model_even_inside_a_root() {
    let world = world_with(&[("plain", "x\n")]);
    configure(&world, "# hidden\n");
    output(&world, &["write", "note:///a", "--content", "x"]);
    let mut http = world.model();
    let wide = json!({"name": "top", "path": world.top, "access": "rw"});
    http.caller.as_mut().unwrap()["roots"].as_array_mut().unwrap().push(wide);
    for uri in ["../home/config.toml", "../home/new", string(&world.status()["store"])] {
        is_closed(&mut http, uri);
    }
    refuses(&mut http, removals("../home"));
    assert_eq!(matching(&world, &mut http, "..").0, [""; 0]);
}

#[test]
fn a_model_reads_an_agents_configuration_but_only_proposes_to_change_it() {
    let files = [".mcp.json", ".claude/a", ".cursor/a", ".codex/a", ".gemini/a", "sub/.vscode/a"];
    let world = world_with(&[("plain", "x\n"), ("staged/settings.json", "x\n")]);
    files.iter().for_each(|file| drop(world.write(file, "one\n")));
    symlink(".claude", world.work.join("alias")).unwrap();
    let (before, mut http) = (tree(&world.work), world.model());
    for uri in files.into_iter().chain(["alias/a"]) {
        http.expect(200, "read", json!({"uri": uri}));
        let writes = [
            ("edit", json!({"uri": uri, "scope": "-1", "content": "x"})),
            ("copy", json!({"from": "plain", "to": uri, "to_scope": "0"})),
            ("copy", json!({"from": "plain", "to": uri, "overwrite": true})),
            ("move", json!({"from": "plain", "to": uri, "overwrite": true})),
        ];
        for (op, request) in writes.into_iter().chain(removals(uri)) {
            http.expect(202, op, request);
        }
    }
    http.expect(202, "move", json!({"from": "staged", "to": ".vscode"}));
    http.expect(202, "copy", json!({"from": "sub", "to": "other"}));
    assert_eq!(tree(&world.work), before);
}

#[test]
fn a_models_write_by_scope_needs_an_anchor_except_at_the_ends_or_with_old() {
    let world = world_with(&[("a", "one\ntwo\n"), ("b", "other\n")]);
    let (before, mut http) = (tree(&world.work), world.model());
    for (op, request) in [
        ("edit", json!({"uri": "a", "scope": "1", "content": "x"})),
        ("edit", json!({"uri": "a", "scope": "1,1,1,1", "content": "x"})),
        (
            "edit",
            json!({"uri": "a", "edits": [{"scope": "0", "content": "x"}, {"scope": "2", "content": "x"}]}),
        ),
        ("copy", json!({"from": "b", "to": "a", "to_scope": "1"})),
        ("move", json!({"from": "a", "from_scope": "1", "to": "c"})),
    ] {
        http.expect(428, op, request);
    }
    assert_eq!(tree(&world.work), before);
    let anchor = format!("1@{}", rev(&mut http, "a"));
    http.expect(200, "edit", json!({"uri": "a", "scope": "2", "old": "two", "content": "2"}));
    for (scope, content) in [("0", "first"), ("-1", "last"), (&anchor, "1")] {
        http.expect(200, "edit", json!({"uri": "a", "scope": scope, "content": content}));
    }
    assert_eq!(world.read("a"), b"first\n1\n2\nlast\n");
}

#[test]
fn a_model_cannot_overwrite_a_different_entry_unseen() {
    let world = world_with(&[("a", "one\n")]);
    let mut http = world.model();
    http.expect(428, "edit", json!({"uri": "a", "content": "x", "overwrite": true}));
    assert_eq!(world.read("a"), b"one\n");
}

#[test]
fn a_models_notebook_belongs_to_the_real_path_of_its_first_root() {
    let world = world_with(&[("one/app/a", ""), ("two/app/a", "")]);
    symlink("one/app", world.work.join("link")).unwrap();
    let note = json!({"uri": "note:///plan.md"});
    let created =
        world.mcp(&["--root", "one/app"]).tool("edit", json!({"uri": note["uri"], "content": "x"}));
    assert!(created.text.starts_with("note:///plan.md @"), "{created:?}");
    assert_eq!(status(&mut world.mcp(&["--root", "link"]), "read", note.clone()), 200);
    assert_eq!(status(&mut world.mcp(&["--root", "two/app"]), "read", note.clone()), 404);
    world.client().expect(404, "read", note);
    let notebooks = output(&world, &["find", "note://"]);
    let own = notebooks.lines().find(|name| !name.contains("default")).unwrap();
    assert_eq!(output(&world, &["read", &format!("{own}plan.md")]), "x");
}

#[test]
fn another_notebook_is_closed_to_a_model_until_it_is_granted() {
    let world = world();
    for uri in ["note://team/a", "note://default/a"] {
        output(&world, &["write", uri, "--content", "x"]);
    }
    let mut mcp = world.mcp(&["--notebook", "team"]);
    assert_eq!(status(&mut mcp, "read", json!({"uri": "note://team/a"})), 200);
    assert_eq!(status(&mut mcp, "read", json!({"uri": "note://default/a"})), 403);
    let listed = mcp.tool("find", json!({"uri": "note://"})).text;
    assert!(listed.contains("team") && !listed.contains("default"), "{listed}");
    world.write("plain", "x\n");
    is_closed(&mut world.model(), "note://team/a");
}

#[test]
fn a_link_gives_a_model_no_hint_of_a_secret_or_of_what_is_outside() {
    let world =
        world_with(&[(".env", "guess\n"), ("sub/guess", ""), ("../outside/private/deep/a", "")]);
    symlink(".env", world.work.join(".ignore")).unwrap();
    symlink("private/deep", world.top.join("outside/link")).unwrap();
    let mut http = world.model();
    assert_eq!(http.expect(200, "find", json!({"uri": "sub"}))["total"], 1);
    let denied = http.expect(403, "read", json!({"uri": "../outside/link/../x"}));
    assert!(!denied.to_string().contains("private"), "{denied}");
}

#[test]
fn an_agents_configuration_needs_approval_under_its_real_name_too() {
    let world = world_with(&[("cfg/settings.json", "{}\n")]);
    symlink("cfg", world.work.join(".claude")).unwrap();
    world.model().expect(
        202,
        "edit",
        json!({"uri": "cfg/settings.json", "old": "{}", "content": "[]"}),
    );
    assert_eq!(world.read("cfg/settings.json"), b"{}\n");
}
