//! A Word document's parts, with a form feed between each two. They are packed here, since no changed
//! archive would pass its checksums.

#![no_main]

use std::io::{Cursor, Write};

use urifs_derive::text::docx;
use urifs_fuzz::stop_after;
use zip::{ZipWriter, write::SimpleFileOptions};

const PARTS: [&str; 5] =
    ["document.xml", "styles.xml", "numbering.xml", "_rels/document.xml.rels", "footnotes.xml"];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, part) in PARTS.iter().zip(input.split(|byte| *byte == b'\x0C')) {
        archive.start_file(format!("word/{name}"), SimpleFileOptions::default()).unwrap();
        archive.write_all(part).unwrap();
    }
    for bytes in [input, &archive.finish().unwrap().into_inner()] {
        if let Ok(text) = docx(bytes, &stop_after(10_000)) {
            assert!(text.ends_with('\n'), "{text:?}");
            assert!(text.len() <= 1000 * input.len(), "{} bytes", text.len());
        }
    }
});
