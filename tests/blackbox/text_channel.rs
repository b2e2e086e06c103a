//! `#text` of pages, documents and gzip files, sound and damaged.

use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::{binaries::*, fixture::*, query::*};

/// A file of each kind that says `words`, with its `#text`.
fn documents(words: &str) -> [(&'static str, Vec<u8>, String); 7] {
    let (html, line) = (format!("<script>x</script><h1>{words}</h1>"), format!("{words}\n"));
    let pages = format!("--- page 1 ---\nCover\n--- page 2 ---\n{words}\n");
    [
        ("a.docx", docx(words), line.clone()),
        ("a.html", html.clone().into(), format!("# {words}\n")),
        ("a.html.gz", gzip(html), format!("# {words}\n")),
        ("a.log.gz", [gzip(words), gzip("\n")].concat(), line.clone()),
        ("a.pdf", pdf(&["Cover", words]), pages.clone()),
        ("a.pdf.gz", gzip(pdf(&["Cover", words])), pages),
        ("a.txt", line.clone().into(), line),
    ]
}

#[test]
fn read_find_and_copy_give_the_text_of_the_source_as_it_is_now() {
    let world = world();
    let mut http = world.client();
    world.write("in/a.png", png(1, 1, 64));
    for words in ["First words", "Other words"] {
        for (name, bytes, text) in documents(words) {
            let (uri, copy) = (format!("in/{name}#text"), format!("{words}/{name}.txt"));
            world.write(format!("in/{name}"), bytes);
            let read = http.expect(200, "read", json!({"uri": uri}));
            assert_eq!((string(&read["content"]), string(&read["channel"])), (&*text, "text"));
            assert_eq!(output(&world, &["read", &uri]), text);
            http.expect(201, "copy", json!({"from": uri, "to": format!("{words}/")}));
            assert_eq!(world.read(copy), text.as_bytes());
        }
        let found = http.expect(200, "find", json!({"uri": "in/**/*#text", "pattern": words}));
        assert_eq!(
            paths(&world, &found),
            documents(words).map(|(name, ..)| format!("in/{name}#text"))
        );
        assert_eq!(found["skipped"]["binary"], 1);
        for row in rows(&found) {
            let scope = format!("{}@{}", string(&row["region"]), string(&row["rev"]));
            let read = http.expect(200, "read", json!({"uri": row["uri"], "scope": scope}));
            assert_eq!(read["content"], words);
        }
        let piped = output(&world, &["find", "**/*.pdf#text", "words"]);
        assert_eq!(piped, format!("in/a.pdf#text:4:7:{words}\n"));
    }
}

#[test]
fn a_change_that_keeps_the_size_and_the_time_is_seen() {
    let world = world();
    let (path, mut http) = (world.write("a.html", "<p>one"), world.client());
    let time = path.metadata().unwrap().modified().unwrap();
    assert_eq!(http.expect(200, "read", json!({"uri": "a.html#text"}))["content"], "one\n");
    world.write("a.html", "<p>two");
    fs::File::open(path).unwrap().set_modified(time).unwrap();
    assert_eq!(http.expect(200, "read", json!({"uri": "a.html#text"}))["content"], "two\n");
}

#[test]
fn a_page_keeps_its_tables_code_and_links() {
    let html = "<base href='https://example.org/d/'><nav><a href='../up'>Up</a></nav><article>\
        <table><tr><th>k<th>v<tr><td>a<td>1</table><pre><code>if a &lt; b:\n  go()</code></pre>";
    let text = output(&world_with(&[("a.html", html)]), &["read", "a.html#text"]);
    for part in
        ["[Up](https://example.org/up)", "| k | v |", "| a | 1 |", "```\nif a < b:\n  go()\n```"]
    {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn gzipped_data_is_queried_in_the_format_of_its_inner_name() {
    let world = world();
    world.write("a.jsonl.gz", gzip("{\"id\": 1}\n{\"id\": 2}\n"));
    world.write("b.csv.gz", gzip("id;é\n3;4\n"));
    world.write("c.xml.gz", gzip("<id/>"));
    let mut http = world.client();
    assert_eq!(values(&http.expect(200, "find", jsonpath("a.jsonl.gz#text", "$[*].id"))), [1, 2]);
    let found = http.expect(200, "find", jsonpath("*.gz#text", "$[*].id"));
    assert_eq!(column(&found, "text"), ["1", "2", "\"3\""]);
    assert_eq!(found["skipped"]["unparsable"], 0);
}

#[test]
fn a_damaged_document_is_422_and_a_search_names_it() {
    let (world, half) = (world(), |bytes: Vec<u8>| bytes[..bytes.len() / 2].to_vec());
    let damaged = [
        ("a.docx", half(docx("word"))),
        ("a.gz", half(gzip(numbered(100)))),
        ("a.pdf", half(pdf(&["word"]))),
        ("b.pdf", b"\0\x01 not a PDF".into()),
    ];
    let mut http = world.client();
    for (name, bytes) in &damaged {
        world.write(name, bytes);
        http.expect(422, "read", json!({"uri": format!("{name}#text")}));
    }
    world.write("sound.pdf", pdf(&["word"]));
    let found = http.expect(200, "find", json!({"uri": "*#text", "pattern": "word"}));
    assert_eq!(paths(&world, &found), ["sound.pdf#text"]);
    assert_eq!(found["skipped"]["unparsable"], 4);
    assert_eq!(found["skipped"]["failed"].as_array().unwrap().len(), 4);
}

/// The processes that a daemon has started and not yet waited for.
fn children(daemon: &serde_json::Value) -> Vec<Pid> {
    let child = |process: fs::DirEntry| {
        let status = fs::read_to_string(process.path().join("status")).ok()?;
        status.contains(&format!("\nPPid:\t{daemon}\n")).then_some(())?;
        Pid::from_raw(process.file_name().to_str()?.parse().ok()?)
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(child).collect()
}

#[test]
fn a_pdf_that_hangs_its_reader_is_504_and_leaves_no_process() {
    let world = world();
    world.write("endless.pdf", endless_pdf());
    world.write("sound.pdf", pdf(&["word"]));
    configure(&world, "timeout_seconds = 1");
    let (pid, mut http) = (world.status()["pid"].take(), world.client());
    http.expect(504, "read", json!({"uri": "endless.pdf#text"}));
    let found = http.expect(200, "find", json!({"uri": "e*.pdf#text", "pattern": "word"}));
    assert!(string(&found["skipped"]["failed"][0]["uri"]).ends_with("/endless.pdf#text"));
    assert_eq!(children(&pid), []);
    configure(&world, "");
    http.expect(200, "read", json!({"uri": "sound.pdf#text"}));
    assert_eq!(world.status()["pid"], pid);
}

#[test]
fn a_pdf_whose_reader_dies_is_422_and_the_daemon_goes_on() {
    let world = world();
    world.write("endless.pdf", endless_pdf());
    world.write("sound.pdf", pdf(&["word"]));
    let (pid, mut http) = (world.status()["pid"].take(), world.client());
    thread::scope(|scope| {
        scope.spawn(|| http.expect(422, "read", json!({"uri": "endless.pdf#text"})));
        eventually("the reader starts", || !children(&pid).is_empty());
        kill_process(children(&pid)[0], Signal::KILL).unwrap();
    });
    http.expect(200, "read", json!({"uri": "sound.pdf#text"}));
    assert_eq!(world.status()["pid"], pid);
}

#[test]
fn empty_elements_of_xhtml_do_not_take_in_the_page() {
    let page = "<html><head><title/><script src='a.js'/></head>\
        <body><textarea/><p>a<br/><![CDATA[b & c]]></p></body></html>";
    let world =
        world_with(&[("a.xhtml", page), ("a.html", &format!("<?xml version='1.0'?>{page}"))]);
    for uri in ["a.xhtml#text", "a.html#text"] {
        let text = output(&world, &["read", uri]);
        assert_eq!(text.lines().map(str::trim_end).collect::<Vec<_>>(), ["a", "b & c"]);
    }
}
