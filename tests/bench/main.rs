//! urifs beside its peers, and each operation through each front door. It prints Markdown tables
//! and asserts no time. `tests/bench/run` installs the peers.

mod chart;
mod doors;
mod index;
mod journal;
mod load;
mod peers;
mod plugins;
mod queries;
mod timing;

use std::{fs, io::Write};

use urifs_test_support::World;

type Section = fn(&World);

fn main() {
    let sections: [(&str, Section); 15] = [
        ("linux", index::linux),
        ("gcc", index::gcc),
        ("changing", index::changing),
        ("scan", peers::scan),
        ("read", peers::read),
        ("query", queries::beside_peers),
        ("growth", queries::growth),
        ("derived", queries::derived),
        ("mcp", peers::mcp),
        ("journal", journal::all),
        ("load", load::mixed),
        ("copy", peers::copy),
        ("memory", peers::memory),
        ("doors", doors::all),
        ("plugin", plugins::all),
    ];
    let wanted: Vec<_> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for (name, section) in sections {
        if wanted.is_empty() && name != "load" || wanted.iter().any(|wanted| name.contains(wanted))
        {
            println!("\n### {name}\n");
            section(&World::new(env!("CARGO_BIN_EXE_urifs")));
        }
    }
}

/// Writes a file of about `size` bytes whose lines all differ, and says how many it has.
fn numbered_lines(world: &World, name: &str, size: usize) -> usize {
    let mut file =
        std::io::BufWriter::new(fs::File::create(world.work.join(name)).expect("a new file"));
    let (mut random, mut written, mut lines) = (fastrand::Rng::with_seed(1), 0, 0);
    while written < size {
        lines += 1;
        let line = format!(
            "line {lines}: {}\n",
            &"the quick brown fox jumps over the lazy dog, twice over and again"
                [..random.usize(10..65)]
        );
        file.write_all(line.as_bytes()).expect("room for it");
        written += line.len();
    }
    file.into_inner().expect("room for it").sync_all().expect("it is on disk");
    lines
}
