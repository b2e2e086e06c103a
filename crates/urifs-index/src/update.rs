//! Reads a tree's dirty files into new segments. Only the threads that read are given a low priority.
//! They never hold the snapshot, so a FIND never waits for one of them.

use std::{
    fs::File,
    io,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    thread,
    time::Duration,
};

use crossbeam_channel::{RecvTimeoutError, Sender, unbounded};
use parking_lot::Mutex;
use urifs_scheme::{EntryPath, Progress, Reader};

use crate::{
    Origin,
    disk::{self, Drawer},
    segment::{Draft, Segment},
    snapshot::Snapshot,
    status::Status,
    system,
};

/// Each holds a draft of up to about 100 MiB.
const MOST_READERS: usize = 4;
/// A reader takes this many neighbours at a time, whose grams are alike and so pack well.
const RUN: usize = 256;
/// A larger file is always scanned.
const LARGEST: u64 = 1 << 30;
const TOO_LARGE: &str = "its index would pass `mebibytes` under `[index]` in config.toml, so FIND \
    scans the files that did not fit";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Urgency {
    /// Someone waits for it.
    Now,
    Background,
    /// In the background, and a file that has just changed is left, as it may well change again.
    Patient,
}

impl Urgency {
    /// How long until a file is to be read. A log that keeps growing is not read over and over.
    pub fn wait_for(self, file: &Status) -> Duration {
        let rest = Duration::from_secs(1 + (file.size >> 20)).saturating_sub(file.age());
        if self == Self::Patient { rest.max(file.settling()) } else { Duration::ZERO }
    }
}

enum News<'a> {
    Segment(io::Result<Box<Segment>>, Vec<&'a EntryPath>),
    Passed(&'a EntryPath),
    Deferred,
}

pub struct Update<'a> {
    pub snapshot: &'a Mutex<Snapshot>,
    pub drawer: &'a Drawer,
    pub urgency: Urgency,
    /// Is told of the progress, and says whether to go on.
    pub goes_on: &'a dyn Fn(Progress) -> bool,
}

struct Readers<'a> {
    files: &'a [EntryPath],
    origin: &'a dyn Origin,
    drawer: &'a Drawer,
    urgency: Urgency,
    taken: AtomicUsize,
    done: AtomicUsize,
    stops: AtomicBool,
}

impl Update<'_> {
    /// Says whether it came to its end. What it has finished is kept in any case.
    pub fn run(&self) -> io::Result<bool> {
        let (files, origin) = {
            let mut snapshot = self.snapshot.lock();
            snapshot.catch_up()?;
            snapshot.drop_wasteful_segments();
            (snapshot.dirty(true), snapshot.origin())
        };
        let (taken, done, stops) = Default::default();
        let Self { drawer, urgency, .. } = *self;
        let readers =
            Readers { files: &files, origin: &*origin, drawer, urgency, taken, done, stops };
        let count = thread::available_parallelism().map_or(1, usize::from).min(MOST_READERS);
        let progress = || Progress {
            done: readers.done.load(Relaxed) as u64,
            total: Some(files.len() as u64),
            message: "Indexing".into(),
        };
        let mut outcome = Ok(true);
        thread::scope(|scope| {
            let (sender, news) = unbounded();
            for sender in vec![sender; count.min(files.len().div_ceil(RUN))] {
                scope.spawn(|| readers.read(sender));
            }
            loop {
                match news.recv_timeout(Duration::from_millis(20)) {
                    Ok(News::Segment(Ok(segment), paths))
                        if drawer.make_room(origin.limits().bytes) =>
                    {
                        self.snapshot.lock().install(*segment, &paths)
                    }
                    Ok(News::Segment(Ok(segment), _)) => {
                        disk::remove_segment(&segment.path);
                        outcome = Err(io::Error::new(io::ErrorKind::StorageFull, TOO_LARGE));
                    }
                    Ok(News::Segment(Err(error), _)) => outcome = Err(error),
                    Ok(News::Passed(path)) => self.snapshot.lock().pass(path),
                    Ok(News::Deferred) => self.snapshot.lock().defer(),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break,
                }
                if outcome.is_ok() && !(self.goes_on)(progress()) {
                    outcome = Ok(false);
                }
                readers.stops.store(!matches!(outcome, Ok(true)), Relaxed);
            }
        });
        let mut snapshot = self.snapshot.lock();
        match outcome {
            Ok(false) => snapshot.defer(),
            Ok(true) => drop((self.goes_on)(progress())),
            // Reading them again would only fail again.
            Err(_) => files.iter().for_each(|path| snapshot.pass(path)),
        }
        outcome
    }
}

impl<'a> Readers<'a> {
    fn read(&self, news: Sender<News<'a>>) {
        if self.urgency != Urgency::Now {
            system::lower_priority();
        }
        let runs = std::iter::repeat_with(|| self.taken.fetch_add(RUN, Relaxed));
        let runs = runs.map_while(|start| self.files.get(start..)?.chunks(RUN).next());
        let mut files = runs.flatten().take_while(|_| !self.stops.load(Relaxed)).peekable();
        while files.peek().is_some() {
            let (mut draft, mut paths) = (Draft::default(), Vec::new());
            while let Some(path) = files.next_if(|_| !draft.is_full()) {
                match self.add(path, &mut draft) {
                    Ok(()) => paths.push(path),
                    Err(why) => drop(news.send(why)),
                }
                self.done.fetch_add(1, Relaxed);
            }
            if !paths.is_empty() {
                let _ = news.send(News::Segment(self.write(draft).map(Box::new), paths));
            }
        }
    }

    fn add(&self, path: &'a EntryPath, draft: &mut Draft) -> Result<(), News<'a>> {
        let file = (!self.origin.is_private(path)).then(|| system::open(path.as_path()).ok());
        let file = file.flatten().ok_or(News::Passed(path))?;
        let look = || {
            let status = system::status(Some(&file), b"", false).ok();
            status
                .filter(|status| status.is_file && status.size <= LARGEST)
                .ok_or(News::Passed(path))
        };
        let mut status = look()?;
        if !self.urgency.wait_for(&status).is_zero() {
            return Err(News::Deferred);
        } else if !status.settling().is_zero() {
            thread::sleep(status.settling());
            status = look()?;
        }
        let (stamp, file) =
            (status.settled().ok_or(News::Deferred)?, Reader::new(File::from(file)));
        draft.add(stamp, |take| self.origin.text(&file, take));
        Ok(())
    }

    fn write(&self, draft: Draft) -> io::Result<Segment> {
        let (path, file) = self.drawer.new_segment()?;
        let segment = draft.write(file).and_then(|()| Segment::open(&path));
        segment.inspect_err(|_| disk::remove_segment(&path))
    }
}
