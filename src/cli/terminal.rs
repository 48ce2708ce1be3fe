//! Prints to the terminal. Text from a run is untrusted, so its control codes are stripped or escaped first.

use std::io::{self, BufWriter, ErrorKind, Write};
use std::iter::Peekable;
use std::str::Chars;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::Value;

use crate::import::Progress;
use crate::run::is_control_code;

/// Text without escape sequences, control characters or marks that reorder a line.
pub fn strip_controls(text: &str) -> String {
    let mut kept = String::new();
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        if character == '\x1b' {
            skip_escape_sequence(&mut characters);
        } else if character.is_whitespace() {
            kept.push(' ');
        } else if !is_control_code(character) {
            kept.push(character);
        }
    }
    kept
}

/// Skips what follows an ESC.
fn skip_escape_sequence(characters: &mut Peekable<Chars>) {
    match characters.next() {
        // A control sequence, such as a colour, runs to its final byte.
        Some('[') => {
            characters.find(|character| ('@'..='~').contains(character));
        }
        // A control string, such as a title or a link, runs to a bell or to the next escape.
        Some(']' | 'P' | '_' | '^' | 'X') => while characters.next_if(|character| !character.is_control()).is_some() {},
        _ => {}
    }
}

/// A line of JSON. The codes that JSON allows as they are get escaped too.
pub fn json_line(value: &Value) -> String {
    line_of_json_text(&value.to_string())
}

/// [`json_line`], for a value that is written already.
pub fn line_of_json_text(json: &str) -> String {
    let mut line = String::with_capacity(json.len() + 1);
    for character in json.chars() {
        if is_control_code(character) {
            line += &format!("\\u{:04x}", u32::from(character));
        } else {
            line.push(character);
        }
    }
    line + "\n"
}

/// Writes to standard output. A pipe that its reader has closed, as `head` does, is not an error.
pub fn print(text: &str) -> Result<(), String> {
    let mut output = Output::standard();
    output.write(text.as_bytes());
    output.finish()
}

/// Writes a line to standard error, which may be closed.
pub fn warn(message: &str) {
    writeln!(io::stderr(), "rollscope: {}", strip_controls(message)).ok();
}

/// Takes a result in pieces, and keeps the first failure for the end.
pub struct Output<'a> {
    writer: BufWriter<Box<dyn Write + 'a>>,
    outcome: io::Result<()>,
}

impl<'a> Output<'a> {
    pub fn standard() -> Self {
        Self::to(io::stdout().lock())
    }

    pub fn to(writer: impl Write + 'a) -> Self {
        Self { writer: BufWriter::new(Box::new(writer)), outcome: Ok(()) }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        if self.outcome.is_ok() {
            self.outcome = self.writer.write_all(bytes);
        }
    }

    pub fn finish(mut self) -> Result<(), String> {
        match self.outcome.and_then(|()| self.writer.flush()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(format!("Cannot write the result: {error}.")),
            _ => Ok(()),
        }
    }
}

/// It is drawn only on a terminal.
pub fn progress_bar(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear)
}

/// A [`progress_bar`] of the bytes read, which goes when the returned function is dropped.
pub fn reading_bar() -> impl FnMut(&Progress) {
    let bar = progress_bar("Reading {wide_bar} {bytes}/{total_bytes}");
    move |progress| {
        bar.set_length(progress.total_bytes.unwrap_or(progress.read_bytes));
        bar.set_position(progress.read_bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_go_and_their_text_stays() {
        assert_eq!(
            strip_controls("\x1b[31;1mred\x1b[0m \x1b]0;title\x07a\rb\x08\u{9b}\u{202e}\x1b]8;;x\x1b\\c"),
            "red a bc"
        );
    }

    #[test]
    fn json_keeps_codes_as_escapes() {
        assert_eq!(json_line(&"\x1b\x7f\u{9b}\u{202e}é".into()), "\"\\u001b\\u007f\\u009b\\u202eé\"\n");
    }
}
