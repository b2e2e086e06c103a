//! The outside programs and data that `tests/outside/install.sh` has put in place.

use std::path::PathBuf;

/// Where `URIFS_TEST_<name>` says that something is.
pub fn outside(name: &str) -> PathBuf {
    let path = std::env::var_os(format!("URIFS_TEST_{name}"));
    path.expect("this is run by tests/outside/run or tests/bench/run, which install what it needs")
        .into()
}
