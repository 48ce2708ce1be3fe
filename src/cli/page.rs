//! Lays out plain text for a terminal. Everything written passes through [`strip_controls`].

use textwrap::core::Word;
use textwrap::wrap_algorithms::wrap_first_fit;

use crate::cli::terminal::strip_controls;

const WIDTH_CHARS: usize = 100;

#[derive(Default)]
pub struct Page {
    text: String,
}

impl Page {
    pub fn into_text(self) -> String {
        self.text
    }

    pub fn blank_line(&mut self) {
        self.text.push('\n');
    }

    pub fn heading(&mut self, text: &str) {
        if !self.text.is_empty() {
            self.blank_line();
        }
        self.paragraph("", text);
    }

    /// A wrapped paragraph whose first line begins with `prefix`, and whose others are indented as far.
    pub fn paragraph(&mut self, prefix: &str, text: &str) {
        let indent = " ".repeat(prefix.chars().count());
        let text = strip_controls(text);
        // Widths are in characters, as in tables. `textwrap::wrap` would count a wide character as two.
        let measure = |word| Word { word, whitespace: " ", penalty: "", width: word.chars().count() };
        let words: Vec<Word> = text.split_whitespace().map(measure).collect();
        let line_width = WIDTH_CHARS.saturating_sub(indent.len()) as f64;
        for (index, line) in wrap_first_fit(&words, &[line_width]).into_iter().enumerate() {
            self.text += if index == 0 { prefix } else { &indent };
            self.text += &line.iter().map(|word| word.word).collect::<Vec<_>>().join(" ");
            self.text.push('\n');
        }
    }

    pub fn table<const N: usize>(&mut self, rows: impl IntoIterator<Item = [String; N]>) {
        let rows: Vec<[String; N]> = rows.into_iter().map(|row| row.map(|cell| strip_controls(&cell))).collect();
        let widest = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: [usize; N] = std::array::from_fn(|column| widest(column).min(WIDTH_CHARS));
        for row in &rows {
            let line: String = row.iter().zip(widths).map(|(cell, width)| format!("  {cell:width$}")).collect();
            self.text += line.trim_end();
            self.text.push('\n');
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_paragraph_is_indented_as_far_as_its_prefix() {
        let word = "x".repeat(48);
        let mut page = Page::default();
        page.paragraph("- ", &[word.as_str(); 3].join(" "));
        assert_eq!(page.into_text(), format!("- {word} {word}\n  {word}\n"));
    }

    #[test]
    fn a_word_longer_than_the_line_is_not_broken() {
        let word = "x-".repeat(WIDTH_CHARS);
        let mut page = Page::default();
        page.paragraph("- ", &format!("{word}  end"));
        assert_eq!(page.into_text(), format!("- {word}\n  end\n"));
    }
}
