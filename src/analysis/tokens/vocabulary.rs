//! The bytes of each token, from a Hugging Face `tokenizer.json`.
//!
//! The `tokenizers` crate would bring its encoders and a regex engine into the page, for what is one table.

use std::collections::HashMap;

use crate::base::json::{self, scan};

pub struct Vocabulary(HashMap<u32, Vec<u8>>);

impl Vocabulary {
    pub fn read(file: &[u8]) -> Result<Self, String> {
        let text = json::utf8(file);
        let mut parts: HashMap<&[u8], &[u8]> = HashMap::new();
        let whole = text.trim_start_matches('\u{feff}').trim().as_bytes();
        scan::fields(whole, |name, raw| parts.extend([(name, raw)])).map_err(|error| error.to_string())?;
        let mut listed = None;
        if let Some(model) = parts.get(b"model".as_slice()) {
            let _has_none_unless_an_object =
                scan::fields(model, |name, raw| listed = listed.or((name == b"vocab").then_some(raw)));
        }
        let listed = listed.ok_or("it has no vocabulary. Choose the tokenizer.json beside the model's weights")?;
        let decoder = json::utf8(parts.get(b"decoder".as_slice()).copied().unwrap_or_default());
        let bytes_of = match () {
            () if decoder.contains("\"ByteLevel\"") => of_byte_level,
            () if decoder.contains("\"WordPiece\"") => of_word_piece,
            () => of_sentence_piece,
        };

        let mut tokens = HashMap::new();
        // A BPE model maps each token to its id. A Unigram model lists them in order, each with a score.
        let read = if listed.starts_with(b"{") {
            scan::fields(listed, |token, id| {
                tokens.extend(json::text(id).parse().ok().map(|id| (id, bytes_of(&json::key(token)))))
            })
        } else {
            scan::items(listed, |entry| {
                let entry = json::parse(entry).unwrap_or_default();
                tokens.insert(tokens.len() as u32, bytes_of(entry[0].as_str().unwrap_or_default()));
            })
        };
        read.map_err(|error| error.to_string())?;
        let added = parts.get(b"added_tokens".as_slice()).and_then(|raw| json::parse(raw).ok()).unwrap_or_default();
        for token in json::list(&added) {
            if let (Some(id), Some(content)) = (token["id"].as_u64(), token["content"].as_str()) {
                tokens.insert(id as u32, content.into());
            }
        }
        Ok(Self(tokens))
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub(super) fn bytes_of(&self, id: u32) -> Option<&[u8]> {
        self.0.get(&id).map(Vec::as_slice)
    }
}

/// GPT-2's scheme: a byte that is a visible Latin-1 character stands for itself, and the other 68 follow U+0100.
fn of_byte_level(token: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    for character in token.chars() {
        match u32::from(character) {
            own @ ..=0xff => bytes.push(own as u8),
            moved @ 0x100..=0x120 => bytes.push((moved - 0x100) as u8),
            moved @ 0x121..=0x142 => bytes.push((moved - 0x121 + 0x7f) as u8),
            0x143 => bytes.push(0xad),
            _ => bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}

fn of_sentence_piece(token: &str) -> Vec<u8> {
    let byte = token.strip_prefix("<0x").and_then(|rest| u8::from_str_radix(rest.strip_suffix('>')?, 16).ok());
    byte.map_or_else(|| token.replace('▁', " ").into(), |byte| vec![byte])
}

fn of_word_piece(token: &str) -> Vec<u8> {
    token.strip_prefix("##").map_or_else(|| format!(" {token}"), String::from).into()
}
