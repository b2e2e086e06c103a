//! What an index needs of the engine, so that it lists and decodes exactly as a scan does.

use std::io;

use urifs_api::IndexLimits;
use urifs_scheme::{Child, EntryPath, Reader, Result, Witness};

/// It acts with the owner's rights. A caller's own are applied to what an index gives back.
pub trait Origin: Send + Sync {
    /// Equal for origins under which the same entries are ignored.
    fn outlook(&self) -> &str;

    /// The scheme's listing of a folder, with its ignore rules applied.
    fn list(&self, folder: &EntryPath, witness: Witness) -> Result<Vec<Child>>;

    /// Hands a file's text to `take` in pieces, or says `false` if it is binary.
    fn text(&self, file: &Reader, take: &mut dyn FnMut(&str)) -> io::Result<bool>;

    /// Whether nothing may be kept of what is at this path.
    fn is_private(&self, path: &EntryPath) -> bool;

    fn limits(&self) -> IndexLimits;
}
