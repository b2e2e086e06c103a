//! `#hex`, against a plain dump of the same bytes.

use serde_json::json;

use crate::fixture::*;

fn dump(bytes: &[u8], offset: usize) -> String {
    let line = |(row, offset): (&[u8], usize)| {
        let codes: String = row.iter().map(|byte| format!("{byte:02x} ")).collect();
        let shown = |byte: &u8| if (32..127).contains(byte) { char::from(*byte) } else { '.' };
        format!("{offset:08x}  {codes:48} |{}|\n", row.iter().map(shown).collect::<String>())
    };
    bytes.chunks(16).zip((offset..).step_by(16)).map(line).collect()
}

#[test]
fn every_byte_is_shown_at_any_length() {
    let world = world();
    let mut http = world.client();
    for length in [0, 1, 15, 16, 17, 256, 70_001] {
        let bytes: Vec<_> = (0..=255).cycle().take(length).collect();
        world.write("a", &bytes);
        assert!(http.expect(200, "read", json!({"uri": "a#hex"}))["content"] == dump(&bytes, 0));
        assert!(output(&world, &["read", "a#hex"]) == dump(&bytes, 0), "{length}");
    }
}

#[test]
fn a_dump_of_over_32_mib_is_read_searched_and_copied() {
    let (world, rows) = (world(), 440_000);
    let mut bytes = vec![0xAB; rows * 16 + 5];
    bytes[430_000 * 16..][..6].copy_from_slice(b"needle");
    world.write("a", &bytes);
    let mut http = world.client();
    let mut read = |scope| http.expect(200, "read", json!({"uri": "a#hex", "scope": scope}));
    let (middle, line) = (read("430001"), dump(&bytes[430_000 * 16..][..16], 430_000 * 16));
    assert_eq!((&middle["content"], &middle["lines"]["total"]), (&json!(line), &json!(rows + 1)));
    let tail = dump(&bytes[(rows - 1) * 16..], (rows - 1) * 16);
    assert_eq!(read("-2,-1")["content"], tail);
    let found = http.expect(200, "find", json!({"uri": "a#hex", "pattern": "6e 65 65"}));
    assert_eq!(column(&found, "region"), ["430001,11,430001,19"]);
    http.expect(201, "copy", json!({"from": "a#hex", "to": "b"}));
    let copy = world.read("b");
    assert!(copy.len() > 32 << 20 && copy.len() == (rows - 1) * line.len() + tail.len());
    assert!(copy.ends_with(tail.as_bytes()));
}
