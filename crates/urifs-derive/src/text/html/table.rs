//! The cells of an HTML table, each in the column where a browser shows it.

use htmd::{
    Element,
    element_handler::{Context, HandlerResult, Handlers},
    node::Node,
};

use super::as_block;
use crate::text::markup::{self, MAX_SPANNED};

pub fn table(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let content = |node: &Node| handlers.walk_children_content(node, Context::BLOCK);
    let (mut captions, mut rows) = (String::new(), Vec::new());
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
                let first = cells.len();
                markup::push_cell(&mut cells, content(&cell), span(&cell, "colspan"));
                if let Some(columns) = free_from.get_mut(first..cells.len()) {
                    columns.fill(rows.len() + span(&cell, "rowspan"));
                }
            }
            rows.push(cells);
        }
    }
    Some(as_block((captions + &markup::table(rows)).trim_end()).into())
}

fn span(cell: &Node, attribute: &str) -> usize {
    cell.attr(attribute).and_then(|span| span.trim().parse::<u16>().ok()).unwrap_or(1).max(1).into()
}
