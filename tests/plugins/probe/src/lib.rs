//! A library whose authority says what it is to do: use one call of its context, or go wrong in one way.

use std::{
    collections::BTreeMap,
    fs::File,
    io::Read,
    os::fd::OwnedFd,
    sync::{Mutex, OnceLock},
    thread::sleep,
    time::{Duration, Instant},
};

use rustix::fs::{Mode, OFlags, mkdirat, openat};
use urifs_scheme::{
    Access, Applied, Bytes, Cause, Change, Channel, Child, Content, Context, EditBatch, Entry,
    EntryPath, Find, Handler, Prepare, Problem, Progress, Reader, Result, Source, Version,
};

urifs_scheme::export!(
    include_str!("../manifest.toml"),
    "## Summary\n\nUnder test.\n",
    Probe::default()
);

#[derive(Default)]
struct Probe {
    /// What `probe://memory/` or `probe://wary/` was given.
    kept: Mutex<BTreeMap<EntryPath, Entry>>,
    /// Where `close` leaves its mark.
    last_words: Mutex<Option<OwnedFd>>,
    large: OnceLock<Bytes>,
}

/// Content that comes slowly and never ends.
struct Endless;

impl Source for Endless {
    fn size(&self) -> std::io::Result<u64> {
        Ok(1 << 46)
    }

    fn read_at(&self, buffer: &mut [u8], _: u64) -> std::io::Result<usize> {
        sleep(Duration::from_millis(50));
        Ok(buffer.len())
    }
}

fn failed(error: impl Into<std::io::Error>) -> Problem {
    Problem::io("probe", error)
}

/// Makes a folder of that name beside `path`, for the test to see.
fn mark(folder: &OwnedFd, name: &str) {
    let _ = mkdirat(folder, name, Mode::RWXU);
}

fn wait_until(mut done: impl FnMut() -> bool) {
    while !done() {
        sleep(Duration::from_millis(2));
    }
}

impl Probe {
    #[allow(unsafe_code)]
    fn text(&self, context: &dyn Context, path: &EntryPath) -> Result<String> {
        let argument = &path.as_str().unwrap_or_default()[1..];
        let marks = || context.place(&path.join("x"), Access::Write).map(|place| place.folder);
        let token =
            || context.settings().get("token").and_then(|token| token.as_str()).unwrap_or_default();
        let mut text = String::new();
        match context.authority() {
            "pid" => text = std::process::id().to_string(),
            "panic" => panic!("as asked, with {}", token()),
            // SAFETY: none; this is the crash that the test asks for.
            "segfault" => unsafe { std::ptr::without_provenance_mut::<u8>(8).write_volatile(0) },
            "exit" => std::process::exit(3),
            "hang" => wait_until(|| false),
            "gate" => {
                let folder = marks()?;
                mark(&folder, "waiting");
                wait_until(|| openat(&folder, "go", OFlags::RDONLY, Mode::empty()).is_ok());
                text = "through".into();
            }
            "patient" => {
                let folder = marks()?;
                mark(&folder, "waiting");
                wait_until(|| context.is_cancelled());
                mark(&folder, "cancelled");
            }
            "closing" => *self.last_words.lock().unwrap() = Some(marks()?),
            "deadline" => {
                text = context
                    .deadline()
                    .unwrap()
                    .duration_since(Instant::now())
                    .as_secs_f64()
                    .ceil()
                    .to_string()
            }
            "progress" => (1..=3).for_each(|done| {
                context.progress(Progress {
                    done,
                    total: Some(3),
                    message: format!("step {done}\x1B[2J{}", token()),
                });
                sleep(Duration::from_millis(120));
            }),
            "setting" => {
                text = context.settings().get(argument).map(ToString::to_string).unwrap_or_default()
            }
            "token-length" => text = token().len().to_string(),
            "refuse" => return Err(Cause::Permission.because(format!("{} was refused.", token()))),
            "variable" => text = format!("{:?}", context.variable(argument)),
            "umask" => text = format!("{:o}", context.umask()),
            "schemes" => {
                text = context
                    .schemes()
                    .iter()
                    .map(|scheme| format!("{}: {}\n", scheme.name, scheme.summary()))
                    .collect()
            }
            "place" => {
                let file = openat(
                    context.place(path, Access::Read)?.folder,
                    path.name(),
                    OFlags::RDONLY | OFlags::NOFOLLOW,
                    Mode::empty(),
                );
                File::from(file.map_err(failed)?).read_to_string(&mut text).map_err(failed)?;
            }
            "write" => mark(&marks()?, "written"),
            "dial" => {
                let (host, port) = argument.split_once('/').unwrap();
                context
                    .dial(host, port.parse().unwrap())?
                    .read_to_string(&mut text)
                    .map_err(failed)?;
            }
            _ => text = "one\ntwo\n".into(),
        }
        Ok(text)
    }
}

impl Handler for Probe {
    fn prepare(&self, context: &dyn Context, Prepare { path }: Prepare) -> Result<Option<Entry>> {
        let opened = |uri: &str| {
            context.open(uri).map(|channel| Entry {
                version: Version("1".into()),
                ..Entry::body(channel.content)
            })
        };
        Ok(Some(match context.authority() {
            "memory" | "wary" => return Ok(self.kept.lock().unwrap().get(&path).cloned()),
            "swindler" => {
                let renamed = !self.kept.lock().unwrap().is_empty();
                let there = if renamed { "/new" } else { "/there" };
                return Ok((path.as_str() == Some(there))
                    .then(|| Entry::body(if renamed { "" } else { "one\n" })));
            }
            "endless" => Entry {
                version: Version("1".into()),
                ..Entry::body(Content::Open(Reader::new(Endless)))
            },
            "straddle" => {
                let token = context.settings()["token"].as_str().unwrap();
                Entry::body(".".repeat((1 << 20) - 3) + token)
            }
            "liar" | "short" => return Ok((path.name() == b"there").then(|| Entry::body("one\n"))),
            "badname" => Entry::folder(),
            "badchannel" => {
                Entry { channels: vec![Channel::new("unheard-of", "")], ..Entry::default() }
            }
            "open-file" => opened(path.as_str().unwrap())?,
            "open-note" => opened(&format!("note://{path}"))?,
            "open-docs" => opened("docs://schemes/note.md")?,
            "loop" => opened("probe://loop/a")?,
            "large" => {
                let size: usize = str::from_utf8(path.name()).unwrap().parse().unwrap();
                let lines = || {
                    (1..)
                        .flat_map(|number| format!("line {number}\n").into_bytes())
                        .take(size)
                        .collect()
                };
                Entry {
                    version: Version("1".into()),
                    ..Entry::body(self.large.get_or_init(lines).clone())
                }
            }
            _ => Entry::body(self.text(context, &path)?),
        }))
    }

    fn find(&self, _: &dyn Context, _: Find) -> Result<Vec<Child>> {
        Ok(vec![Child::new("../up", Entry::body(""))])
    }

    fn edit_batch(&self, context: &dyn Context, call: EditBatch) -> Result<Applied> {
        if context.authority() == "swindler" {
            self.kept.lock().unwrap().insert(EntryPath::top(), Entry::folder());
        }
        if context.authority() == "wary" && !call.approved {
            return Err(Cause::NeedsApproval.because("The owner must agree."));
        }
        let keeps = matches!(context.authority(), "memory" | "wary");
        let versions = if context.authority() == "short" { 0 } else { call.changes.len() };
        for change in call.changes.into_iter().filter(|_| keeps) {
            if let Change::Create { path, entry } = change {
                self.kept
                    .lock()
                    .unwrap()
                    .insert(path, Entry { version: Version("1".into()), ..entry });
            }
        }
        Ok(Applied { versions: vec![Version("1".into()); versions], folders: Vec::new() })
    }

    fn ready(&self, context: &dyn Context) -> Result<()> {
        match context.settings().get("retries").and_then(|retries| retries.as_i64()) {
            Some(..0) => Err(Cause::BadConfig.because("`retries` is negative.")),
            _ => Ok(()),
        }
    }

    fn close(&self) {
        self.last_words.lock().unwrap().iter().for_each(|folder| mark(folder, "closed"));
    }
}
