//! Queries beside `jq` and `xmllint`, and the derived channels. No tree is cached, so each is a first query.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    process::{Command, Stdio},
    time::Duration,
};

use urifs_test_support::{World, outside};

use crate::timing::{drain, race, spell};

const WORDS: [&str; 8] = ["alpha", "beta", "gamma", "delta", "épsilon", "zeta", "eta", "θήτα"];

/// Writes records of a shop until the file has about that many megabytes.
fn write(world: &World, name: &str, megabytes: usize) {
    let mut file = BufWriter::new(File::create(world.work.join(name)).expect("a new file"));
    let (start, between, end) = match name {
        "a.json" => ("{\"items\": [\n", ",\n", "\n]}\n"),
        "a.xml" => ("<items>\n", "\n", "\n</items>\n"),
        "a.html" => ("<!DOCTYPE html><title>Shop</title><body>\n", "\n", "\n</body>\n"),
        "a.yaml" => ("items:\n", "\n", "\n"),
        _ => ("id,name,price,city\n", "\n", "\n"),
    };
    let (mut random, mut written) = (fastrand::Rng::with_seed(1), 0);
    for id in 0.. {
        let [word, tag, other, city] = [(); 4].map(|()| WORDS[random.usize(..WORDS.len())]);
        let (price, latitude) = (f64::from(random.u32(..100_000)) / 100.0, random.f64() * 90.0);
        let record = match name {
            "a.json" => format!(
                r#"{{"id": {id}, "name": "{word} {id}", "price": {price}, "tags": ["{tag}", "{other}"], "place": {{"city": "{city}", "lat": {latitude}}}}}"#
            ),
            "a.xml" => format!(
                "  <item id=\"{id}\">\n    <name>{word} {id}</name>\n    <price>{price}</price>\n    \
                 <tags><tag>{tag}</tag><tag>{other}</tag></tags>\n    \
                 <place lat=\"{latitude}\"><city>{city}</city></place>\n  </item>"
            ),
            "a.html" => format!(
                "<div class=\"item\" id=\"i{id}\"><h2>{word} {id}</h2><p>It costs <b>{price}</b> in \
                 <a href=\"/{city}\">{city}</a>.</p><ul><li>{tag}</li><li>{other}</li></ul></div>"
            ),
            "a.yaml" => format!(
                "  - id: {id}\n    name: {word} {id}\n    price: {price}\n    tags: \
                 [{tag}, {other}]"
            ),
            _ => format!("{id},{word} {id},{price},{city}"),
        };
        written += record.len();
        write!(file, "{}{record}", if id == 0 { start } else { between }).expect("room for it");
        if written >= megabytes * 1_000_000 {
            break;
        }
    }
    write!(file, "{end}").expect("room for it");
    file.into_inner().expect("room for it").sync_all().expect("it is on disk");
}

/// The most memory that a process had, in MiB.
#[allow(unsafe_code, clippy::zombie_processes)]
fn peak(command: &mut Command) -> i64 {
    let child = command.stdout(Stdio::null()).spawn().expect("the command starts");
    // SAFETY: zeros are a valid `rusage`, and both pointers are to locals that outlive the call.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(child.id() as _, &mut 0, 0, &mut usage);
        usage.ru_maxrss / 1024
    }
}

fn query(world: &World, name: &str, pattern: &str) -> Command {
    let dialect = if pattern.starts_with('$') { "jsonpath" } else { "xpath" };
    world.command(&["find", name, pattern, "--dialect", dialect, "--json"])
}

const QUERIES: [(&str, &str, &str); 7] = [
    ("a.json", "$.items[*].name", ".items[].name"),
    ("a.json", "$.items[?@.price > 900].id", ".items[] | select(.price > 900).id"),
    ("a.json", "$..city", ".. | .city? // empty"),
    ("a.xml", "/items/item/name", ""),
    ("a.xml", "//item[price > 900]/@id", ""),
    ("a.xml", "//city", ""),
    ("a.html", "//div[p/b > 900]/h2", ""),
];

pub fn beside_peers(world: &World) {
    println!(
        "| Query on 50 MB | urifs | Peer | Peer's time | Times as fast | MiB | Peer's \
         MiB |\n|---|--:|---|--:|--:|--:|--:|"
    );
    for (name, pattern, filter) in QUERIES {
        if !world.work.join(name).exists() {
            write(world, name, 50);
        }
        let mut theirs = world.program(outside(if filter.is_empty() { "XMLLINT" } else { "JQ" }));
        let peer = match name {
            "a.json" => ("jq", theirs.args(["-c", filter, name])),
            "a.xml" => ("xmllint", theirs.args(["--xpath", pattern, name])),
            _ => ("xmllint --html", theirs.args(["--html", "--xpath", pattern, name])),
        }
        .0;
        let mut ours = query(world, name, pattern);
        let [our_time, their_time] =
            race(5, [&mut || drain(&mut ours), &mut || drain(&mut theirs)]);
        println!(
            "| `{pattern}` | {} | `{peer}` | {} | {:.1} | {} | {} |",
            spell(our_time),
            spell(their_time),
            their_time.as_secs_f64() / our_time.as_secs_f64(),
            peak(ours.arg("--no-daemon")),
            peak(&mut theirs)
        );
    }
}

pub fn growth(world: &World) {
    println!("| Query | 5 MB | 50 MB | 500 MB | Growth |\n|---|--:|--:|--:|--:|");
    let others =
        [("a.yaml", "$.items[?@.price > 900].id", ""), ("a.csv", "$[?@.city == 'eta'].id", "")];
    for same_file in [&QUERIES[..], &others].concat().chunk_by(|one, other| one.0 == other.0) {
        let name = same_file[0].0;
        let time = |megabytes: usize| {
            write(world, name, megabytes);
            let rounds = if megabytes > 50 { 1 } else { 5 };
            let time = |(_, pattern, _): &(_, &str, _)| {
                race(rounds, [&mut || drain(&mut query(world, name, pattern))])[0]
            };
            same_file.iter().map(time).collect::<Vec<Duration>>()
        };
        let [small, medium, large] = [5, 50, 500].map(time);
        for (index, (_, pattern, _)) in same_file.iter().enumerate() {
            let times = [small[index], medium[index], large[index]];
            let growth = [0, 1].map(|at| times[at + 1].as_secs_f64() / times[at].as_secs_f64());
            println!(
                "| `{pattern}` on {} | {} | {:.1}, {:.1} |",
                name[2..].to_uppercase(),
                times.map(spell).join(" | "),
                growth[0],
                growth[1]
            );
        }
        fs::remove_file(world.work.join(name)).expect("it is there");
    }
}

pub fn derived(world: &World) {
    println!("| Work by the CLI | First | Again |\n|---|--:|--:|");
    write(world, "a.html", 1);
    write(world, "a.json", 1);
    fs::copy(outside("TREE").join("kernel/sched/core.c"), world.work.join("a.c"))
        .expect("the file");
    for (work, name, channel) in [
        ("`#text` of 1 MB of HTML", "a.html", "text"),
        ("`#outline` of it", "a.html", "outline"),
        ("`#outline` of `kernel/sched/core.c`, 290 KB", "a.c", "outline"),
        ("`#hex` of 1 MB", "a.json", "hex"),
    ] {
        let mut read = world.command(&["read", &format!("{name}#{channel}")]);
        let read = std::cell::RefCell::new(&mut read);
        let mut first = || {
            let mut file =
                File::options().append(true).open(world.work.join(name)).expect("it is there");
            writeln!(file).expect("room for it");
            drain(&mut read.borrow_mut());
        };
        println!(
            "| {work} | {} |",
            race(9, [&mut first, &mut || drain(&mut read.borrow_mut())]).map(spell).join(" | ")
        );
    }
}
