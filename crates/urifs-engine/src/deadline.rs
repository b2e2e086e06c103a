//! The time that parsing, querying or converting one entry may take.

use std::time::{Duration, Instant};

use urifs_scheme::{Cause, Problem};

use crate::Session;

/// A large entry gets one more second for each this many bytes.
const BYTES_A_SECOND: u64 = 4 << 20;

pub(crate) struct Deadline<'a> {
    session: &'a Session,
    start: Instant,
    allowed: Duration,
}

impl Session {
    /// For work that starts now, on an entry of that size.
    pub(crate) fn deadline(&self, size: u64) -> Deadline<'_> {
        let allowed =
            self.policy.rules.timeout.saturating_add(Duration::from_secs(size / BYTES_A_SECOND));
        Deadline { session: self, start: Instant::now(), allowed }
    }
}

impl Deadline<'_> {
    /// Also true once the caller has hung up.
    pub fn is_over(&self) -> bool {
        self.start.elapsed() >= self.allowed || self.session.requester.has_gone()
    }

    /// The problem of `work` that was stopped.
    pub fn problem(&self, work: &str, advice: &str) -> Problem {
        let seconds = self.allowed.as_secs();
        match self.start.elapsed() >= self.allowed {
            true => {
                Cause::TimedOut.because(format!("{work} did not end within {seconds} s; {advice}."))
            }
            false => Cause::Cancelled.because("The caller hung up."),
        }
    }
}
