//! The built-in schemes. One more is one more line.

use urifs_engine::Registry;
use urifs_scheme::Result;

pub fn registry() -> Result<Registry> {
    Registry::new([
        urifs_scheme_file::scheme(),
        urifs_scheme_note::scheme(),
        urifs_scheme_docs::scheme(),
    ])
}
