//! Byte-order marks, and bytes that are not text.

use super::*;

const ROWS: &str = "step,split,prompt,reward\n1,eval,Tea,0.25\n1,eval,Caf?,0.75\n";

fn assert_keeps_numbers_and_names_line_three(bytes: Vec<u8>) {
    for chunk_bytes in [1, 4096] {
        let run = open(&vec![("t.csv".into(), bytes.clone())], chunk_bytes).unwrap().0.remove(0).run;
        assert_eq!(run.rollouts.iter().filter_map(|rollout| rollout.reward).collect::<Vec<_>>(), [0.25, 0.75]);
        assert_eq!(run.prompts[1].label, "Caf\u{fffd}");
        let [notice] = run.notices.listed.as_slice() else { panic!("{:?}", run.notices) };
        assert_eq!((notice.file.as_str(), notice.line), ("t.csv", Some(3)));
    }
}

#[test]
fn a_byte_that_is_not_utf8_gives_a_notice() {
    assert_keeps_numbers_and_names_line_three(
        ROWS.bytes().map(|byte| if byte == b'?' { 0xe9 } else { byte }).collect(),
    );
}

#[test]
fn half_a_utf16_character_gives_a_notice() {
    let units = ROWS.encode_utf16().map(|unit| if unit == u16::from(b'?') { 0xd800 } else { unit });
    assert_keeps_numbers_and_names_line_three([0xfeff].into_iter().chain(units).flat_map(u16::to_le_bytes).collect());
}

#[test]
fn utf16_with_no_mark_is_not_guessed() {
    let bytes = ROWS.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(matches!(fault(&vec![("t.csv".into(), bytes)]), Fault::Unrecognised { .. }));
}
