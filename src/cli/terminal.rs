//! Prints to the terminal. Text from a run is untrusted, so its control codes are stripped or escaped first.

use std::io::{ErrorKind, Write};
use std::iter::Peekable;
use std::str::Chars;

use serde_json::Value;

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
    let mut line = String::new();
    for character in value.to_string().chars() {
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
    let mut output = std::io::stdout().lock();
    match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(format!("Cannot write the result: {error}.")),
        _ => Ok(()),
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
