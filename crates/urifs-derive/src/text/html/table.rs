//! The cells of an HTML table, each in the column where a browser shows it.

use htmd::{
    Element,
    element_handler::{Context, HandlerResult, Handlers},
    node::Node,
};

use super::{as_block, code::unfenced};
use crate::text::markup::{self, MAX_SPANNED};

pub fn table(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let content = |node: &Node| handlers.walk_children_content(node, Context::BLOCK);
    let (mut captions, mut rows) = (String::new(), Vec::new());
    let mut has_headers = false;
    // The parser puts every row into a section, and moves stray content out of the table.
    for section in element.node.children().iter() {
        if section.tag_name() == Some("caption") {
            captions += &format!("{}\n\n", content(&section).trim());
            continue;
        }
        // For each column, the first row that no cell from above reaches into.
        let mut free_from = [0; MAX_SPANNED];
        for row in section.children().iter().filter(|row| row.tag_name() == Some("tr")) {
            let mut cells = Vec::new();
            for cell in
                row.children().iter().filter(|it| matches!(it.tag_name(), Some("td" | "th")))
            {
                while free_from.get(cells.len()).is_some_and(|free| *free > rows.len()) {
                    cells.push(String::new());
                }
                has_headers |= cell.tag_name() == Some("th");
                let first = cells.len();
                markup::push_cell(&mut cells, content(&cell), span(&cell, "colspan"));
                if let Some(columns) = free_from.get_mut(first..cells.len()) {
                    columns.fill(rows.len() + span(&cell, "rowspan"));
                }
            }
            rows.push(cells);
        }
    }
    if holds_data(element.node, &rows, has_headers) {
        for cell in rows.iter_mut().flatten().filter(|cell| cell.contains('\n')) {
            *cell = flattened(&unfenced(cell));
        }
    }
    Some(as_block((captions + &markup::table(rows)).trim_end()).into())
}

/// Whether rows and columns mean something, and do not just lay out a page or a listing.
fn holds_data(table: &Node, rows: &[Vec<String>], has_headers: bool) -> bool {
    let is_grid = || {
        rows.iter().any(|row| row.len() > 1)
            && !rows.iter().flatten().flat_map(|cell| cell.lines()).any(markup::is_table_rule)
    };
    !matches!(table.attr("role").as_deref(), Some("presentation" | "none"))
        && rows.len() > 1
        && (has_headers || is_grid())
}

/// A cell on one line. The rows of a table inside it become text.
fn flattened(cell: &str) -> String {
    let lines = cell.lines().map(str::trim).filter(|line| !line.is_empty());
    let text = |line: &str| match line.strip_prefix("| ").and_then(|row| row.strip_suffix(" |")) {
        Some(row) => row.replace("\\|", "|"),
        None => line.into(),
    };
    lines.filter(|line| !markup::is_table_rule(line)).map(text).collect::<Vec<_>>().join("<br>")
}

fn span(cell: &Node, attribute: &str) -> usize {
    cell.attr(attribute).and_then(|span| span.trim().parse::<u16>().ok()).unwrap_or(1).max(1).into()
}
