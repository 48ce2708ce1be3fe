//! Writes long text as a JSON string. `serde_json` looks at each byte, which took a third of the time of a CSV.

use super::scan;

pub fn write_quoted(text: &str, out: &mut Vec<u8>) {
    let bytes = text.as_bytes();
    let mut written = 0;
    out.push(b'"');
    scan::each_special(bytes, true, |at| {
        out.extend_from_slice(&bytes[written..at]);
        written = at + 1;
        out.push(b'\\');
        match bytes[at] {
            b'\n' => out.push(b'n'),
            b'\r' => out.push(b'r'),
            b'\t' => out.push(b't'),
            // It goes out with the text that follows it.
            b'"' | b'\\' => written = at,
            control => out.extend_from_slice(format!("u{control:04x}").as_bytes()),
        }
    });
    out.extend_from_slice(&bytes[written..]);
    out.push(b'"');
}
