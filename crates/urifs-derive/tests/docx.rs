//! Word documents as text.

use std::io::{Cursor, Write};

use urifs_derive::{Error, text::docx};
use zip::{ZipWriter, write::SimpleFileOptions};

fn archive(parts: &[(String, String)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in parts {
        writer.start_file(name, SimpleFileOptions::default()).unwrap();
        writer.write_all(xml.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// A document in the strict form, with a related part of each given kind.
fn document(body: &str, related: &[(&str, &str)]) -> Vec<u8> {
    let namespace = "http://purl.oclc.org/ooxml/wordprocessingml/main";
    let part = |root: &str, xml: &str| {
        let xml = format!("<x:{root} xmlns:x='{namespace}' xmlns='{namespace}'>{xml}</x:{root}>");
        (format!("word/{root}.xml"), xml)
    };
    let relation = |id: &str, kind: &str, target: &str| {
        let kind = format!("http://purl.oclc.org/ooxml/officeDocument/relationships/{kind}");
        format!("<Relationship Id='{id}' Type='{kind}' Target='{target}'/>")
    };
    let mut parts = vec![part("document", &format!("<body>{body}</body>"))];
    let mut relations = relation("web", "hyperlink", "https://example.org/?a&amp;b");
    for (kind, xml) in related {
        parts.push(part(kind, xml));
        relations += &relation(kind, kind, &format!("../word/{kind}.xml"));
    }
    let relations = format!("<Relationships>{relations}</Relationships>");
    parts.push(("word/_rels/document.xml.rels".into(), relations));
    archive(&parts)
}

fn run(text: &str) -> String {
    format!("<r><t>{text}</t></r>")
}

fn paragraph(properties: &str, text: &str) -> String {
    format!("<p><pPr>{properties}</pPr>{}</p>", run(text))
}

#[track_caller]
fn check(body: &str, related: &[(&str, &str)], text: &str) {
    assert_eq!(docx(&document(body, related), &|| false).unwrap(), format!("{text}\n"));
}

#[test]
fn tabs_and_breaks_are_text_and_tab_stops_are_not() {
    let body = "<x:p><pPr><tabs><tab/></tabs></pPr><r><x:t>a &amp; \
         &#233;</x:t><tab/><t>b</t><br/><t>c</t></r></x:p><p/>";
    check(&(body.to_owned() + &paragraph("", "d")), &[], "a & é\tb\nc\n\nd");
}

#[test]
fn headings_are_known_by_name_by_level_and_by_descent() {
    let styles = "<style x:styleId='berschrift2'><name x:val='heading 2'/></style>\
        <style x:styleId='Mine'><name x:val='Mine'/><basedOn x:val='berschrift2'/></style>\
        <style x:styleId='Toc'><basedOn x:val='Mine'/><pPr><outlineLvl x:val='9'/></pPr></style>\
        <style x:styleId='Loop'><basedOn x:val='Loop'/></style>";
    let styled = ["Heading1", "berschrift2", "Mine", "Toc", "Loop"]
        .map(|id| paragraph(&format!("<pStyle x:val='{id}'/>"), id));
    let body = styled.concat() + &paragraph("<outlineLvl x:val='2'/>", "Own");
    check(
        &body,
        &[("styles", styles)],
        "# Heading1\n\n## berschrift2\n\n## Mine\n\nToc\n\nLoop\n\n### Own",
    );
}

#[test]
fn list_items_are_counted_and_indented() {
    let numbering = "<abstractNum x:abstractNumId='7'>\
        <lvl x:ilvl='0'><start x:val='3'/><numFmt x:val='decimal'/></lvl>\
        <lvl x:ilvl='1'><numFmt x:val='bullet'/></lvl></abstractNum>\
        <num x:numId='1'><abstractNumId x:val='7'/></num>";
    let items = [(0, "a"), (1, "b"), (0, "c")].map(|(level, text)| {
        paragraph(&format!("<numPr><ilvl x:val='{level}'/><numId x:val='1'/></numPr>"), text)
    });
    check(&items.concat(), &[("numbering", numbering)], "3. a\n    - b\n4. c");
}

#[test]
fn tables_keep_their_columns() {
    let [a, b, c, d] = ["a|", "b", "c", "d"].map(|text| paragraph("", text));
    let body = format!(
        "<tbl><tr><tc><tcPr><gridSpan \
         x:val='2'/></tcPr>{a}</tc></tr><tr><tc>{b}{c}</tc><tc>{d}</tc></tr></tbl>"
    );
    check(&body, &[], "| a\\| |  |\n| --- | --- |\n| b<br>c | d |");
}

#[test]
fn links_have_their_targets_and_fields_only_their_results() {
    let field = |instruction: &str, result: &str| {
        let [begin, separate, end] = ["begin", "separate", "end"]
            .map(|kind| format!("<r><fldChar x:fldCharType='{kind}'/></r>"));
        format!(
            "<p>{begin}<r><instrText>{instruction}</instrText></r>{separate}{}{end}</p>",
            run(result)
        )
    };
    let link = format!("<p><hyperlink x:id='web'>{}</hyperlink></p>", run("a"));
    let body = link + &field(" HYPERLINK \"http://b/\" ", "b") + &field("PAGE", "4");
    check(&body, &[], "[a](https://example.org/?a&b)\n\n[b](http://b/)\n\n4");
}

#[test]
fn tracked_changes_read_as_accepted() {
    let body = "<p><ins><r><t>new</t></r></ins><del><r><delText>old</delText><br/></r></del>\
        <moveFrom><r><t>gone</t></r></moveFrom><moveTo><r><t>er</t></r></moveTo></p>";
    check(body, &[], "newer");
}

#[test]
fn a_text_box_comes_once_and_a_fallback_only_if_it_alone_has_text() {
    let forms = |choice: &str, fallback: &str| {
        format!(
            "<AlternateContent><Choice>{choice}</Choice><Fallback>{fallback}</Fallback></AlternateContent>"
        )
    };
    let boxed = format!("<txbxContent>{}</txbxContent>", paragraph("", "box"));
    let body =
        format!("<p>{}{}{}</p>", run("a"), forms(&boxed, &boxed), forms("<symEx/>", "<t>☺</t>"));
    check(&body, &[], "a☺\n\nbox");
}

#[test]
fn notes_and_margins_follow_the_body() {
    let body = "<p><r><t>a</t><footnoteReference x:id='2'/><commentReference x:id='0'/></r></p>";
    let [b, c, d, e, f] = [" b", "c", "d", "e", "f"].map(|text| paragraph("", text));
    let related = [
        ("footer", &*f),
        ("header", &e),
        ("comments", &format!("<comment x:id='0' x:author='Al'>{d}</comment>")),
        ("endnotes", &format!("<endnote x:id='1'>{c}</endnote>")),
        (
            "footnotes",
            &format!("<footnote x:id='0'><p/></footnote><footnote x:id='2'>{b}</footnote>"),
        ),
    ];
    let text = "a[^2][^c0]\n\n--- footnotes ---\n[^2]: b\n\n--- endnotes ---\n[^e1]: c\n\n\
        --- comments ---\n[^c0]: (Al) d\n\n--- header ---\ne\n\n--- footer ---\nf";
    check(body, &related, text);
}

#[test]
fn what_is_not_a_document_says_what_it_is() {
    let ole = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1".to_vec();
    let stream = "EncryptedPackage".bytes().flat_map(|letter| [letter, 0]);
    for (bytes, cause) in [
        (ole.iter().copied().chain(stream).collect(), "password"),
        (ole, "legacy .doc"),
        (b"text".to_vec(), "zip"),
        (archive(&[]), "no Word document"),
        (document("<p>", &[]), "word/document.xml"),
    ] {
        let result = docx(&bytes, &|| false);
        assert!(
            matches!(&result, Err(Error::Damaged(clause)) if clause.contains(cause)),
            "{result:?}"
        );
    }
}

#[test]
fn hostile_nesting_is_refused() {
    assert!(matches!(
        docx(&document(&"<p>".repeat(2000), &[]), &|| false),
        Err(Error::TooLarge(_))
    ));
}

#[test]
fn a_stop_is_not_damage() {
    assert_eq!(docx(&document("", &[]), &|| true), Err(Error::Stopped));
}

#[test]
fn raised_lowered_and_struck_runs_are_marked() {
    let with = |property: &str, text: &str| format!("<r><rPr>{property}</rPr><t>{text}</t></r>");
    let raised = "<vertAlign x:val='superscript'/>";
    let runs = [
        format!("<pPr><rPr>{raised}</rPr></pPr>"),
        run("10"),
        with(raised, "2"),
        with(raised, "3"),
        with(&format!("<strike x:val='0'/><rPrChange><rPr>{raised}</rPr></rPrChange>"), " H"),
        with("<vertAlign x:val='subscript'/>", "2"),
        with("<strike/>", "old"),
        format!("<sSup><e>{}</e><sub/><sup>{}</sup></sSup>", run("x"), run("n")),
    ];
    let text = "10<sup>23</sup> H<sub>2</sub>~~old~~x<sup>n</sup>";
    check(&format!("<p>{}</p>", runs.concat()), &[], text);
}
