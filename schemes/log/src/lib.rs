//! The `log` scheme: the journal, with an entry for each change or proposal.

use urifs_scheme::{Child, Context, Entry, Find, Handler, Prepare, Result, Scheme};

pub fn scheme() -> Scheme {
    Scheme::new(include_str!("../manifest.toml"), include_str!("../docs/log.md"), Log)
}

struct Log;

impl Handler for Log {
    fn prepare(&self, context: &dyn Context, call: Prepare) -> Result<Option<Entry>> {
        match call.path.as_str().map(|path| &path[1..]).filter(|_| context.authority().is_empty()) {
            None => Ok(None),
            Some("") => Ok(Some(Entry::folder())),
            Some(op) => Ok(context.operations(Some(op))?.pop().map(|operation| operation.entry)),
        }
    }

    fn find(&self, context: &dyn Context, _: Find) -> Result<Vec<Child>> {
        context.operations(None)
    }

    fn authorities(&self, _: &dyn Context) -> Result<Vec<Child>> {
        Ok(vec![Child::new("", Entry::folder())])
    }
}
