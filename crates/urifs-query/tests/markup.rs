//! What XML is refused, and where the nodes of XML and HTML are written.

use urifs_query::{Dialect, Error, Format, Fuel, Query};

fn regions<'s>(format: Format, source: &'s str, pattern: &str) -> Vec<&'s str> {
    let query = Query::new(Dialect::XPath, pattern).unwrap();
    let hits = query.run(format, source, &Fuel::new(&|| false)).unwrap();
    (0..hits.count()).map(|index| &source[hits.span(index).unwrap()]).collect()
}

#[track_caller]
fn check_html(source: &str, pattern: &str, expected: &[&str]) {
    assert_eq!(regions(Format::Html, source, pattern), expected);
}

fn error(format: Format, source: &str) -> Error {
    let query = Query::new(Dialect::XPath, "/").unwrap();
    *query.run(format, source, &Fuel::new(&|| false)).err().expect(source)
}

#[test]
fn xml_that_is_not_well_formed_is_refused_at_its_fault() {
    // `^` marks the fault.
    for marked in [
        "^",
        "^text<a/>",
        "<a>^",
        "<a><b>^</a></b>",
        "<a>^</A>",
        "<a/>^<b/>",
        "<a/> ^text",
        "<^1a/>",
        "<a b^/>",
        "<a b=^1/>",
        "<a b=^'1/>",
        "<a b='1'^c='2'/>",
        "<a b='1' b='^2'/>",
        "<a b='^<'/>",
        "<a>é ^& b</a>",
        "<a>^&nbsp;</a>",
        "<a>^&#0;</a>",
        "<a>^&#xD800;</a>",
        "<a>^\u{1}</a>",
        "<a>^]]></a>",
        "<a><![CDATA[^x</a>",
        "<a><!-- a ^-- b --></a>",
        "<a>^<?xml version='1.0'?></a>",
        "<!DOCTYPE a [^<!WHAT a>]><a/>",
        "<!DOCTYPE a [<!ENTITY e '&e;'>]><a>^&e;</a>",
        "<!DOCTYPE a [<!ENTITY e '<b>'>]><a>^&e;</b></a>",
        "<!DOCTYPE a [<!ENTITY e '</a>'>]><a>^&e;",
        "<!DOCTYPE a [<!ENTITY e '<'>]><a b='^&e;'/>",
    ] {
        let error = error(Format::Xml, &marked.replace('^', ""));
        let is_there = matches!(error, Error::Syntax { at, .. } if Some(at) == marked.find('^'));
        assert!(is_there, "{marked}: {error:?}");
    }
}

#[test]
fn an_xml_node_is_at_its_source_or_at_the_reference_or_default_that_gave_it() {
    let source = "<!DOCTYPE a [<!ENTITY e '<b/>'><!ATTLIST a d CDATA 'é'>]>\r\n\
                  <a c = '&lt;'>x\r\n<![CDATA[y]]>&amp;<!--z-->&e;<?p q?></a >";
    let expected = ["&lt;", "é", "x\r\n<![CDATA[y]]>&amp;", "<!--z-->", "&e;", "<?p q?>"];
    assert_eq!(regions(Format::Xml, source, "/a/@* | /a/node()"), expected);
}

#[test]
fn content_starts_and_ends_an_element_whose_tags_are_implied() {
    check_html("<ul><li>a<li>b</li ></ul>", "//li", &["<li>a", "<li>b</li >"]);
    check_html("<!DOCTYPE html><title>t</title><p>a", "/*/*", &["<title>t</title>", "<p>a"]);
    check_html("  a", "/html", &["a"]);
    check_html("<table><tr><td>1</table>", "//tbody", &["<tr><td>1"]);
    check_html("<div>a</p><br><img/></div>", "//div/*", &["</p>", "<br>", "<img/>"]);
}

#[test]
fn spaces_after_the_body_extend_no_element_but_content_does() {
    check_html("<body>x</body>\n</html>\n", "//body | //text()", &["<body>x</body>", "x"]);
    check_html("<body><p><b>x</b></body>\n</html>\n", "//p", &["<p><b>x</b>"]);
    check_html("<body>x</body><p>y</p>\n", "//body", &["<body>x</body><p>y</p>"]);
    check_html("<form><div></form>x</div>", "//form", &["<form><div></form>x</div>"]);
}

#[test]
fn a_reopened_element_is_at_its_content_and_has_the_attributes_of_the_first() {
    check_html("<b>1<i>2</b>3</i>", "//b | //i", &["<b>1<i>2</b>", "<i>2", "3</i>"]);
    check_html("<p><a id=x>1<b id=y><p>2", "//p[2]//@id | //p[2]/a", &["2", "x", "y"]);
}

#[test]
fn what_is_moved_out_of_a_table_stays_where_it_is_written() {
    let table = "<table>x<b>y</b><tr><td>1</td></tr> z</table>";
    check_html(table, "//body/node()", &["x", "<b>y</b>", " z", table]);
    check_html("<table>x<!DOCTYPE y></table>", "//text()", &["x"]);
}

#[test]
fn an_element_of_raw_text_ends_with_its_end_tag() {
    for name in ["script", "style", "title", "textarea", "xmp", "iframe"] {
        let element = format!("<{name}>a</b><c</{name} >");
        check_html(
            &format!("{element}x"),
            &format!("//{name}/descendant-or-self::node()"),
            &[&element, "a</b><c"],
        );
    }
    check_html("<script src=a></script>", "//script", &["<script src=a></script>"]);
}

#[test]
fn the_line_ending_that_a_pre_drops_is_no_part_of_its_text() {
    check_html("<pre>\r\n\nx</pre>", "//text()", &["\nx"]);
}

#[test]
fn an_end_tag_with_no_name_shifts_nothing() {
    check_html("</><<a b=c>d</a><xmp></></xmp>", "//text() | //@b", &["<", "c", "d", "</>"]);
}

#[test]
fn a_cdata_section_in_svg_is_measured_whatever_it_holds() {
    let page = "<svg><![CDATA[]]><g a=b /><![CDATA[<]]><g/></svg>";
    check_html(page, "//svg/node() | //@a", &["<g a=b />", "b", "<![CDATA[<]]>", "<g/>"]);
}

#[test]
fn an_attribute_is_at_its_value_however_that_is_quoted() {
    check_html("<a B = \"é\" c d=e b=f g='&amp;'>", "//@*", &["é", "", "e", "&amp;"]);
}

#[test]
fn regions_are_the_same_wherever_a_piece_of_the_input_ends() {
    let page =
        "<pre a='é\r\n'>\r\n😀\r\n&notin;&not</pre\r\n><!--\r\n--><script>1<2</script>\r\n<p>&#x41";
    let expected = [
        "<pre a='é\r\n'>\r\n😀\r\n&notin;&not</pre\r\n>",
        "é\r\n",
        "😀\r\n&notin;&not",
        "<!--\r\n-->",
        "<script>1<2</script>",
        "1<2",
        "\r\n",
        "<p>&#x41",
        "&#x41",
    ];
    for before in 4096 - page.len()..=4096 {
        check_html(&(" ".repeat(before) + page), "//body//node() | //@*", &expected);
    }
}

#[test]
fn a_small_page_cannot_reopen_elements_without_bound() {
    let open: String = (0..20).map(|index| format!("<b id={index:01000}>")).collect();
    let page = format!("<p>{open}{}", "<p>x".repeat(5000));
    assert!(matches!(error(Format::Html, &page), Error::Limit { .. }));
}
