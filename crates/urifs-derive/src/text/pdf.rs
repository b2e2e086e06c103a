//! The text of a PDF, page by page.

mod script;
mod typesetter;

use std::panic::{AssertUnwindSafe, catch_unwind};

use pdf_extract::{Document, Object, ObjectId, Stream, dictionary, output_doc};

use self::{script::Script, typesetter::Typesetter};
use crate::Error;

/// Each page comes under a line `--- page N ---`. Nothing here bounds time or memory, and the
/// libraries panic on some input, so the caller should use a process of its own.
pub fn pdf(bytes: &[u8]) -> Result<String, Error> {
    let mut document = load(bytes)?;
    let pages: Vec<_> = document.page_iter().collect();
    let stage = Stage::new(&mut document);
    let (mut text, mut any_read) = (String::new(), false);
    for (number, page) in (1..).zip(&pages) {
        let mut typesetter = Typesetter::default();
        let show = AssertUnwindSafe(|| stage.show(&mut document, *page, &mut typesetter));
        let whole = catch_unwind(show).unwrap_or(false);
        let lines = typesetter.finish();
        any_read |= whole || !lines.is_empty();
        let remark = match (whole, lines.is_empty()) {
            (true, false) => "",
            (true, true) => "(This page has no text. It may be a scan.)\n",
            (false, false) => "(Part of this page could not be read.)\n",
            (false, true) => "(This page could not be read.)\n",
        };
        text += &format!("--- page {number} ---\n{lines}{remark}");
    }
    match (any_read, pages.is_empty()) {
        (true, _) => Ok(text),
        (false, true) => Err(Error::Damaged("it has no pages".into())),
        (false, false) => Err(Error::Damaged("none of its pages can be read".into())),
    }
}

fn load(bytes: &[u8]) -> Result<Document, Error> {
    let locked = || Error::Damaged("it is encrypted with a password".into());
    // Loading tries the empty password, and leaves the document encrypted if that fails.
    match catch_unwind(|| Document::load_mem(bytes)) {
        Ok(Ok(document)) if document.is_encrypted() => Err(locked()),
        Ok(Ok(document)) => Ok(document),
        Ok(Err(pdf_extract::Error::InvalidPassword | pdf_extract::Error::Decryption(_))) => {
            Err(locked())
        }
        Ok(Err(error)) => Err(Error::Damaged(format!("its PDF structure is broken ({error})"))),
        Err(_) => Err(Error::Damaged("its PDF structure is broken".into())),
    }
}

/// A page tree of one page, on which each real page is shown in turn. The library walks the whole
/// tree to find any one page, which would take quadratic time.
struct Stage {
    page: ObjectId,
    content: ObjectId,
}

impl Stage {
    fn new(document: &mut Document) -> Self {
        // A damaged file may hold objects past the count that it declares.
        document.max_id = document.objects.keys().next_back().map_or(0, |id| id.0);
        let stage = Self { page: document.new_object_id(), content: document.new_object_id() };
        let tree = document.add_object(dictionary! { "Kids" => vec![stage.page.into()] });
        let catalog = document.add_object(dictionary! { "Pages" => tree });
        document.trailer.set("Root", catalog);
        stage
    }

    /// Whether all of the page could be read.
    fn show(&self, document: &mut Document, page: ObjectId, typesetter: &mut Typesetter) -> bool {
        let Script { content, fonts, whole } = Script::of_page(document, page);
        let page = dictionary! {
            "Type" => "Page",
            "MediaBox" => vec![Object::from(0); 4],
            "Resources" => dictionary! { "Font" => fonts },
            "Contents" => self.content,
        };
        document.set_object(self.page, page);
        document.set_object(self.content, Stream::new(dictionary! {}, content));
        output_doc(document, typesetter).is_ok() && whole
    }
}
