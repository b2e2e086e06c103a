//! The Markdown for tables and links, which web pages and Word documents share.

/// A cell is never widened past this column, so that a few bytes cannot ask for gigabytes.
pub const MAX_SPANNED: usize = 128;

/// Adds a cell to a row, and an empty one for each further column that it spans.
pub fn push_cell(row: &mut Vec<String>, cell: String, span: usize) {
    let end = (row.len() + span).min(MAX_SPANNED);
    row.push(cell);
    row.resize(end.max(row.len()), String::new());
}

/// A table of cells that hold Markdown, with the first row as its head. A table that only lays out
/// other content becomes a run of blocks, as one line could not hold what its cells do.
pub fn table(mut rows: Vec<Vec<String>>) -> String {
    rows.retain(|row| row.iter().any(|cell| !cell.trim().is_empty()));
    let cells = || rows.iter().flatten().map(|cell| cell.trim()).filter(|cell| !cell.is_empty());
    let one_row = rows.len() == 1;
    if cells().any(|cell| needs_lines(cell) || (one_row && cell.contains('\n'))) {
        return cells().collect::<Vec<_>>().join("\n\n");
    }
    // A reader drops the cells past the head's last one, and fills in those that a row lacks.
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    if let Some(head) = rows.first_mut() {
        head.resize(width, String::new());
        rows.insert(1, vec!["---".into(); width]);
    }
    let line = |row: &Vec<String>| {
        let cells: Vec<_> =
            row.iter().map(|cell| joined(cell, "<br>").replace('|', "\\|")).collect();
        format!("| {} |", cells.join(" | "))
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Whether Markdown holds a code block or a table, which do not survive on one line.
pub fn needs_lines(markdown: &str) -> bool {
    let is_fence = |line: &str| {
        line.trim_start()
            .strip_prefix("```")
            .is_some_and(|it| !it.trim_start_matches('`').contains('`'))
    };
    markdown.lines().any(|line| is_fence(line) || is_table_rule(line))
}

/// Whether this is the line under a table's head.
pub fn is_table_rule(line: &str) -> bool {
    line.trim_start().starts_with("| --- |")
}

/// The lines that are not blank, as one.
pub fn joined(markdown: &str, separator: &str) -> String {
    let lines: Vec<_> = markdown.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    lines.join(separator)
}

pub fn link(text: &str, target: &str) -> String {
    let balanced = target.matches('(').count() == target.matches(')').count();
    match balanced && !target.contains(' ') {
        true => format!("[{text}]({target})"),
        false => format!("[{text}](<{target}>)"),
    }
}
