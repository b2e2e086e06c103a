//! Entries above 32 MiB, which are never held whole.

use serde_json::json;

use crate::{fixture::*, sample::Encoding};

/// Checks every operation on a file of `count` lines that end in `ending`.
fn check_large(encoding: Encoding, count: usize, ending: &str) {
    let (world, padding) = (world(), "-".repeat(990));
    let line = |number: usize| format!("é😀 {number:06} {padding}");
    let lines =
        |first, last| (first..=last).map(|number| line(number) + ending).collect::<String>();
    let bom = encoding.encode("").len();
    let encode = |text: &str| encoding.encode(text).split_off(bom);
    let rest = encode(&(padding.clone() + ending));
    let mut parts = vec![encoding.encode("")];
    parts.extend(
        (1..=count).map(|number| [&encode(&format!("é😀 {number:06} "))[..], &rest].concat()),
    );
    assert!(world.write("a", parts.concat()).metadata().unwrap().len() > 32 << 20);
    let (mut http, middle) = (world.client(), count / 2);

    let read = http.expect(
        200,
        "read",
        json!({"uri": "a", "scope": format!("{middle},{}", middle + 200)}),
    );
    assert!(read["content"] == lines(middle, middle + 200));
    assert_eq!(read["lines"], json!({"start": middle, "end": middle + 200, "total": count}));
    let tail = http.expect(200, "read", json!({"uri": "a", "scope": "-3,-1"}));
    assert_eq!(tail["content"], lines(count - 2, count));

    let found =
        http.expect(200, "find", json!({"uri": "a", "pattern": "0[01]\\d{2}[05]0 ", "context": 2}));
    assert_eq!(found["total"], count.min(19_999) / 50);
    for (row, at) in rows(&found).iter().zip((50..).step_by(50)) {
        assert_eq!(
            (string(&row["region"]), string(&row["text"])),
            (&*format!("{at},4,{at},11"), &*line(at))
        );
        assert_eq!(row["before"], json!([line(at - 2), line(at - 1)]));
        assert_eq!(row["after"], json!([line(at + 1), line(at + 2)]));
    }

    let anchor = |line| format!("{line}@{}", string(&read["rev"]));
    http.expect(200, "edit", json!({"uri": "a", "scope": anchor(middle), "content": "one\n漢"}));
    http.expect(409, "edit", json!({"uri": "a", "scope": anchor(1), "content": "stale"}));
    http.expect(200, "edit", json!({"uri": "a", "scope": "-1", "content": "end"}));
    parts[middle] = encode(&format!("one{ending}漢{ending}"));
    parts.push(encode(&format!("end{ending}")));
    assert!(world.cli(&["read", "a"]).stdout == parts.concat(), "other bytes changed");
}

#[test]
fn a_large_utf8_file_is_read_searched_and_edited() {
    check_large(Encoding::Utf8, 34_010, "\n");
}

#[test]
fn a_large_utf16_file_is_read_searched_and_edited() {
    check_large(Encoding::Utf16Le, 17_010, "\r\n");
}

#[test]
fn sparse_matches_keep_their_lines_and_context_whatever_the_end_of_the_file_makes_its_encoding() {
    let (world, padding, count) = (world(), "-".repeat(990), 40_000_usize);
    let marked = [1, 131, 132, 133, 19_999, 20_000, 20_001, 20_003, 31_000, count];
    let line =
        |at: usize| format!("{at:06} {}{padding}", if marked.contains(&at) { "é" } else { "" });
    let text: String = (1..=count).map(|at| line(at) + "\n").collect();
    world.write("a", &text);
    let mut http = world.client();
    let found = http.expect(200, "find", json!({"uri": "a", "pattern": "é", "context": 300}));
    assert_eq!(column(&found, "region"), marked.map(|at| format!("{at},8,{at},9")));
    for (row, at) in rows(&found).iter().zip(marked) {
        assert!(
            row["before"]
                == (at.saturating_sub(300).max(1)..at).map(line).collect::<serde_json::Value>()
        );
        assert!(
            row["after"] == (at + 1..=count.min(at + 300)).map(line).collect::<serde_json::Value>()
        );
    }

    world.write(
        "a",
        [text.as_bytes(), &b"l'\xE9cole fran\xE7aise \xE0 c\xF4t\xE9\n".repeat(200)].concat(),
    );
    let found = http.expect(200, "find", json!({"uri": "a", "pattern": "Ã©"}));
    assert_eq!(column(&found, "region"), marked.map(|at| format!("{at},8,{at},10")));
}
