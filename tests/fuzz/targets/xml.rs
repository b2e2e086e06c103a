//! XML with its DTD, entities and namespaces.

#![no_main]

use urifs_fuzz::markup::check_document;
use urifs_query::Format;

libfuzzer_sys::fuzz_target!(|source: &str| {
    check_document(Format::Xml, source);
});
