//! Small binary files, made without the product.

use std::io::{Cursor, Write};

use flate2::{Compression, write::GzEncoder};
use zip::{ZipWriter, write::SimpleFileOptions};

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// A Word document of one paragraph.
pub fn docx(text: &str) -> Vec<u8> {
    let namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
    let body = format!("<body><p><r><t>{text}</t></r></p></body>");
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    writer.start_file("word/document.xml", SimpleFileOptions::default()).unwrap();
    write!(writer, "<document xmlns='{namespace}'>{body}</document>").unwrap();
    writer.finish().unwrap().into_inner()
}

/// The start of a PNG with these sides, padded to `size` bytes.
pub fn png(width: u32, height: u32, size: usize) -> Vec<u8> {
    let sides = [width.to_be_bytes(), height.to_be_bytes()].concat();
    let mut bytes = [b"\x89PNG\r\n\x1A\n\0\0\0\x0DIHDR", &sides[..], b"\x08\x02\0\0\0"].concat();
    bytes.resize(size, 0);
    bytes
}

/// A PDF with a line of text on each page.
pub fn pdf(pages: &[&str]) -> Vec<u8> {
    let kids: String = (0..pages.len()).map(|index| format!("{} 0 R ", 3 + 2 * index)).collect();
    let font = "/Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >>";
    let page = |(index, text)| {
        [page(4 + 2 * index, font), stream("", &format!("BT /F 10 Tf ({text}) Tj ET"))]
    };
    assemble(&kids, pages.iter().enumerate().flat_map(page))
}

/// A PDF whose page draws a form ten times, which draws another ten times, and so on.
pub fn endless_pdf() -> Vec<u8> {
    let (calls, next) = ("/X Do ".repeat(10), |id: usize| format!("/XObject << /X {id} 0 R >>"));
    let form =
        |id: usize| stream(&format!("/Subtype /Form /Resources << {} >>", next(id + 1)), &calls);
    assemble("3 0 R", [page(4, &next(5)), stream("", &calls)].into_iter().chain((5..30).map(form)))
}

fn page(contents: usize, resources: &str) -> String {
    format!("<< /Type /Page /Parent 2 0 R /Contents {contents} 0 R /Resources << {resources} >> >>")
}

fn stream(entries: &str, content: &str) -> String {
    format!("<< {entries} /Length {} >>\nstream\n{content}\nendstream", content.len())
}

/// `objects` are numbered from 3, after the catalog and the tree of pages.
fn assemble(kids: &str, objects: impl Iterator<Item = String>) -> Vec<u8> {
    let count = kids.matches('R').count();
    let tree = format!("<< /Type /Pages /Kids [{kids}] /Count {count} /MediaBox [0 0 99 99] >>");
    let all = ["<< /Type /Catalog /Pages 2 0 R >>".into(), tree].into_iter().chain(objects);
    let (mut text, mut table) = ("%PDF-1.4\n".to_owned(), vec!["0000000000 65535 f \n".into()]);
    for object in all {
        let (id, offset) = (table.len(), text.len());
        text += &format!("{id} 0 obj\n{object}\nendobj\n");
        table.push(format!("{offset:010} 00000 n \n"));
    }
    let (size, start, table) = (table.len(), text.len(), table.concat());
    let trailer = format!("trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{start}\n%%EOF\n");
    format!("{text}xref\n0 {size}\n{table}{trailer}").into()
}
