//! The content of gzip files.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use urifs_derive::{Error, text::gunzip};

fn pack(content: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn all_members_are_read_and_padding_is_not() {
    let long = b"line\n".repeat(5000);
    let file = [pack(b"one\n"), pack(b""), pack(&long), vec![0; 20_000]].concat();
    assert_eq!(gunzip(&file, &|| false), Ok(Some([b"one\n", &long[..]].concat())));
}

#[test]
fn a_cut_a_wrong_checksum_and_trailing_junk_are_damage() {
    let file = pack(b"some text");
    let mut wrong = file.clone();
    wrong[file.len() - 6] ^= 1;
    let cuts = (0..file.len()).map(|length| file[..length].to_vec());
    for bad in cuts.chain([wrong, [&file[..], b"and some junk"].concat()]) {
        assert!(matches!(gunzip(&bad, &|| false), Err(Error::Damaged(_))), "{bad:?}");
    }
}

#[test]
fn binary_content_is_told_from_its_start_alone() {
    let file = pack(&[0; 1 << 20]);
    assert_eq!(gunzip(&file[..file.len() - 9], &|| false), Ok(None));
}

#[test]
fn documents_and_wide_text_are_not_binary() {
    for content in [&b"%PDF-1.4\0"[..], b"PK\x03\x04\0", b"\xFF\xFEa\0"] {
        assert_eq!(gunzip(&pack(content), &|| false), Ok(Some(content.into())));
    }
}

#[test]
fn a_stop_is_not_damage() {
    assert_eq!(gunzip(&pack(b"text"), &|| true), Err(Error::Stopped));
}
