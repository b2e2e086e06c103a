//! A Word document as Markdown-like text.

mod numbering;
mod package;
mod paragraph;
mod story;
mod styles;
mod xml;

use std::collections::HashSet;

use self::{numbering::Numbering, package::Package, story::Story, styles::Styles};
use crate::{Error, Stop};

/// The kinds of part whose text follows the body, each under a mark line.
const AFTER_BODY: [(&str, &str); 6] = [
    ("footnotes", "footnotes"),
    ("endnotes", "endnotes"),
    ("comments", "comments"),
    ("header", "header"),
    ("footer", "footer"),
    ("diagramData", "diagram"),
];

pub fn docx(bytes: &[u8], stop: Stop) -> Result<String, Error> {
    let mut package = Package::open(bytes, stop)?;
    let main = package.relations("")?.parts("officeDocument").next();
    let main = main.unwrap_or_else(|| "word/document.xml".into());
    let related = package.relations(&main)?;
    let (mut styles, mut numbering) = (Styles::default(), Numbering::default());
    let part = |kind| related.parts(kind).next().unwrap_or_else(|| format!("word/{kind}.xml"));
    package.walk(&part("styles"), |token| styles.take(token))?;
    package.walk(&part("numbering"), |token| numbering.take(token))?;

    let mut read = |part: &str| {
        let relations = package.relations(part)?;
        let mut story = Story::new(&styles, &mut numbering, &relations);
        let root = package.walk(part, |token| story.take(token))?;
        Ok((root, story.finish()?))
    };
    let (root, mut text) = read(&main)?;
    if root.as_deref() != Some("document") {
        return Err(Error::Damaged("it holds no Word document".into()));
    }
    // Each section may have its own copy of the same header.
    let mut seen = HashSet::from([String::new()]);
    for (kind, mark) in AFTER_BODY {
        for part in related.parts(kind) {
            let (_, story) = read(&part)?;
            if seen.insert(story.clone()) {
                text += &format!("\n\n--- {mark} ---\n{story}");
            }
        }
    }
    Ok(format!("{}\n", text.trim_start_matches('\n')))
}
