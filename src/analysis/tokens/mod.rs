//! A rollout's per-token numbers, such as log-probabilities, and the text that each belongs to.

mod lists;
mod vocabulary;

use std::ops::Range;

use serde::{Deserialize, Serialize};

#[cfg(any(target_arch = "wasm32", test))]
pub use self::lists::Kind;
pub use self::lists::{Series, Token, TokenLists};
pub use self::vocabulary::Vocabulary;
use crate::base::json;

/// Shorter words are found in any text by chance.
const MIN_TELLING_WORD_BYTES: usize = 4;
const WORDS_CHECKED: usize = 200;
/// No character has more bytes than this, so what is still unfinished then never will be.
const MAX_TOKENS_IN_CHARACTER: usize = 4;

/// Whole characters, and the tokens that spell them. That is one token, unless a character spans several.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    pub text: String,
    pub tokens: Range<usize>,
}

/// Why tokens cannot be shown as text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum NoText {
    /// The record has neither their text nor their ids.
    NotRecorded,
    NeedsTokenizer,
    WrongTokenizer,
}

#[cfg(any(target_arch = "wasm32", test))]
impl Series {
    /// A piece's probability is the product of its tokens', and any other number their mean.
    pub fn of_piece(&self, piece: &Piece) -> Option<f64> {
        let values = self.values[piece.tokens.clone()].iter().flatten().map(|&value| f64::from(value));
        if self.kind == Kind::LogProbability {
            values.reduce(|sum, value| sum + value)
        } else {
            crate::base::numbers::mean(values)
        }
    }
}

/// `conversation` is the rollout's text, by which another model's tokenizer is told from its own.
pub fn pieces(tokens: &[Token], vocabulary: Option<&Vocabulary>, conversation: &str) -> Result<Vec<Piece>, NoText> {
    let mut pieces = Vec::new();
    let mut bytes = Vec::new();
    let mut start = 0;
    for (at, token) in tokens.iter().enumerate() {
        bytes.extend_from_slice(match token {
            Token::Unknown => return Err(NoText::NotRecorded),
            Token::Bytes(bytes) => bytes,
            Token::Id(id) => vocabulary.ok_or(NoText::NeedsTokenizer)?.bytes_of(*id).ok_or(NoText::WrongTokenizer)?,
        });
        let is_unfinished = str::from_utf8(&bytes).is_err_and(|error| error.error_len().is_none());
        if !is_unfinished || at + 1 == tokens.len() || at + 1 - start >= 4 * MAX_TOKENS_IN_CHARACTER {
            pieces.push(Piece { text: json::utf8(&bytes).into_owned(), tokens: start..at + 1 });
            bytes.clear();
            start = at + 1;
        }
    }
    let has_ids = tokens.iter().any(|token| matches!(token, Token::Id(_)));
    if has_ids && !is_found_in(&pieces, conversation) { Err(NoText::WrongTokenizer) } else { Ok(pieces) }
}

/// Whether at least half of the words that the pieces spell are in `text`. Special tokens are in no text.
fn is_found_in(pieces: &[Piece], text: &str) -> bool {
    let is_special = |piece: &&Piece| piece.text.starts_with('<') && piece.text.ends_with('>');
    let spelt: String = pieces.iter().map(|piece| if is_special(&piece) { " " } else { &piece.text }).collect();
    let words = spelt.split(|next: char| !next.is_alphanumeric()).filter(|word| word.len() >= MIN_TELLING_WORD_BYTES);
    let found: Vec<bool> = words.take(WORDS_CHECKED).map(|word| text.contains(word)).collect();
    text.is_empty() || 2 * found.iter().filter(|&&is_found| is_found).count() >= found.len()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn vocabulary(file: Value) -> Vocabulary {
        Vocabulary::read(file.to_string().as_bytes()).unwrap()
    }

    fn texts(ids: &[u32], vocabulary: &Vocabulary, conversation: &str) -> Result<Vec<String>, NoText> {
        let tokens: Vec<Token> = ids.iter().copied().map(Token::Id).collect();
        Ok(pieces(&tokens, Some(vocabulary), conversation)?.into_iter().map(|piece| piece.text).collect())
    }

    #[test]
    fn a_character_that_spans_tokens_is_one_piece_with_their_joint_probability() {
        // The bytes of 語 are E8 AA 9E.
        let bytes =
            vocabulary(json!({"decoder": {"type": "ByteLevel"}, "added_tokens": [{"id": 4, "content": "<end>"}],
                                      "model": {"vocab": {"Word": 0, "Ġè": 1, "ªŀ": 2, "Ċ": 3}}}));
        assert_eq!(texts(&[0, 1, 2, 3, 4], &bytes, "Word 語\n").unwrap(), ["Word", " 語", "\n", "<end>"]);
        assert_eq!(texts(&[0, 1], &bytes, "Word").unwrap(), ["Word", " \u{fffd}"]);
        assert_eq!([texts(&[9], &bytes, ""), texts(&[0], &bytes, "Else")], [const { Err(NoText::WrongTokenizer) }; 2]);

        let values = [-0.5, -1.0, -2.0].map(Some).into();
        let series = Series { name: "logprobs".into(), kind: Kind::LogProbability, values };
        let piece = Piece { text: " 語".into(), tokens: 1..3 };
        assert_eq!(series.of_piece(&piece), Some(-3.0));
        assert_eq!(Series { kind: Kind::Entropy, ..series }.of_piece(&piece), Some(-1.5));
    }

    #[test]
    fn sentence_pieces_have_their_spaces_and_fall_back_on_bytes() {
        let listed = vocabulary(json!({"decoder": {"type": "Metaspace"},
                                       "model": {"vocab": [["▁caf", -1.0], ["<0xC3>", 0.0], ["<0xA9>", 0.0]]}}));
        assert_eq!(texts(&[0, 1, 2], &listed, "café").unwrap(), [" caf", "é"]);
    }

    #[test]
    fn lists_are_aligned_as_each_trainer_writes_them() {
        let read = |row: Value| {
            let TokenLists { tokens, series } = TokenLists::of(&row).unwrap();
            (tokens, series[0].values.clone())
        };
        let expected = (vec![Token::Id(6), Token::Id(7)], vec![Some(-0.5), Some(-1.0)]);
        let shapes = [
            json!({"messages": [{"generation_token_ids": [6], "generation_log_probs": [-0.5]},
                                {"generation_token_ids": [7], "generation_log_probs": [-1]}]}),
            json!({"token_ids": [5, 6, 7, 0], "token_loss_mask": [0, 1, 1, 0], "generation_logprobs": [0, -0.5, -1, 0]}),
            json!({"nodes": [{"token_ids": [6, 9, 7], "mask": [true, false, true], "logprobs": [-0.5, -1]}]}),
            json!({"original_tokens": [4, 5, 6, 7], "loss_mask": [1, 1], "rollout_log_probs": [-0.5, -1]}),
            json!({"logprobs": {"content": [{"token": "token_id:6", "logprob": -0.5}, {"token": "token_id:7", "logprob": -1}]}}),
        ];
        for shape in shapes {
            assert_eq!(read(shape.clone()), expected, "{shape}");
        }
        assert_eq!(read(json!({"response_tokens": ["a"], "entropy": [2]})).0, [Token::Bytes(b"a".into())]);
        assert_eq!(
            read(json!({"completion_ids": [1, 2, 3], "logprobs": [-1, -2]})).0,
            [Token::Unknown, Token::Unknown]
        );
        assert!(TokenLists::of(&json!({"info": {"values": [1, 2], "advantages": [1, 2]}, "entropy": 0.5})).is_none());
    }
}
