//! The `hello` scheme.

use urifs_scheme::{Context, Entry, Handler, Prepare, Result};

urifs_scheme::export!(include_str!("../manifest.toml"), include_str!("../docs/scheme.md"), Scheme);

struct Scheme;

impl Handler for Scheme {
    /// Gives what is at a path, or `None` if nothing is.
    fn prepare(&self, context: &dyn Context, call: Prepare) -> Result<Option<Entry>> {
        let (authority, path) = (context.authority(), call.path);
        Ok(Some(Entry::body(format!("Greetings!\nauthority: {authority}\npath: {path}\n"))))
    }
}

#[test]
fn an_entry_names_its_path() -> Result<()> {
    let call = Prepare { path: urifs_scheme::EntryPath::new("/a") };
    let entry = Scheme.prepare(&urifs_scheme::Detached("example"), call)?.unwrap();
    let text = entry.channels[0].content.open()?.range(0..1000).unwrap();
    assert!(text.ends_with(b"path: /a\n"));
    Ok(())
}
