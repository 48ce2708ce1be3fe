//! A file of several row groups, decoded as a caller does it.

use std::sync::Arc;

use parquet::data_type::{ByteArray, ByteArrayType};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use rollscope_parquet::{Decoder, Error};

const GROUPS: usize = 4;
const ROWS_IN_GROUP: usize = 300;

fn text(row: usize) -> String {
    format!("{row:05} ").repeat(1000)
}

fn file() -> Vec<u8> {
    let schema = Arc::new(parse_message_type("message m { required binary text (UTF8); }").unwrap());
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, Arc::default()).unwrap();
    for first in (0..GROUPS).map(|group| group * ROWS_IN_GROUP) {
        let cells: Vec<ByteArray> = (first..first + ROWS_IN_GROUP).map(|row| text(row).into_bytes().into()).collect();
        let mut group = writer.next_row_group().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<ByteArrayType>().write_batch(&cells, None, None).unwrap();
        column.close().unwrap();
        group.close().unwrap();
    }
    writer.into_inner().unwrap()
}

#[derive(Default)]
struct Decoded {
    lines: Vec<String>,
    longest_read_bytes: usize,
    longest_answer_bytes: usize,
    error: Option<Error>,
}

fn decode(file: &[u8]) -> Decoded {
    decode_with(Decoder::new(file.len() as u64), file)
}

fn decode_with(mut decoder: Decoder, file: &[u8]) -> Decoded {
    let mut decoded = Decoded::default();
    loop {
        let wanted = &file[decoder.wanted().start as usize..decoder.wanted().end as usize];
        decoded.longest_read_bytes = decoded.longest_read_bytes.max(wanted.len());
        wanted.chunks(1000).for_each(|chunk| decoder.push(chunk));
        match decoder.next_lines() {
            Ok(Some(lines)) => {
                decoded.longest_answer_bytes = decoded.longest_answer_bytes.max(lines.len());
                decoded.lines.extend(String::from_utf8(lines).unwrap().lines().map(String::from));
            }
            outcome => return Decoded { error: outcome.err(), ..decoded },
        }
    }
}

fn expected_lines(count: usize) -> Vec<String> {
    (0..count).map(|row| format!("{{\"text\":\"{}\"}}", text(row))).collect()
}

#[test]
fn it_asks_for_one_row_group_at_a_time_and_answers_in_small_pieces() {
    let file = file();
    let decoded = decode(&file);
    assert!(decoded.error.is_none() && decoded.lines == expected_lines(GROUPS * ROWS_IN_GROUP));
    assert!(decoded.longest_read_bytes <= file.len() / GROUPS);
    assert!(decoded.longest_answer_bytes < (1 << 20) + 2 * text(0).len());
}

#[test]
fn damage_in_a_later_row_group_keeps_the_rows_before_it() {
    let mut file = file();
    let len_bytes = file.len();
    file[len_bytes * 5 / 8..len_bytes * 7 / 8].fill(0xff);
    let decoded = decode(&file);
    assert!(decoded.error.unwrap().to_string().contains("cut off or damaged"));
    assert!(decoded.lines.starts_with(&expected_lines(2 * ROWS_IN_GROUP)));
}

/// One row group whose two columns both hold `texts`, with a page for every ten rows.
fn file_of_small_pages(texts: &[String]) -> Vec<u8> {
    let schema = parse_message_type("message m { required binary text (UTF8); required binary more (UTF8); }");
    let properties = WriterProperties::builder().set_dictionary_enabled(false).set_write_batch_size(10);
    let properties = Arc::new(properties.set_data_page_row_count_limit(10).build());
    let mut writer = SerializedFileWriter::new(Vec::new(), Arc::new(schema.unwrap()), properties).unwrap();
    let cells: Vec<ByteArray> = texts.iter().map(|text| text.as_str().into()).collect();
    let mut group = writer.next_row_group().unwrap();
    while let Some(mut column) = group.next_column().unwrap() {
        column.typed::<ByteArrayType>().write_batch(&cells, None, None).unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    writer.into_inner().unwrap()
}

/// The longest read that it takes to give every row once.
fn longest_read_bytes(texts: &[String], ahead_bytes: u64) -> usize {
    let file = file_of_small_pages(texts);
    let decoded = decode_with(Decoder::reading_ahead(file.len() as u64, ahead_bytes), &file);
    let expected = texts.iter().map(|text| format!(r#"{{"text":"{text}","more":"{text}"}}"#));
    assert!(decoded.error.is_none() && decoded.lines.into_iter().eq(expected));
    decoded.longest_read_bytes
}

#[test]
fn a_large_row_group_is_read_a_few_pages_at_a_time() {
    assert_eq!(longest_read_bytes(&Vec::from_iter((0..1000).map(text)), 1 << 20), 1 << 20);
}

#[test]
fn a_large_page_late_in_a_group_repeats_no_row() {
    let text = |row: usize| if row == 450 { "x".repeat(90_000) } else { row.to_string() };
    assert!(longest_read_bytes(&Vec::from_iter((0..600).map(text)), 4000) > 90_000);
}

#[test]
fn the_rows_are_the_same_wherever_the_bytes_run_out() {
    let files = [
        include_bytes!("../../../tests/formats/art/trajectories/train/0001.parquet").as_slice(),
        include_bytes!("../../../tests/formats/parquet-polars/rollouts.parquet"),
        include_bytes!("../../../tests/formats/parquet-zstd-pages-v2/rollouts.parquet"),
        include_bytes!("../../../tests/formats/trl-folder/completions/completions_00000.parquet"),
    ];
    for file in files {
        let whole = decode(file).lines;
        assert!(!whole.is_empty());
        for ahead_bytes in [1, 2, 5, 17, 100, 1000] {
            let decoded = decode_with(Decoder::reading_ahead(file.len() as u64, ahead_bytes), file);
            assert!(decoded.error.is_none() && decoded.lines == whole, "{ahead_bytes}: {:?}", decoded.error);
        }
    }
}
