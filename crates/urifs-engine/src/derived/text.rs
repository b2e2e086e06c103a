//! `#text`: what a reader would see of a page or a document, and what a gzip file holds. For any
//! other text it is that text, so that one search covers a folder of mixed formats.

use urifs_derive::{Error, text};
use urifs_scheme::{Bytes, Cause, Problem, Result};
use urifs_text::{Census, Encoding, Text};

use super::{Made, PLAIN, XHTML};
use crate::{content::Snapshot, deadline::Deadline, entries};

const MARKDOWN: &str = "text/markdown; charset=utf-8";
const HEAD: u64 = 8 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Conversion {
    Html,
    Xhtml,
    Pdf,
    Docx,
    Gzip,
}

impl Conversion {
    fn of(mimetype: &str, head: &[u8]) -> Option<Self> {
        Some(match &*mimetype.split(';').next()?.trim().to_ascii_lowercase() {
            _ if head.starts_with(b"\x1F\x8B") => Self::Gzip,
            _ if head.starts_with(b"%PDF-") => Self::Pdf,
            "application/pdf" => Self::Pdf,
            "application/gzip" => Self::Gzip,
            "text/html" => Self::Html,
            XHTML => Self::Xhtml,
            other
                if other.contains(".wordprocessingml.")
                    || other.starts_with("application/vnd.ms-word.") =>
            {
                Self::Docx
            }
            _ => return None,
        })
    }

    fn name(self) -> &'static str {
        match self {
            Self::Html => "HTML",
            Self::Xhtml => "XHTML",
            Self::Pdf => "PDF",
            Self::Docx => "DOCX",
            Self::Gzip => "gzip",
        }
    }
}

fn is_binary(head: &[u8]) -> bool {
    Encoding::choose(head, None, || Result::<_>::Ok(Census::default()))
        .is_ok_and(|choice| choice.is_none())
}

impl Snapshot<'_> {
    /// Whether it is a PDF or DOCX, of whose bytes a model can make nothing.
    pub fn is_packed_document(&self) -> Result<bool> {
        let head = self.head(HEAD)?;
        let is_named = || {
            matches!(
                Conversion::of(&self.mimetype(), &head),
                Some(Conversion::Pdf | Conversion::Docx)
            )
        };
        Ok(head.starts_with(b"%PDF-") || is_binary(&head) && is_named())
    }

    fn no_text(&self) -> Problem {
        Cause::WrongKind.because(format!(
            "{} is binary, and has no `#text`, which is for HTML, PDF, DOCX and gzipped \
             text; `#hex` shows its bytes.",
            self.name()
        ))
    }

    /// `None` if it is text already.
    pub(super) fn conversion(&self) -> Result<Option<Conversion>> {
        let head = self.head(HEAD)?;
        match Conversion::of(&self.mimetype(), &head) {
            None if is_binary(&head) => Err(self.no_text()),
            conversion => Ok(conversion),
        }
    }

    pub(super) fn convert(&self, conversion: Conversion, deadline: &Deadline) -> Result<Made> {
        self.convert_bytes(conversion, self.whole()?, deadline)
    }

    fn convert_bytes(
        &self,
        conversion: Conversion,
        bytes: Bytes,
        deadline: &Deadline,
    ) -> Result<Made> {
        let (stop, failed) = (
            || deadline.is_over(),
            |error: Error| self.unconvertible(conversion.name(), error, deadline),
        );
        let (mimetype, text) = match conversion {
            Conversion::Pdf => (PLAIN, (self.session.engine.derivations.read_pdf)(&bytes, &stop)),
            Conversion::Docx => (MARKDOWN, text::docx(&bytes, &stop)),
            Conversion::Html | Conversion::Xhtml => {
                // Links between local files stay as they are written, and so still work in a copy.
                let page = self.target.shown.to_string();
                let base = url::Url::parse(&page).ok().filter(|_| !self.target.scheme.is_local());
                let html = Text::decode(&bytes, self.charset()).ok_or_else(|| self.no_text())?;
                let convert = if conversion == Conversion::Html { text::html } else { text::xhtml };
                (MARKDOWN, convert(html.as_str(), base.as_ref(), &stop))
            }
            Conversion::Gzip => {
                let bytes = Bytes::from(
                    text::gunzip(&bytes, &stop).map_err(failed)?.ok_or_else(|| self.no_text())?,
                );
                let inner = self.target.shown.path.as_path().with_extension("");
                let mimetype = entries::guess(&inner.as_path().into()).unwrap_or("text/plain");
                return match Conversion::of(mimetype, &bytes)
                    .filter(|inner| *inner != Conversion::Gzip)
                {
                    Some(inner) => self.convert_bytes(inner, bytes, deadline),
                    None if is_binary(&bytes) => Err(self.no_text()),
                    None => Ok(Made { mimetype, bytes }),
                };
            }
        };
        Ok(Made { mimetype, bytes: text.map_err(failed)?.into() })
    }
}
