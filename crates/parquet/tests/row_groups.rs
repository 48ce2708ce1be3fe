//! A file of several row groups, decoded as a caller does it.

use std::sync::Arc;

use parquet::data_type::{ByteArray, ByteArrayType};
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
    let mut decoder = Decoder::new(file.len() as u64);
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
