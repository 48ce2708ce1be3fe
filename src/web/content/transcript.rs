//! How the parts and fields of a message are laid out. Whatever the layout, their text stays as it was written.

use crate::base::json::{self, scan};
use crate::run::transcript::{Part, Turn};
use crate::select::match_ranges;

/// Larger JSON is left as it was written.
const MAX_INDENTED_BYTES: usize = 1 << 20;
/// The fields that tie a conversation together, and say little to its reader.
const BOOKKEEPING: [&str; 12] = [
    "id",
    "type",
    "role",
    "tool_call_id",
    "tool_use_id",
    "call_id",
    "status",
    "source",
    "model",
    "index",
    "signature",
    "thought",
];
/// How the base64 of each kind of image begins.
const IMAGE_SIGNATURES: [(&str, &str); 4] =
    [("iVBORw0KGgo", "png"), ("/9j/", "jpeg"), ("R0lGOD", "gif"), ("UklGR", "webp")];
const MIN_IMAGE_BYTES: usize = 40;

pub type Fields = Vec<(String, String)>;

#[derive(Debug, PartialEq)]
pub enum Layout {
    Prose(String),
    Code(String),
    Fields(Fields),
}

impl Layout {
    pub fn of(part: &Part) -> Self {
        match part {
            Part::Text(text) | Part::Reasoning(text) => Self::Prose(text.clone()),
            Part::ToolCall { arguments, .. } => match named_arguments(arguments) {
                Some(fields) => Self::Fields(fields),
                None => Self::Code(indented(arguments)),
            },
            Part::ToolResult { text, .. } => Self::Code(indented(text)),
            Part::Other { json, .. } => {
                let mut fields = Vec::new();
                json::leaves("", &json::parse_literal(json.as_bytes()).unwrap_or_default(), &|_| false, &mut fields);
                Self::Fields(fields)
            }
        }
    }
}

fn indented(text: &str) -> String {
    (text.len() <= MAX_INDENTED_BYTES).then(|| json::indented(text)).flatten().unwrap_or_else(|| text.into())
}

/// A string loses its quotes, unless it would then pass for a number.
fn named_arguments(arguments: &str) -> Option<Fields> {
    let mut fields = Vec::new();
    let add = |name: &[u8], raw: &[u8]| {
        let text = json::text(raw);
        let shown = match raw {
            [b'"', ..] if text.is_empty() || scan::validate(text.as_bytes()).is_ok() => format!("\"{text}\""),
            [b'"', ..] => text.into_owned(),
            _ => indented(&text),
        };
        fields.push((json::key(name).into_owned(), shown));
    };
    scan::fields(arguments.as_bytes(), add).ok()?;
    Some(fields)
}

/// A turn's fields: those to show at once, and the ids and lists of token numbers that wait for a click.
pub fn parted_fields(turn: &Turn) -> (Fields, Fields) {
    turn.fields.iter().cloned().partition(|(name, value)| {
        let last = name.rsplit('.').next().unwrap_or_default();
        let is_call_as_text = name.starts_with("tool_calls.") && last.parse::<usize>().is_ok();
        let is_list_of_numbers = value.starts_with('[') && !value.contains('"');
        let is_of_tokens = name.contains("logprobs");
        let is_empty = value.is_empty() || value == "{}" || value == "false";
        let is_of_error = name.starts_with("error.");
        is_of_error
            || !(BOOKKEEPING.contains(&last) || is_call_as_text || is_list_of_numbers || is_of_tokens || is_empty)
    })
}

pub fn has_match(turn: &Turn, needles: &[String]) -> bool {
    let values = turn.fields.iter().map(|(_, value)| value.clone());
    !needles.is_empty() && values.chain([turn.labelled_text()]).any(|text| !match_ranges(&text, needles).is_empty())
}

/// A `data:` address for a text that is an embedded image. Any other address gives none, so nothing is ever fetched.
pub fn embedded_image(text: &str) -> Option<String> {
    let data = match text.strip_prefix("data:") {
        Some(rest) => rest.split_once(";base64,")?.1,
        None => text,
    };
    let (_, kind) = IMAGE_SIGNATURES.iter().find(|(signature, _)| data.starts_with(signature))?;
    let is_base64 = data.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=\r\n".contains(&byte));
    (is_base64 && data.len() >= MIN_IMAGE_BYTES).then(|| format!("data:image/{kind};base64,{data}"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::run::transcript::{self, RowFields};
    use crate::testing::seeded;

    /// All that the inspector shows of a record, with every fold open.
    fn rendered(record: &str) -> String {
        let row = json::parse_literal(record.as_bytes()).unwrap();
        let chat = transcript::whole_conversation(&transcript::prompt_in_row(&row), &row, false);
        let RowFields { known, unknown } = RowFields::of(&row);
        let mut texts = Vec::new();
        let mut fields = [known, unknown].concat();
        for turn in chat.prompt.iter().chain(&chat.reply) {
            texts.push(turn.role.clone());
            let (shown, folded) = parted_fields(turn);
            fields.extend(shown.into_iter().chain(folded));
            for part in &turn.parts {
                if let Part::ToolCall { name, .. } | Part::ToolResult { name: Some(name), .. } = part {
                    texts.push(name.clone());
                }
                match Layout::of(part) {
                    Layout::Prose(text) | Layout::Code(text) => texts.push(text),
                    Layout::Fields(more) => fields.extend(more),
                }
            }
        }
        texts.into_iter().chain(fields.into_iter().map(|(_, value)| value)).collect::<Vec<_>>().join("\n")
    }

    /// `@` stands for a string or a number that has to be found.
    fn any_shape() -> impl Strategy<Value = String> {
        const KEYS: [&str; 22] = [
            "content",
            "text",
            "parts",
            "output",
            "summary",
            "reasoning_content",
            "thinking",
            "refusal",
            "tool_calls",
            "function",
            "function_call",
            "functionCall",
            "functionResponse",
            "response",
            "arguments",
            "input",
            "name",
            "id",
            "tool_call_id",
            "error",
            "stderr",
            "exit_code",
        ];
        const TAGS: [&str; 10] = [
            "",
            "",
            r#""role":"assistant","#,
            r#""role":"tool","#,
            r#""role":"User","#,
            r#""type":"text","#,
            r#""type":"tool_use","#,
            r#""type":"tool_result","#,
            r#""type":"reasoning","#,
            r#""type":"image","#,
        ];
        Just("@".to_string()).prop_recursive(5, 40, 4, |inner| {
            let fields = prop::collection::btree_map(prop::sample::select(&KEYS), inner.clone(), 1..4);
            let object = (prop::sample::select(&TAGS), fields).prop_map(|(tag, fields)| {
                let fields: Vec<String> = fields.iter().map(|(key, value)| format!("\"{key}\":{value}")).collect();
                format!("{{{tag}{}}}", fields.join(","))
            });
            prop_oneof![2 => object, 1 => prop::collection::vec(inner, 1..3).prop_map(|items| format!("[{}]", items.join(",")))]
        })
    }

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn every_string_and_number_of_a_record_is_in_its_transcript(
            shapes in prop::collection::btree_map(
                prop::sample::select(&["prompt", "messages", "completion", "reference", "logs", "metrics", "info"]), any_shape(), 1..4),
            first_kind in 0_usize..5,
        ) {
            let fields: Vec<String> = shapes.iter().map(|(key, shape)| format!("\"{key}\":{shape}")).collect();
            let template = format!("{{{}}}", fields.join(","));
            let mut pieces = template.split('@');
            let mut record = pieces.next().unwrap().to_string();
            let mut literals = Vec::new();
            for (at, piece) in (1000..).zip(pieces) {
                let (literal, is_text) = match (at + first_kind) % 5 {
                    0 => (format!("{at}.10"), false),
                    1 => (format!("{at}00000000000000000000001"), false),
                    2 => (format!("{at}e3"), false),
                    3 => (format!("word{at}"), true),
                    _ => (format!("é {at} \"quoted\" \\ <b>\n  next line"), true),
                };
                record += &if is_text { serde_json::json!(literal).to_string() } else { literal.clone() };
                record += piece;
                literals.push(literal);
            }
            let rendered = rendered(&record);
            for literal in literals {
                prop_assert!(rendered.contains(&literal), "{literal} of {record} is not in {rendered}");
            }
        }
    }

    #[test]
    fn arguments_keep_their_numbers_their_repeated_keys_and_their_types() {
        let fields = named_arguments(r#"{"amount": 1.10, "n": "5", "k": NaN, "k": "a\nb"}"#).unwrap();
        let expected = [("amount", "1.10"), ("n", "\"5\""), ("k", "NaN"), ("k", "a\nb")];
        assert_eq!(fields, expected.map(|(name, value)| (name.to_string(), value.to_string())));
    }

    #[test]
    fn only_an_image_that_is_in_the_record_has_an_address() {
        let data = format!("iVBORw0KGgo{}", "A".repeat(40));
        let address = format!("data:image/png;base64,{data}");
        assert_eq!([&data, &address].map(|text| embedded_image(text)), [Some(address.clone()), Some(address.clone())]);
        assert_eq!(
            ["https://example.com/a.png", "data:text/html;base64,PGI+", "/9j/ is a path"].map(embedded_image),
            [None, None, None]
        );
    }
}
