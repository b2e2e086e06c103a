//! A line on standard error that says how far a long request has come, for a person who watches.

use std::io::{self, IsTerminal, Write};

use urifs_scheme::Progress;

use crate::view::printable;

const ERASE: &str = "\r\x1B[K";

#[derive(Default)]
pub struct ProgressLine {
    is_shown: bool,
}

impl ProgressLine {
    pub fn show(&mut self, Progress { done, total, message }: &Progress) {
        if io::stderr().is_terminal() {
            let message: String = printable(message).chars().take(60).collect();
            let _ = write!(
                io::stderr(),
                "{ERASE}{message} {done}{}",
                total.map(|total| format!("/{total}")).unwrap_or_default()
            );
            self.is_shown = true;
        }
    }

    pub fn erase(&mut self) {
        if std::mem::take(&mut self.is_shown) {
            let _ = write!(io::stderr(), "{ERASE}");
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.erase();
    }
}
