//! Finds the per-token lists in a record, wherever its trainer put them, and lines them up with the tokens.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::json::{self, field};

/// These hold the generated tokens alone.
const REPLY_TOKENS: [&str; 7] = [
    "generation_token_ids",
    "completion_token_ids",
    "completion_ids",
    "response_token_ids",
    "response_ids",
    "response_tokens",
    "output_ids",
];
/// These may begin with the prompt's.
const SEQUENCE_TOKENS: [&str; 5] = ["token_texts", "token_ids", "tokens", "original_tokens", "input_ids"];
const MASKS: [&str; 5] = ["mask", "loss_mask", "token_loss_mask", "response_mask", "completion_mask"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    LogProbability,
    Entropy,
    /// An advantage, a value or a reward, which may have either sign.
    Signed,
}

impl Kind {
    fn of(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        if name.starts_with("prompt") || name.starts_with("top_") {
            None
        } else if name.ends_with("logprobs") || name.ends_with("log_probs") {
            Some(Self::LogProbability)
        } else if name.ends_with("entropy") || name.ends_with("entropies") {
            Some(Self::Entropy)
        } else {
            (name.ends_with("advantages") || ["values", "token_rewards", "kl"].contains(&name.as_str()))
                .then_some(Self::Signed)
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Series {
    /// As the record has it.
    pub name: String,
    pub kind: Kind,
    /// One for each token.
    pub values: Vec<Option<f32>>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Token {
    Id(u32),
    Bytes(Vec<u8>),
    Unknown,
}

impl Token {
    fn of(token: &Value) -> Self {
        // vLLM can be told to write an id in place of the text.
        let id = token.as_u64().or_else(|| token.as_str()?.strip_prefix("token_id:")?.parse().ok());
        match (id.and_then(|id| u32::try_from(id).ok()), token.as_str()) {
            (Some(id), _) => Self::Id(id),
            (None, Some(text)) => Self::Bytes(text.into()),
            (None, None) => Self::Unknown,
        }
    }
}

/// Of the tokens that the model generated, with its turns one after another.
#[derive(Debug, Default)]
pub struct TokenLists {
    pub tokens: Vec<Token>,
    pub series: Vec<Series>,
}

impl TokenLists {
    /// `None` for a record that has none.
    pub fn of(record: &Value) -> Option<Self> {
        let mut lists = Self::default();
        lists.look_in(record, true);
        // What is most often asked for comes first.
        lists.series.sort_by_key(|series| series.kind as u8);
        (!lists.tokens.is_empty()).then_some(lists)
    }

    fn look_in(&mut self, value: &Value, is_top: bool) {
        match value {
            Value::Array(items) if items.first().is_some_and(is_openai_token) => self.add_openai_tokens(items),
            Value::Array(items) => items.iter().for_each(|item| self.look_in(item, false)),
            Value::Object(fields) => {
                self.add_lists_of(value, is_top);
                fields.values().for_each(|inner| self.look_in(inner, false));
            }
            _ => {}
        }
    }

    fn add_openai_tokens(&mut self, items: &[Value]) {
        let token = |item: &Value| match json::list(&item["bytes"]) {
            [] => Token::of(&item["token"]),
            bytes => Token::Bytes(bytes.iter().filter_map(Value::as_u64).map(|byte| byte as u8).collect()),
        };
        let values = items.iter().map(|item| number(&item["logprob"])).collect();
        let series = Series { name: "logprobs".into(), kind: Kind::LogProbability, values };
        self.append(items.iter().map(token).collect(), vec![series]);
    }

    fn add_lists_of(&mut self, object: &Value, is_top: bool) {
        let list = |names: &[&str]| names.iter().find_map(|name| field(object, name)?.as_array());
        let mut found = Vec::new();
        for (name, value) in json::entries(object) {
            let values: Vec<Option<f32>> = json::list(value).iter().map(number).collect();
            if let Some(kind) = Kind::of(name).filter(|_| values.iter().any(Option::is_some)) {
                found.push(Series { name: name.clone(), kind, values });
            }
        }
        let ids = list(&REPLY_TOKENS).or(list(&SEQUENCE_TOKENS));
        // Deep in a record, a list named `values` may be anything.
        let is_sure = |series: &Series| series.kind != Kind::Signed || (is_top && series.name.ends_with("advantages"));
        if found.is_empty() || (ids.is_none() && !found.iter().any(is_sure)) {
            return;
        }
        let mask: Vec<bool> = list(&MASKS).into_iter().flatten().map(|flag| number(flag) != Some(0.0)).collect();
        let mut tokens: Vec<Token> = ids.into_iter().flatten().map(Token::of).collect();
        let first_len = found[0].values.len();
        if list(&REPLY_TOKENS).is_none() && tokens.len() != mask.len() {
            tokens.drain(..tokens.len().saturating_sub(first_len));
        }
        keep_generated(&mut tokens, &mask);
        found.iter_mut().for_each(|series| keep_generated(&mut series.values, &mask));
        let count = found[0].values.len();
        found.retain(|series| series.values.len() == count);
        self.append(if tokens.len() == count { tokens } else { vec![Token::Unknown; count] }, found);
    }

    fn append(&mut self, tokens: Vec<Token>, found: Vec<Series>) {
        let start = self.tokens.len();
        self.tokens.extend(tokens);
        for Series { name, kind, values } in found {
            match self.series.iter_mut().find(|known| known.name == name) {
                Some(known) => known.values.extend(values),
                None => self.series.push(Series { name, kind, values: [vec![None; start], values].concat() }),
            }
        }
        self.series.iter_mut().for_each(|series| series.values.resize(self.tokens.len(), None));
    }
}

/// A list that is not as long as the mask has left out the other tokens already.
fn keep_generated<T>(list: &mut Vec<T>, mask: &[bool]) {
    if list.len() == mask.len() {
        let mut flags = mask.iter();
        list.retain(|_| flags.next() == Some(&true));
    }
}

fn is_openai_token(item: &Value) -> bool {
    item["token"].is_string() && item.get("logprob").is_some()
}

fn number(value: &Value) -> Option<f32> {
    json::number_in(value).map(|number| number as f32).filter(|number| number.is_finite())
}
