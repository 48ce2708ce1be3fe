//! Text from a run must not steer the terminal that it is printed on.

use std::fmt::Write as _;
use std::io::{ErrorKind, Write};

use serde_json::Value;

use crate::run::is_control_code;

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
            _ if character.is_whitespace() => kept.push(' '),
            _ if is_control_code(character) => {}
            _ => kept.push(character),
        }
    }
    kept
}

/// A line of JSON. The codes that JSON allows as they are get escaped too.
pub fn json_line(value: &Value) -> String {
    let mut line = String::new();
    for character in value.to_string().chars() {
        if is_control_code(character) {
            let _ = write!(line, "\\u{:04x}", u32::from(character));
        } else {
            line.push(character);
        }
    }
    line + "\n"
}

/// A reader that has seen enough, as `head` does, is not an error.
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
        assert_eq!(plain("\x1b[31;1mred\x1b[0m \x1b]0;title\x07a\rb\x08\u{9b}\u{202e}\x1b]8;;x\x1b\\c"), "red a bc");
    }

    #[test]
    fn json_keeps_codes_as_escapes() {
        assert_eq!(json_line(&"\x1b\x7f\u{9b}\u{202e}é".into()), "\"\\u001b\\u007f\\u009b\\u202eé\"\n");
    }
}
