//! HTML as Markdown. Every text is a page, so only a limit may refuse one.

#![no_main]

use urifs_derive::{Error, text::html};
use urifs_fuzz::stop_after;

libfuzzer_sys::fuzz_target!(|source: &str| {
    let base = "https://example.org/a/b".parse().unwrap();
    match html(source, Some(&base), &stop_after(100)) {
        Ok(text) => assert_eq!(text, format!("{}\n", text.trim())),
        Err(error) => assert!(!matches!(error, Error::Damaged(_)), "{error}"),
    }
});
