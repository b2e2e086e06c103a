//! Two daemons over one folder. One indexes and the other never does, and they must answer alike.

use serde_json::{Value, json};
use urifs_test_support::{Http, World};

use crate::fixture::*;

pub struct Twins {
    pub world: World,
    scanning: World,
    /// To the indexing daemon and to the scanning one.
    connections: [Http; 2],
}

impl Twins {
    /// Indexes a world's working folder.
    pub fn new(world: World) -> Self {
        let scanning = crate::fixture::world();
        configure(&scanning, "[index]\nmebibytes = 0");
        output(&world, &["index", "."]);
        let mut twins = Self { connections: [world.http(), scanning.http()], world, scanning };
        twins.call_as(twins.client());
        twins
    }

    /// Files that hold `needle`, beside some that do not.
    pub fn with(files: &[&str]) -> Self {
        let world = world_with(&[("hay", "hay\n"), ("d/hay", "hay\n"), ("d/e/hay", "hay\n")]);
        files.iter().for_each(|file| drop(world.write(file, "needle\n")));
        Self::new(world)
    }

    pub fn client(&self) -> Value {
        let variables = json!({"HOME": self.world.top.join("user")});
        json!({"tier": "client", "folder": self.world.work, "umask": 0o22, "variables": variables})
    }

    pub fn model(&self, root: &str) -> Value {
        let (mut caller, path) = (self.client(), self.world.work.join(root));
        caller["tier"] = json!("model");
        caller["roots"] = json!([{"name": "w", "path": path, "access": "ro"}]);
        caller
    }

    pub fn call_as(&mut self, caller: Value) {
        self.connections.iter_mut().for_each(|http| http.caller = Some(caller.clone()));
    }

    /// After the indexing daemon has been stopped.
    pub fn reconnect(&mut self) {
        self.connections = [self.world.http(), self.scanning.http()];
        self.call_as(self.client());
    }

    /// The result that both give. The indexing daemon is asked first.
    #[track_caller]
    pub fn find(&mut self, request: Value) -> Value {
        let [indexed, scanned] = self.connections.each_mut().map(|http| {
            let mut result = http.call("find", request.clone());
            result["instance"] = Value::Null;
            result
        });
        assert_eq!(indexed, scanned, "{request}");
        indexed
    }

    /// The files in which both find `needle`.
    #[track_caller]
    pub fn needles(&mut self) -> Vec<String> {
        let found = self.find(json!({"uri": ".", "pattern": "needle", "entries_only": true}));
        paths(&self.world, &found).into_iter().map(String::from).collect()
    }

    /// Runs a shell script in the working folder.
    #[track_caller]
    pub fn run(&self, script: &str) {
        let ran = shell(&self.world, &format!("set -e; {script}"));
        assert_eq!(ran.code, Some(0), "{script}: {}", ran.stderr);
    }
}

/// How many bytes the daemon reads while `work` runs, from files and sockets alike.
pub fn bytes_read(world: &World, work: impl FnOnce()) -> u64 {
    let path = format!("/proc/{}/io", world.status()["pid"]);
    let count = || {
        let counts = std::fs::read_to_string(&path).unwrap();
        counts.lines().find_map(|line| line.strip_prefix("rchar: ")?.parse::<u64>().ok()).unwrap()
    };
    let before = count();
    work();
    count() - before
}

/// 1,200 files of 4 KB in 12 folders, of which `3/7` alone holds `needle`.
pub fn large_world() -> World {
    let world = world();
    for (folder, file) in (0..12).flat_map(|folder| (0..100).map(move |file| (folder, file))) {
        world.write(format!("{folder}/{file}"), format!("hay {folder} {file}\n").repeat(400));
    }
    world.write("3/7", "needle\n");
    world
}

/// Whether a search of a large world reads next to nothing.
pub fn is_narrowed(world: &World, target: &str) -> bool {
    bytes_read(world, || drop(output(world, &["find", target, "needle"]))) < 100_000
}
