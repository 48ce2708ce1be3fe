//! What one file gives, and the door through which readers add to it.

use std::collections::HashMap;

use serde_json::Value;

use super::error::{Fault, Reject};
use super::framing::Record;
use super::row::Row;
use crate::figures::counted;
use crate::json;
use crate::run::{FileSummary, PromptText, Run, Split, TextRef, transcript};
use crate::store::Store;

#[derive(Debug, Clone, Default)]
pub struct Part {
    pub path: String,
    pub format: &'static str,
    pub run: Run,
    /// The split of rows that name none. Without it they are training, or a check if they have no step either.
    pub default_split: Option<Split>,
    /// The file says itself which rollouts a restart superseded.
    pub is_settled: bool,
    /// The index and line of each rollout that had no step.
    pub(super) stepless: Vec<(usize, u64)>,
    /// Prompts by a hash of their raw JSON, to spare decoding one that was met before.
    pub(super) prompts_by_source: HashMap<u128, u32>,
}

impl Part {
    pub fn new(path: &str) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    pub fn skip(&mut self, line: u64, cause: &str) {
        self.run.notices.skip(&self.path, Some(line), cause);
    }

    pub fn notice(&mut self, line: Option<u64>, message: impl Into<String>) {
        self.run.notices.add(&self.path, line, message);
    }

    pub fn update_details(&mut self, details: &Value) {
        for (key, value) in details.as_object().into_iter().flatten() {
            self.run.details.set(key, value.clone());
        }
    }

    /// Closes a file that has been read to its end.
    pub(super) fn into_read(mut self) -> Result<Self, Fault> {
        self.settle_stepless();
        let run = &mut self.run;
        let holds_nothing = run.rollouts.is_empty() && run.scalars.is_empty() && run.details.0.is_empty();
        if let Some(first) = run.notices.listed.first().filter(|_| holds_nothing && run.notices.skipped > 0) {
            let cause = first.message.trim_start_matches("Skipped: ").trim_end_matches('.');
            return Err(Fault::Broken(format!(
                "no record could be read. On line {}, {cause}",
                first.line.unwrap_or(1)
            )));
        }
        let outcome = counted(run.rollouts.len(), "rollout");
        run.files.push(FileSummary { path: self.path.clone(), format: Some(self.format.into()), outcome });
        Ok(self)
    }

    /// Rows with no step are one check at step 0, unless other rows have steps: then their place is unknown.
    fn settle_stepless(&mut self) {
        let stepless = std::mem::take(&mut self.stepless);
        if stepless.is_empty() {
            return;
        }
        if stepless.len() == self.run.rollouts.len() {
            return self.notice(None, "The rows have no step, so they are shown at step 0.");
        }
        for &(_, line) in &stepless {
            self.skip(line, "this row has no step, while other rows do");
        }
        let mut indices = 0..;
        let is_stepless = |index| stepless.binary_search_by_key(&index, |&(index, _)| index).is_ok();
        self.run.rollouts.retain(|_| !indices.next().is_some_and(is_stepless));
    }
}

pub struct Sink<'a> {
    pub part: Part,
    pub store: &'a Store,
    in_place: Option<u32>,
}

impl<'a> Sink<'a> {
    pub fn new(part: Part, store: &'a Store, in_place: Option<u32>) -> Self {
        Self { part, store, in_place }
    }

    /// Takes a record that is already one of Rollscope's rows.
    pub fn own_row(&mut self, record: &Record) -> Result<(), Reject> {
        let row = Row::scan(record.bytes)?;
        if let Some(details) = row.details() {
            self.part.update_details(&json::parse(details)?);
        }
        if row.is_rollout()? {
            let text = self.keep(record)?;
            row.add_to(&mut self.part, text, record.place.line)?;
        }
        Ok(())
    }

    /// Takes a row that a reader has made from a trainer's record, and spools its text.
    pub fn row(&mut self, row: &Value, line: u64) -> Result<(), Reject> {
        let bytes = row.to_string().into_bytes();
        Row::scan(&bytes)?.add_to(&mut self.part, self.store.spool(&bytes)?, line)
    }

    /// Takes an entry of a run document's `prompts`.
    pub fn own_prompt(&mut self, record: &Record) -> Result<(), Reject> {
        let declared = json::parse(record.bytes)?;
        let id = json::plain_text(&declared, "id").ok_or_else(|| "this prompt has no id".to_string())?;
        let text = PromptText::Declared(self.keep(record)?);
        let prompts = &mut self.part.run.prompts;
        let index = prompts.intern(&id);
        let (prompt, turns) = (&mut prompts[index], transcript::prompt_turns(&text.within(&declared)));
        if !turns.is_empty() || prompt.text.is_none() {
            prompt.describe(&turns);
            prompt.text = Some(text);
        }
        prompt.add_tags(json::field(&declared, "tags").unwrap_or(&Value::Null));
        Ok(())
    }

    fn keep(&self, record: &Record) -> Result<TextRef, Fault> {
        let (offset_bytes, len_bytes) = (record.place.offset_bytes, record.bytes.len() as u32);
        Ok(match self.in_place {
            Some(source) => TextRef { source, offset_bytes, len_bytes },
            None => self.store.spool(record.bytes)?,
        })
    }
}
