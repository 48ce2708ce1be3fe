//! Writes long text as a JSON string. `serde_json` looks at each byte, which took a third of the time of a CSV.

use super::scan;

pub fn write_quoted(text: &str, out: &mut Vec<u8>) {
    let bytes = text.as_bytes();
    let mut written = 0;
    out.push(b'"');
    scan::each_special(bytes, true, |at| {
        out.extend_from_slice(&bytes[written..at]);
        written = at + 1;
        match bytes[at] {
            b'\n' => out.extend_from_slice(b"\\n"),
            b'\r' => out.extend_from_slice(b"\\r"),
            b'\t' => out.extend_from_slice(b"\\t"),
            byte @ (b'"' | b'\\') => out.extend_from_slice(&[b'\\', byte]),
            control => out.extend_from_slice(format!("\\u{control:04x}").as_bytes()),
        }
    });
    out.extend_from_slice(&bytes[written..]);
    out.push(b'"');
}
