//! Parquet's values as JSON. The schema is walked beside them, since a value does not carry its logical type.

use parquet::basic::ConvertedType;
use parquet::record::{Field, Row};
use parquet::schema::types::Type;
use serde_json::{Value, json};

use crate::Error;

pub fn write_line(row: &Row, schema: &Type, lines: &mut Vec<u8>) -> Result<(), Error> {
    serde_json::to_writer(&mut *lines, &row_to_json(row, Some(schema))).map_err(|_| Error::Damaged)?;
    lines.push(b'\n');
    Ok(())
}

fn row_to_json(row: &Row, schema: Option<&Type>) -> Value {
    let columns = row.get_column_iter().enumerate();
    columns.map(|(index, (name, field))| (name.clone(), field_to_json(field, child(schema, index)))).collect()
}

fn child(schema: Option<&Type>, index: usize) -> Option<&Type> {
    Some(schema.filter(|schema| schema.is_group())?.get_fields().get(index)?)
}

/// A list is a group, around a repeated group, around its element.
fn element(list: Option<&Type>) -> Option<&Type> {
    child(child(list, 0), 0)
}

/// Months, days and milliseconds, each a little-endian 32-bit number.
fn interval(bytes: &[u8]) -> Value {
    let parts: Vec<u32> = bytes.as_chunks().0.iter().map(|part| u32::from_le_bytes(*part)).collect();
    json!({"months": parts.first(), "days": parts.get(1), "milliseconds": parts.get(2)})
}

fn field_to_json(field: &Field, schema: Option<&Type>) -> Value {
    let meaning = schema.map(|schema| schema.get_basic_info().converted_type());
    match field {
        Field::Null => Value::Null,
        Field::Bool(flag) => Value::from(*flag),
        Field::Byte(number) => Value::from(*number),
        Field::Short(number) => Value::from(*number),
        Field::Int(number) | Field::Date(number) | Field::TimeMillis(number) => Value::from(*number),
        Field::Long(number)
        | Field::TimeMicros(number)
        | Field::TimestampMillis(number)
        | Field::TimestampMicros(number) => Value::from(*number),
        Field::UByte(number) => Value::from(*number),
        Field::UShort(number) => Value::from(*number),
        Field::UInt(number) => Value::from(*number),
        Field::ULong(number) => Value::from(*number),
        Field::Float16(number) => Value::from(number.to_f64()),
        Field::Float(number) => Value::from(f64::from(*number)),
        Field::Double(number) => Value::from(*number),
        Field::Decimal(decimal) => {
            // The unscaled value is a big-endian two's-complement integer.
            let sign = if decimal.data().first().is_some_and(|byte| *byte >= 0x80) { -1 } else { 0 };
            let unscaled = decimal.data().iter().fold(sign, |number: i128, &byte| number << 8 | i128::from(byte));
            Value::from(unscaled as f64 / 10_f64.powi(decimal.scale()))
        }
        Field::Str(text) if meaning == Some(ConvertedType::JSON) => {
            serde_json::from_str(text).unwrap_or_else(|_| Value::from(text.as_str()))
        }
        Field::Bytes(bytes) if meaning == Some(ConvertedType::INTERVAL) => interval(bytes.data()),
        Field::Str(text) => Value::from(text.as_str()),
        Field::Bytes(bytes) => match std::str::from_utf8(bytes.data()) {
            Ok(text) => Value::from(text),
            Err(_) => Value::from(format!("({} bytes)", bytes.len())),
        },
        Field::Group(row) => row_to_json(row, schema),
        Field::ListInternal(list) => list.elements().iter().map(|item| field_to_json(item, element(schema))).collect(),
        Field::MapInternal(map) => {
            let item_schema = child(child(schema, 0), 1);
            map.entries().iter().map(|(key, item)| (key_text(key), field_to_json(item, item_schema))).collect()
        }
    }
}

/// A map's key may be of any type, and a JSON object's only text.
fn key_text(key: &Field) -> String {
    match field_to_json(key, None) {
        Value::String(text) => text,
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
