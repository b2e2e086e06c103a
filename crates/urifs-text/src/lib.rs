//! Text as urifs addresses it: scopes, encodings, edits as byte splices, and the mapping of an
//! anchor through changes. Nothing here does I/O.

mod align;
mod declaration;
mod edit;
mod encoding;
mod error;
mod lines;
mod nearest;
mod occurrences;
mod rev;
mod scope;
mod selection;
mod shift;
mod span;
mod spelled;
mod spliced;
mod text;

pub use align::{Alignment, LineHashes};
pub use edit::{Edit, Edited, splice};
pub use encoding::{Census, Encoding};
pub use error::{EditError, RangeError};
pub use lines::{Breaks, Cursor, Flat, Lines};
pub use nearest::Nearest;
pub use rev::Rev;
pub use scope::{Anchor, Position, Region, Scope, ScopeError};
pub use selection::{Budget, Selection};
pub use shift::{Lost, Shift};
pub use span::{Extent, Purpose, Span};
pub use text::Text;
