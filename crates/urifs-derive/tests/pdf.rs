//! The text of PDFs.

use pdf_extract::{
    Document, EncryptionState, EncryptionVersion, Object, Permissions, Stream, dictionary,
};
use urifs_derive::{Error, text::pdf};

/// Pages with these operators. `/F` is a font, and `/Form` draws code 1 in another font of that
/// name, where it is the ligature fi.
fn document(pages: &[&str]) -> Document {
    let mut document = Document::with_version("1.5");
    let font = dictionary! { "Type" => "Font", "Subtype" => "Type1", "BaseFont" => "Helvetica" };
    let mut other = font.clone();
    other.set("Encoding", dictionary! { "Differences" => vec![1.into(), "fi".into()] });
    let form = dictionary! {
        "Subtype" => "Form",
        "Resources" => dictionary! { "Font" => dictionary! { "F" => other } },
    };
    let form = document.add_object(Stream::new(form, b"BT /F 10 Tf (\\001t) Tj ET".into()));
    let tree = document.new_object_id();
    let mut page = |operators: &&str| {
        let content = document.add_object(Stream::new(dictionary! {}, operators.as_bytes().into()));
        document
            .add_object(dictionary! { "Type" => "Page", "Parent" => tree, "Contents" => content })
            .into()
    };
    let kids: Vec<Object> = pages.iter().map(&mut page).collect();
    let resources = dictionary! {
        "Font" => dictionary! { "F" => font },
        "XObject" => dictionary! { "Form" => form },
    };
    document.set_object(
        tree,
        dictionary! { "Type" => "Pages", "Kids" => kids, "Resources" => resources },
    );
    let catalog = document.add_object(dictionary! { "Type" => "Catalog", "Pages" => tree });
    document.trailer.set("Root", catalog);
    document
}

fn read(mut document: Document) -> Result<String, Error> {
    let mut bytes = Vec::new();
    document.save_to(&mut bytes).unwrap();
    pdf(&bytes)
}

#[track_caller]
fn check(operators: &str, text: &str) {
    assert_eq!(read(document(&[operators])).unwrap(), format!("--- page 1 ---\n{text}\n"));
}

const HELLO: &str = "BT /F 10 Tf (Hello) Tj ET";
const BROKEN: &str = "BT /Absent 10 Tf (lost) Tj ET";

#[test]
fn every_page_is_accounted_for() {
    let text = "--- page 1 ---\n(This page could not be read.)\n\
        --- page 2 ---\n(This page has no text. It may be a scan.)\n\
        --- page 3 ---\nHello\n(Part of this page could not be read.)\n\
        --- page 4 ---\nHello\n";
    assert_eq!(read(document(&[BROKEN, "", &format!("{HELLO} {BROKEN}"), HELLO])).unwrap(), text);
}

#[test]
fn a_file_with_no_readable_page_is_damaged() {
    for result in [read(document(&[BROKEN])), read(document(&[])), pdf(b"%PDF-1.4\n")] {
        assert!(matches!(result, Err(Error::Damaged(_))), "{result:?}");
    }
}

#[test]
fn gaps_part_words_lines_and_paragraphs() {
    check(
        "BT /F 10 Tf 12 TL [(a) -20 (b) -300 (c)] TJ (d) ' 0 -500 Td (e\\000) Tj ET",
        "ab c\nd\n\ne",
    );
}

#[test]
fn rotated_text_keeps_its_words() {
    check("BT /F 10 Tf 0 1 -1 0 0 0 Tm [(ab) -300 (c)] TJ 0 -12 Td (d) Tj ET", "ab c\nd");
}

#[test]
fn a_form_uses_its_own_fonts_and_ligatures_become_letters() {
    check(&format!("/Unknown cs {HELLO} 1 0 0 1 0 -12 cm /Form Do"), "Hello\nfit");
}

#[test]
fn only_the_empty_password_opens_a_file() {
    let encrypted = |user_password| {
        let mut document = document(&[HELLO]);
        document.trailer.set("ID", vec![Object::string_literal("id"); 2]);
        let version = EncryptionVersion::V2 {
            document: &document,
            owner_password: "owner",
            user_password,
            key_length: 128,
            permissions: Permissions::all(),
        };
        let state = EncryptionState::try_from(version).unwrap();
        document.encrypt(&state).unwrap();
        read(document)
    };
    assert_eq!(encrypted("").unwrap(), "--- page 1 ---\nHello\n");
    assert_eq!(encrypted("secret"), Err(Error::Damaged("it is encrypted with a password".into())));
}
