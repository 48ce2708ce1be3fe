//! Reads rows back from their files, to show or to export.

use std::ops::{ControlFlow, Range};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Dataset, Row, record};
use crate::base::json;
use crate::run::transcript::{self, Turn};
use crate::store::{ReadError, Store};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RowView {
    pub index: usize,
    /// An index into [`super::Summary::files`].
    pub file: usize,
    pub line: u64,
    /// What the model is given, as it would be exported.
    pub prompt: Vec<Turn>,
    /// What only the grader sees. A reference of several fields is left among `fields`.
    pub reference: Option<String>,
    /// Every other field, as text or JSON.
    pub fields: Vec<(String, String)>,
    /// Its line has an error, and is left out of the export.
    pub has_error: bool,
}

impl Dataset {
    /// As much of a window of rows as there is.
    pub async fn window(&self, rows: Range<usize>, store: &Store) -> Result<Vec<RowView>, ReadError> {
        let indexes: Vec<usize> = (rows.start..rows.end.min(self.rows.len())).collect();
        let mut views = Vec::new();
        self.read_rows(&indexes, store, &mut |index, row| views.push(self.view(index, &row))).await?;
        Ok(views)
    }

    fn view(&self, index: usize, row: &Value) -> RowView {
        let Row { file, line, is_valid, .. } = self.rows[index];
        let (reference, keys) = record::reference(row);
        let reference = match reference {
            Some(value) if keys.len() == 1 => Some(json::to_text(&value).into_owned()),
            _ => None,
        };
        let mut fields = Vec::new();
        for (key, value) in json::entries(row) {
            let is_the_reference = keys == [key.as_str()];
            if key != "messages" && !is_the_reference {
                fields.push((key.clone(), json::to_text(value).into_owned()));
            }
        }
        let prompt = record::prompt(row).map(transcript::prompt_turns).unwrap_or_default();
        RowView { index, file, line, prompt, reference, fields, has_error: !is_valid }
    }

    /// Writes one file's rows as reinforcement JSONL, a line at a time, and returns how many.
    pub async fn export(&self, file: usize, store: &Store, write: &mut dyn FnMut(&[u8])) -> Result<usize, ReadError> {
        let indexes: Vec<usize> =
            (0..self.rows.len()).filter(|&at| self.rows[at].file == file && self.rows[at].is_valid).collect();
        self.read_rows(&indexes, store, &mut |_, row| write((json::strict(&row) + "\n").as_bytes())).await?;
        Ok(indexes.len())
    }

    /// `indexes` are in order. The rows of one chat share one read.
    pub(super) async fn read_rows(
        &self,
        indexes: &[usize],
        store: &Store,
        visit: &mut dyn FnMut(usize, Value),
    ) -> Result<(), ReadError> {
        let lines: Vec<&[usize]> = indexes.chunk_by(|&a, &b| self.rows[a].text == self.rows[b].text).collect();
        let texts: Vec<_> = lines.iter().map(|rows| self.rows[rows[0]].text).collect();
        let mut each = |line: usize, bytes: &[u8]| {
            let record = json::parse_literal(bytes).unwrap_or_default();
            for &index in lines[line] {
                visit(index, record::row(record.clone(), self.rows[index].reply));
            }
            ControlFlow::Continue(())
        };
        store.scan(&texts, &mut each).await
    }
}
