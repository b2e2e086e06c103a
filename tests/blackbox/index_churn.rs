//! This process changes a tree at random, and after each step the daemon's FIND must equal a scan.
//! `URIFS_TEST_STEPS` and `URIFS_TEST_SEED` give another run.

use std::{
    fs::{self, File},
    io::{self, Write},
    os::unix::fs::{FileExt, symlink},
    path::{Path, PathBuf},
};

use fastrand::Rng;
use serde_json::json;

use crate::{fixture::*, twins::*};

/// All have one length, so that one can take another's place.
const WORDS: [&str; 6] =
    ["alpha_one", "bravo_two", "CHARLIE_3", "delta_for", "echo_five", "föxtrot6"];
const NAMES: [&str; 9] = ["a", "b", "c", "d.c", "e.c", "f.log", "g.key", "[a]", "out"];
const RULES: [&str; 6] = ["*.log", "out/", "b", "!f.log", "/c", ""];

struct Churn<'a> {
    random: Rng,
    top: &'a Path,
}

impl Churn<'_> {
    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.random.usize(..all.len())]
    }

    fn existing(&mut self, is_wanted: fn(&fs::FileType) -> bool) -> Option<PathBuf> {
        let is_wanted = |path: &PathBuf| is_wanted(&path.symlink_metadata().unwrap().file_type());
        self.random.choice(tree(self.top).into_keys().filter(is_wanted).collect::<Vec<_>>())
    }

    fn folder(&mut self) -> PathBuf {
        let inner = self.existing(fs::FileType::is_dir).filter(|_| self.random.u8(..5) > 0);
        inner.unwrap_or(self.top.into())
    }

    fn place(&mut self) -> PathBuf {
        self.folder().join(self.pick(&NAMES))
    }

    fn text(&mut self) -> Vec<u8> {
        let text = format!("{}\n{}\n", self.pick(&WORDS), self.pick(&WORDS));
        match self.random.u8(..12) {
            0 => format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            1 => format!("{text}\0").into(),
            _ => text.into(),
        }
    }

    /// Many steps fail, as a rename of a folder onto a file does. They are steps all the same.
    fn step(&mut self) -> io::Result<()> {
        let file = self.existing(fs::FileType::is_file).unwrap_or_default();
        let (any, place) = (self.existing(|_| true).unwrap_or_default(), self.place());
        let (text, aside) = (self.text(), self.top.with_file_name("aside"));
        match self.random.u8(..24) {
            0..5 => fs::remove_file(&place).or(Ok(())).and_then(|()| fs::write(place, text)),
            5..9 => {
                let file = File::options().write(true).open(file)?;
                let modified = file.metadata()?.modified()?;
                file.write_all_at(self.pick(&WORDS).as_bytes(), 0)?;
                file.set_modified(modified)
            }
            9 => File::options().append(true).open(file)?.write_all(&text),
            10 => {
                let temporary = file.with_file_name("temporary");
                fs::write(&temporary, text).and_then(|()| fs::rename(temporary, file))
            }
            11..13 => {
                let inner = place.join(self.pick(&NAMES));
                fs::create_dir_all(&inner).and_then(|()| fs::write(inner.join("d.c"), text))
            }
            13..16 => fs::rename(any, place),
            16..18 => fs::remove_file(file),
            18 if self.random.bool() || tree(self.top).len() > 150 => fs::remove_dir_all(any),
            18 => symlink(any, place),
            19 => fs::hard_link(file, place),
            20 => fs::rename(&aside, place).or_else(|_| fs::rename(any, &aside)),
            21 => fs::create_dir(self.top.join(".git"))
                .or_else(|_| fs::remove_dir_all(self.top.join(".git"))),
            _ => {
                let rules = self.folder().join(self.pick(&[".gitignore", ".ignore"]));
                fs::remove_file(&rules).or_else(|_| fs::write(rules, self.pick(&RULES)))
            }
        }
    }
}

#[test]
fn find_equals_a_scan_right_after_each_change() {
    let setting = |name, usual| std::env::var(name).map_or(usual, |given| given.parse().unwrap());
    let (steps, seed) = (setting("URIFS_TEST_STEPS", 500), setting("URIFS_TEST_SEED", 1));
    let mut twins = Twins::with(&[]);
    let top = twins.world.work.clone();
    let (mut churn, mut rows) = (Churn { random: Rng::with_seed(seed), top: &top }, 0);
    for step in 0..steps {
        println!("step {step}");
        let is_down = step % 150 == 149;
        if is_down {
            stop(&twins.world);
        }
        for _ in 0..churn.pick(&[1, 1, 1, 2, 8]) {
            let _ = churn.step();
        }
        if is_down {
            twins.reconnect();
        }
        twins.call_as(if churn.random.bool() { twins.client() } else { twins.model("") });
        for word in WORDS {
            let all = churn.random.u8(..8) == 0;
            rows += twins.find(json!({"uri": ".", "pattern": word, "all": all}))["total"]
                .as_u64()
                .unwrap();
        }
        twins.find(json!({"uri": churn.pick(&["**", "**/", "**/*.c", "*/*"])}));
        twins.find(
            json!({"uri": churn.folder(), "pattern": churn.pick(&WORDS), "ignore_case": true}),
        );
        // A dirty file is always scanned, so only an indexed one could be missed.
        if churn.random.u8(..4) == 0 {
            output(&twins.world, &["index", "."]);
        }
    }
    assert!(rows > steps * 10, "the tree stayed nearly empty");
}
