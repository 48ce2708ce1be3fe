//! Plain text laid out for a terminal. Everything written passes through [`plain`].

use crate::cli::terminal::plain;

const WIDTH_CHARS: usize = 100;

#[derive(Default)]
pub struct Page(pub String);

impl Page {
    pub fn heading(&mut self, text: &str) {
        if !self.0.is_empty() {
            self.0.push('\n');
        }
        self.wrapped("", text);
    }

    /// A paragraph whose first line begins with `lead`, and whose others are indented as far.
    pub fn wrapped(&mut self, lead: &str, text: &str) {
        let indent = lead.chars().count();
        let mut column = indent;
        self.0 += lead;
        for word in plain(text).split_whitespace() {
            let length = word.chars().count();
            if column > indent && column + 1 + length > WIDTH_CHARS {
                self.0 += &format!("\n{:indent$}", "");
                column = indent;
            } else if column > indent {
                self.0.push(' ');
                column += 1;
            }
            self.0 += word;
            column += length;
        }
        self.0.push('\n');
    }

    pub fn table<const N: usize>(&mut self, rows: impl IntoIterator<Item = [String; N]>) {
        let rows: Vec<[String; N]> = rows.into_iter().map(|row| row.map(|cell| plain(&cell))).collect();
        let widest = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: [usize; N] = std::array::from_fn(|column| widest(column).min(WIDTH_CHARS));
        for row in &rows {
            let line: String = row.iter().zip(widths).map(|(cell, width)| format!("  {cell:width$}")).collect();
            self.0 += line.trim_end();
            self.0.push('\n');
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_paragraph_hangs_from_its_lead() {
        let (mut page, word) = (Page::default(), "x".repeat(48));
        page.wrapped("- ", &[word.as_str(); 3].join(" "));
        assert_eq!(page.0, format!("- {word} {word}\n  {word}\n"));
    }
}
