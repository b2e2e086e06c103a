//! Outlines and syntax errors. The first line is the extension of the text after it.

#![no_main]

use urifs_derive::{
    Language,
    outline::{self, Heading},
};
use urifs_fuzz::{check_span, stop_after};
use urifs_query::{Format, Fuel, headings};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let Some((extension, source)) = input.split_once('\n') else { return };
    let items = match (extension, Language::of_extension(extension)) {
        (_, Some(language)) => {
            if let Ok(Some((at, _))) = language.first_error(source, &stop_after(1000)) {
                check_span(source, &(at..at));
            }
            outline::symbols(language, source, &stop_after(1000)).unwrap_or_default()
        }
        ("md", _) => outline::markdown(source),
        ("rst", _) => outline::restructured_text(source),
        ("html", _) => {
            let found =
                headings(Format::Html, source, &Fuel::new(&stop_after(4))).unwrap_or_default();
            let heading = |(start, level, title)| Heading { start, level, title };
            outline::sections(found.into_iter().map(heading).collect(), source.len())
        }
        _ => return,
    };
    // The last may be the notice of a syntax error.
    let parts = &items[..items.len()
        - usize::from(items.last().is_some_and(|last| last.label.starts_with("(symbols may")))];
    assert!(parts.is_sorted_by_key(|item| item.range.start), "{items:?}");
    for item in &items {
        check_span(source, &item.range);
        assert!(!item.label.contains(['\r', '\n']), "{item:?}");
    }
});
