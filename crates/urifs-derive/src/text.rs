//! The readable text of documents that are not plain text.

mod docx;
mod gzip;
mod html;
mod markup;
mod pdf;
mod watched;

pub use docx::docx;
pub use gzip::gunzip;
pub use html::{html, xhtml};
pub use pdf::pdf;
