//! Plain text laid out for a terminal. Everything written passes through [`plain`].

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

/// Text without escape sequences, control characters or marks that reorder a line.
pub fn plain(text: &str) -> String {
    let (mut kept, mut characters) = (String::new(), text.chars().peekable());
    while let Some(character) = characters.next() {
        match character {
            '\x1b' => match characters.next() {
                Some('[') => _ = characters.find(|end| ('@'..='~').contains(end)),
                // A string for the terminal, such as a title or a link, runs to a bell or to the next escape.
                Some(']' | 'P' | '_' | '^' | 'X') => while characters.next_if(|end| !end.is_control()).is_some() {},
                _ => {}
            },
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {}
            _ if character.is_whitespace() => kept.push(' '),
            _ if character.is_control() => {}
            _ => kept.push(character),
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_go_and_their_text_stays() {
        assert_eq!(plain("\x1b[31;1mred\x1b[0m \x1b]0;title\x07a\rb\x08\u{9b}\u{202e}\x1b]8;;x\x1b\\c"), "red a bc");
    }

    #[test]
    fn a_paragraph_hangs_from_its_lead() {
        let (mut page, word) = (Page::default(), "x".repeat(48));
        page.wrapped("- ", &[word.as_str(); 3].join(" "));
        assert_eq!(page.0, format!("- {word} {word}\n  {word}\n"));
    }
}
