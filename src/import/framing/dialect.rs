//! How a delimited file is laid out: its delimiter, its header row and its decimal mark.

use std::collections::HashSet;

use super::{csv, numbers};
use crate::import::names;

const MAX_ROWS_SEEN: usize = 200;
/// The header is looked for among this many rows, below any title.
const MAX_TITLE_ROWS: usize = 30;

#[derive(Debug, Clone)]
pub struct Dialect {
    pub delimiter: u8,
    pub header_line: u64,
    /// The header's cells as written.
    pub header: Vec<String>,
    /// Each column's distinct name, and whether it holds text even where that looks like a number.
    pub columns: Vec<(String, bool)>,
    pub decimal_mark: char,
    /// The first number that the other decimal mark would read differently, unless others settle the mark.
    pub doubtful_number: Option<String>,
    /// Rows above the header that hold something.
    pub title_rows: usize,
}

impl Dialect {
    /// `None` when the text is no table.
    pub fn sniff(head: &[u8], is_whole: bool) -> Option<Self> {
        let tried = b"|\t;,".iter().filter_map(|&delimiter| Self::with(delimiter, head, is_whole));
        tried.max_by_key(|(fit, _)| *fit).map(|(_, dialect)| dialect)
    }

    /// The dialect with this delimiter, and how well it fits.
    fn with(delimiter: u8, mut head: &[u8], is_whole: bool) -> Option<([usize; 3], Self)> {
        let (mut rows, mut line) = (Vec::new(), 1);
        while let Some((cells, width)) = csv::row(head, delimiter, is_whole).filter(|_| rows.len() < MAX_ROWS_SEEN) {
            if cells.iter().any(|cell| !cell.trim().is_empty()) {
                rows.push((line, cells));
            }
            line += csv::lines_in(&head[..width]);
            head = &head[width..];
        }
        let used = |cells: &[String]| cells.iter().rposition(|cell| !cell.trim().is_empty()).map_or(0, |last| last + 1);
        let mut widths: Vec<usize> = rows.iter().map(|(_, cells)| used(cells)).collect();
        widths.sort_unstable();
        let usual_width = (*widths.get(widths.len() / 2)?).max(2);
        let known = |cells: &[String]| cells.iter().filter(|cell| names::is_known(cell)).count();
        // The first cell is empty above a grid's questions, and above pandas' index.
        let filled = |cells: &[String]| 1 + cells.iter().skip(1).filter(|cell| !cell.trim().is_empty()).count();
        let is_spacer = |&column: &usize| rows.iter().all(|(_, cells)| cells.get(column).is_none_or(String::is_empty));
        let header_width = (usual_width - (1..usual_width).filter(is_spacer).count()).max(2);
        let is_header = |cells: &[String]| {
            (filled(cells) >= header_width || (known(cells) >= 2 && known(cells) * 2 > filled(cells)))
                && !cells[0].starts_with("# ")
        };
        let position = rows.iter().take(MAX_TITLE_ROWS).position(|(_, cells)| is_header(cells))?;
        let ((header_line, header), body) = rows[position..].split_first()?;
        let alike = body.iter().filter(|(_, cells)| cells.len() == header.len()).count();
        if known(header) < 2 && (alike == 0 || alike * 2 < body.len()) {
            return None;
        }
        let width = used(header).max(if alike > 0 { widths[widths.len() / 2].min(header.len()) } else { 0 });
        let columns = distinct_names(&header[..width]);
        let cells =
            || body.iter().flat_map(|(_, cells)| cells.iter().zip(&columns)).filter(|(_, (_, is_text))| !is_text);
        let evident = cells().find_map(|(cell, _)| numbers::evident_mark(cell));
        let doubtful = cells().map(|(cell, _)| cell).find(|cell| evident.is_none() && numbers::is_ambiguous(cell));
        let is_comma_likely = delimiter != b',' && doubtful.is_some_and(|cell| cell.contains(','));
        let dialect = Self {
            delimiter,
            header_line: *header_line,
            header: header.clone(),
            decimal_mark: evident.unwrap_or(if is_comma_likely { ',' } else { '.' }),
            doubtful_number: doubtful.cloned(),
            title_rows: position,
            columns,
        };
        Some(([known(header), alike, width], dialect))
    }
}

fn distinct_names(header: &[String]) -> Vec<(String, bool)> {
    let mut seen = HashSet::new();
    let named = header.iter().zip(1..).map(|(name, number)| match name.trim() {
        "" => format!("(unnamed {number})"),
        name if seen.insert(name) => name.into(),
        name => format!("{name} (column {number})"),
    });
    named.map(|name| (name.clone(), names::holds_text(&name))).collect()
}
