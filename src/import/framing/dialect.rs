//! How a delimited file is laid out: its delimiter, its header row and its decimal mark.
//!
//! No crate serves, since the header is found by the column names that Rollscope knows, and a number's decimal
//! mark is judged only in the columns that hold no text.

use std::collections::HashSet;

use super::{csv, numbers};
use crate::import::names;

const MAX_ROWS_SEEN: usize = 200;
/// The header is looked for among this many rows, below any title.
const MAX_TITLE_ROWS: usize = 30;
/// A first column has no longer a heading than this.
const MAX_HEADING_WORDS: usize = 8;

#[derive(Debug, Clone)]
pub struct Dialect {
    pub delimiter: u8,
    pub header_line: u64,
    /// The header's cells as written.
    pub header: Vec<String>,
    pub columns: Vec<Column>,
    pub decimal_mark: char,
    /// The first number that the other decimal mark would read differently, unless others settle the mark.
    pub doubtful_number: Option<String>,
    /// Rows above the header that hold something.
    pub title_rows: usize,
    /// A header further down has replaced the first.
    pub has_new_header: bool,
}

#[derive(Debug, Clone)]
pub struct Column {
    /// No other column has it.
    pub name: String,
    /// It holds text even where that looks like a number.
    pub is_text: bool,
}

/// How well a delimiter fits a file. Each field outranks those below it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    known_names: usize,
    rows_as_wide_as_header: usize,
    width: usize,
}

impl Dialect {
    /// `None` when the text is no table.
    pub fn sniff(head: &[u8], is_whole: bool) -> Option<Self> {
        let tried = b"|\t;,".iter().filter_map(|&delimiter| Self::with(delimiter, head, is_whole));
        tried.max_by_key(|(fit, _)| *fit).map(|(_, dialect)| dialect)
    }

    /// A resumed script writes its header again, perhaps with other columns. The rows below then follow that one.
    pub fn takes_as_header(&mut self, cells: &[String]) -> bool {
        if cells.iter().map(|cell| cell.trim()).eq(self.header.iter().map(|name| name.trim())) {
            return true;
        }
        if cells.iter().any(|cell| cell.trim().parse::<f64>().is_ok()) {
            return false;
        }
        let names: HashSet<&str> = self.columns.iter().map(|column| column.name.as_str()).collect();
        let repeated: HashSet<&str> =
            cells.iter().map(|cell| cell.trim()).filter(|cell| names.contains(cell)).collect();
        let is_header = repeated.len() >= 2 && repeated.len() * 2 > names.len();
        if is_header {
            self.header = cells.to_vec();
            self.has_new_header = true;
            self.columns = distinct_names(cells);
        }
        is_header
    }

    /// The dialect with this delimiter, and how well it fits.
    fn with(delimiter: u8, mut head: &[u8], is_whole: bool) -> Option<(Fit, Self)> {
        let mut rows = Vec::new();
        let mut line = 1;
        while rows.len() < MAX_ROWS_SEEN
            && let Some((cells, width)) = csv::row(head, delimiter, is_whole)
        {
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
        if known(header) < 2 && is_prose(header, body) {
            return None;
        }
        let width = used(header).max(if alike > 0 { widths[widths.len() / 2].min(header.len()) } else { 0 });
        let columns = distinct_names(&header[..width]);
        let cells =
            || body.iter().flat_map(|(_, cells)| cells.iter().zip(&columns)).filter(|(_, column)| !column.is_text);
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
            has_new_header: false,
            columns,
        };
        Some((Fit { known_names: known(header), rows_as_wide_as_header: alike, width }, dialect))
    }
}

/// Whether these are lines of a log or sentences, which only happen to hold the delimiter.
fn is_prose(header: &[String], body: &[(u64, Vec<String>)]) -> bool {
    let word_count = |cell: &String| cell.split_whitespace().count();
    // As in a time of day, `step: 1` or `lr=3e-6`.
    let states_a_value = |cell: &String| {
        cell.split([':', '=']).skip(1).any(|rest| rest.trim_start().starts_with(|first: char| first.is_ascii_digit()))
    };
    let has_numbers = || body.iter().flat_map(|(_, cells)| cells).any(|cell| numbers::read(cell, '.').is_some());
    // As in `Step 1 | loss 0.5` above `Step 2 | loss 0.4`.
    let letters = |cells: &[String]| cells.concat().replace(|letter: char| !letter.is_alphabetic(), "");
    let is_like_header =
        |cells: &[String]| cells != header && !letters(cells).is_empty() && letters(cells) == letters(header);
    header.iter().any(|cell| cell.contains('\u{1b}'))
        || body.first().is_some_and(|(_, cells)| is_like_header(cells))
        || header.first().is_some_and(|cell| states_a_value(cell) || word_count(cell) > MAX_HEADING_WORDS)
        || (header.iter().any(|cell| word_count(cell) > 3 || states_a_value(cell)) && !has_numbers())
}

fn distinct_names(header: &[String]) -> Vec<Column> {
    let mut seen = HashSet::new();
    let named = header.iter().zip(1..).map(|(name, number)| match name.trim() {
        "" => format!("(unnamed {number})"),
        name if seen.insert(name) => name.into(),
        name => format!("{name} (column {number})"),
    });
    named.map(|name| Column { is_text: names::holds_text(&name), name }).collect()
}
