//! Web pages as Markdown.

use std::cell::Cell;

use urifs_derive::{Error, text};
use url::Url;

fn convert(page: &str) -> Result<String, Error> {
    text::html(page, Url::parse("https://example.org/a/b.html").ok().as_ref(), &|| false)
}

#[track_caller]
fn check(page: &str, markdown: &str) {
    assert_eq!(convert(page).unwrap(), format!("{markdown}\n"));
}

#[test]
fn content_outside_the_article_is_kept_and_scripts_are_not() {
    check(
        "<title>Name</title><style>p{}</style>Lead<script>x()</script><article><h1>Head</h1>\
         </article><noscript><p>Plain</p></noscript><footer>Foot</footer>",
        "Name\n\nLead\n\n# Head\n\nPlain\n\nFoot",
    );
}

#[test]
fn lists_nest_and_count() {
    check("<ol start=3><li>a<ul><li>b</ul><li>c</ol>", "3. a\n   - b\n4. c");
}

#[test]
fn text_reads_as_the_page_shows_it() {
    check(
        r"<p>__init__ a[0] C:\_dir 2*3 ~/x Vec&lt;T&gt; &amp;amp; <code>a\_b</code>",
        r"__init__ a[0] C:\_dir 2*3 ~/x Vec<T> &amp; `a\_b`",
    );
}

#[test]
fn text_that_would_start_a_block_stays_escaped() {
    check("<p># one<p>* two", "\\# one\n\n\\* two");
}

#[test]
fn a_table_needs_no_head() {
    check(
        "<table><caption>Sums</caption><tr><td>a|b<tr><td><p>c<p>d<td>e<tfoot><tr><th>f<td>g</table>",
        "Sums\n\n| a\\|b |  |\n| --- | --- |\n| c<br>d | e |\n| f | g |",
    );
}

#[test]
fn cells_stay_in_their_columns_around_spans() {
    check(
        "<table><tr><th colspan=2>a<th>b<tr><td rowspan=2>c<td>d<td>e<tr><td>f<td>g</table>",
        "| a |  | b |\n| --- | --- | --- |\n| c | d | e |\n|  | f | g |",
    );
}

#[test]
fn a_table_around_code_or_a_table_becomes_blocks() {
    check(
        "<table><tr><td>a<td><pre>b\n  c</pre><tr><td><table><tr><td>d</table></table>",
        "a\n\n```\nb\n  c\n```\n\n| d |\n| --- |",
    );
}

#[test]
fn code_blocks_keep_their_language_and_every_space() {
    check(
        "<pre><code class='x language-c'>\tif (a)\n\n\n    <b>b</b>(<a href=x>c</a>);\n</code></pre>\
         <div class=highlight-python><div><pre>  ```<br>\\_</pre></div></div>",
        "```c\n\tif (a)\n\n\n    b(c);\n```\n\n````python\n  ```\n\\_\n````",
    );
}

#[test]
fn inline_code_survives_backticks_and_neighbours() {
    check("<p><code>`a</code> <code>b</code><code>c</code>", "`` `a `` `bc`");
}

#[test]
fn links_are_absolute_against_both_bases() {
    let page = "<a href=c>d</a> <img src=/e.png alt=f>";
    check(page, "[d](https://example.org/a/c) ![f](https://example.org/e.png)");
    check("<base href=../z/><a href=c>d</a>", "[d](https://example.org/z/c)");
    let alone = |page| text::html(page, None, &|| false).unwrap();
    assert_eq!(alone(page), "[d](c) ![f](/e.png)\n");
    assert_eq!(alone("<base href=http://h/><a href=c>d</a>"), "[d](http://h/c)\n");
}

#[test]
fn payloads_are_dropped_and_their_text_is_kept() {
    check(
        "<img src='data:image/png;base64,AA' alt=Map> <a href=' DATA:,x'>get</a>",
        "![Map]() get",
    );
}

#[test]
fn a_heading_loses_its_link_to_itself_and_outlives_a_link_around_it() {
    check("<h2>Use<a href=#use>¶</a></h2>", "## Use");
    check("<a href=/x><h2>Use</h2></a>", "## Use\n\n<https://example.org/x>");
}

#[test]
fn nesting_just_under_the_limit_converts() {
    for (opening, levels) in [("<span>", 1), ("<table><tr><td>", 4), ("<q><code>", 2)] {
        let page = opening.repeat(4000 / levels) + "core";
        assert!(convert(&page).unwrap().contains("core"), "{opening}");
    }
}

#[test]
fn hostile_nesting_is_refused() {
    let clause = "its elements are nested more than 4096 deep";
    assert_eq!(convert(&"<span>".repeat(100_000)), Err(Error::TooLarge(clause.into())));
}

#[test]
fn formatting_that_multiplies_is_refused() {
    let page = format!("<p><b title={}>{}", "x".repeat(10_000), "<p>y".repeat(1000));
    assert!(matches!(convert(&page), Err(Error::TooLarge(_))));
}

#[test]
fn a_stop_ends_the_parse_midway() {
    let asked = Cell::new(0);
    let stop = || asked.replace(asked.get() + 1) > 2;
    assert_eq!(text::html(&"<p>a".repeat(100_000), None, &stop), Err(Error::Stopped));
}

#[test]
fn a_table_of_data_keeps_its_cells_around_code_and_tables() {
    check(
        "<table><tr><td>a<td>b<td>c<tr><td><td><pre>if x:\n\n  y | `z`</pre><td></table>",
        "| a | b | c |\n| --- | --- | --- |\n|  | `if x:`<br>``   y \\| `z` `` |  |",
    );
    check(
        "<table><tr><th>a<tr><td><ul><li><pre>b\nc</pre></ul><tr><td><table><tr><td>d<td>e</table></table>",
        "| a |\n| --- |\n| `b`<br>`c` |\n| d \\| e |",
    );
    check("<table><tr><td>1<td><pre>a\nb</pre></table>", "1\n\n```\na\nb\n```");
}

#[test]
fn raised_lowered_and_struck_text_is_marked() {
    check(
        "<p>10<sup>3</sup> H<sub>2</sub>O<sup></sup> <del>old </del>new <s>x</s>",
        "10<sup>3</sup> H<sub>2</sub>O ~~old~~ new ~~x~~",
    );
    check("<del><p>a<p>b</p></del>", "<del>\n\na\n\nb\n\n</del>");
}
