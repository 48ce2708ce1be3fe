//! What the start of a file shows of its format.

use serde_json::Value;

use crate::import::framing::Document;
use crate::json;

const MAX_LINES: usize = 20;

pub struct Head<'a> {
    pub bytes: &'a [u8],
    /// Whether `bytes` is all of the file.
    pub is_whole: bool,
    /// The top-level keys of the first JSON object, as far as it is seen.
    pub keys: Vec<String>,
    /// Those of the first lines that are each a whole JSON object.
    pub lines: Vec<Value>,
}

impl<'a> Head<'a> {
    pub fn new(bytes: &'a [u8], is_whole: bool) -> Self {
        let is_object = |line: &&[u8]| line.trim_ascii_start().starts_with(b"{");
        let lines = bytes.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty()).take(MAX_LINES);
        let lines = lines.filter(is_object).filter_map(|line| json::parse(line).ok()).collect();
        Self { bytes, is_whole, keys: Document::keys_in(bytes), lines }
    }

    pub fn has_key(&self, name: &str) -> bool {
        self.keys.iter().any(|key| key.eq_ignore_ascii_case(name))
    }

    pub fn is_inside_first_record(&self) -> bool {
        let start = json::scan::skip_space(self.bytes, 0);
        !self.is_whole
            && matches!(self.bytes.get(start), None | Some(b'{'))
            && json::scan::loose_end(self.bytes, start).is_none()
    }

    pub fn describe(&self) -> String {
        match self.keys.as_slice() {
            [] => "It does not begin with a JSON object.".into(),
            keys => format!("Fields found: {}.", crate::run::excerpt(&keys.join(", "), 400)),
        }
    }
}
