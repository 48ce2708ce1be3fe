use proptest::prelude::*;
use serde_json::{Value, json};

use super::scan::{self, ScanError};
use super::*;
use crate::testing::seeded;

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        "[a-z\"\\\\{}\\[\\],:\n\u{1}é𝒳 ]{0,40}".prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 32, 5, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
            prop::collection::vec(("[a-z\"\\\\]{0,4}", inner), 0..5).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn values_agree_with_serde_json(value in any_json()) {
        for source in [value.to_string(), format!("{value:#}")] {
            prop_assert_eq!(parse(source.as_bytes()), Ok(serde_json::from_str::<Value>(&source).unwrap()));
            prop_assert_eq!(scan::loose_end(format!("{source},1]").as_bytes(), 0), Some(source.len()));
        }
    }

    #[test]
    fn long_texts_come_back_in_place_of_their_stand_ins(
        value in any_json(),
        long in "[a\"\\\\\n{é𝒳]{100,200}",
        short in "[a0\u{fdd0}]{0,3}",
    ) {
        let record = json!({"text": long, "short": short, "within": [{"text": long, "other": long}], "rest": value});
        let source = record.to_string();
        let (around, texts) = parse_around(source.as_bytes(), &["text"]).unwrap();
        prop_assert_eq!(&around["within"][0]["other"], &json!(long));
        prop_assert_eq!(parse(&texts.write(&around)), parse(source.as_bytes()));
    }

    #[test]
    fn characters_are_counted_as_they_would_be_decoded(inner in r#"(a{1,20}|é|𝒳|\\n|\\\\|\\q|\\u00e9|\\u00eq|\\uff01|\\"|\\ud835|\\udcb3){0,20}"#) {
        prop_assert_eq!(char_count(inner.as_bytes()), key(inner.as_bytes()).chars().count());
    }

    #[test]
    fn broken_structure_agrees_with_serde_json(source in r#"([\[\]{},: ]|"a"|-|0|1|\.|e|true|null){0,9}"#) {
        let strict = serde_json::from_str::<serde::de::IgnoredAny>(&source);
        prop_assert_eq!(scan::validate(source.as_bytes()).is_ok(), strict.is_ok());
    }

    #[test]
    fn a_string_ends_where_serde_json_ends_it(inner in r#"(a{1,20}|\\\\|\\"){0,12}"#, after in r#"[a"\\]{0,20}"#) {
        let source = format!("\"{inner}\"{after}");
        let mut strings = serde_json::Deserializer::from_str(&source).into_iter::<String>();
        prop_assert!(strings.next().unwrap().is_ok());
        prop_assert_eq!(scan::string_end(source.as_bytes(), 1), Ok(strings.byte_offset()));
    }

    #[test]
    fn a_caseless_find_agrees_with_lowering_the_text(text in "[aAbB@`\\[{é]{0,70}", needle in "[ab@{]{0,4}") {
        let found = scan::find_caseless(text.as_bytes(), needle.as_bytes());
        prop_assert_eq!(found, text.to_ascii_lowercase().find(&needle));
    }

    #[test]
    fn every_prefix_of_an_object_is_incomplete(value in any_json()) {
        let source = json!({ "key": value }).to_string();
        for cut in 0..source.len() {
            prop_assert_eq!(scan::validate(&source.as_bytes()[..cut]), Err(ScanError::Incomplete));
        }
    }
}

#[test]
fn a_long_text_is_not_decoded_unless_it_may_hold_messages() {
    let (prose, chat) = ("word ".repeat(100), format!("[{}]", " ".repeat(500)));
    let source = json!({"a": prose, "b": chat}).to_string();
    let (around, _) = parse_around(source.as_bytes(), &["a", "b"]).unwrap();
    assert!(around["a"].as_str().unwrap().len() < 10);
    assert_eq!(around["b"], chat);
}

#[test]
fn pythons_bare_words_are_null_but_stay_in_strings() {
    assert_eq!(parse(br#"[NaN, -Infinity, "NaN"]"#), Ok(json!([null, null, "NaN"])));
}

#[test]
fn escapes_decode_and_damage_is_kept_small() {
    assert_eq!(text(br#""\ud835\udcb3 \u00e9\ud835 \q \ud835\u0041""#), "𝒳 é\u{fffd} \\q \u{fffd}A");
    assert_eq!(text(b"\"O\xf9 \x80\x94\""), "O\u{fffd} \u{fffd}\u{fffd}");
}

#[test]
fn nesting_stops_just_past_the_limit() {
    let nested = |levels: usize| "[".repeat(levels) + &"]".repeat(levels);
    assert!(parse(nested(128).as_bytes()).is_ok());
    assert_eq!(parse(nested(129).as_bytes()), Err(ScanError::TooDeep));
}

#[test]
fn numbers_may_be_quoted_and_may_be_absent() {
    assert_eq!(number(br#"" 0.5""#), Ok(Some(0.5)));
    assert_eq!(number(b"Infinity"), Ok(None));
    assert_eq!(number(br#""high""#), Err("\"high\" is not a number".into()));
}

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn quoted_text_reads_back_and_keeps_its_length(text in "[\\x00-\\x7fé😀]{0,70}") {
        let mut quoted = Vec::new();
        write_quoted(&text, &mut quoted);
        prop_assert_eq!(serde_json::from_slice::<String>(&quoted).unwrap(), text.clone());
        prop_assert_eq!(char_count(&quoted[1..quoted.len() - 1]), text.chars().count());
    }
}
