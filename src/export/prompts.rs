//! The prompt table as JSON lines, as CSV, and as a dataset for the next run.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::csv::text_cell;
use super::document::{dataset_prompts, declared_prompts};
use crate::analysis::prompt_table::{Class, PromptLine};
use crate::base::json;
use crate::run::Run;
use crate::run::transcript::{self, Turn};
use crate::store::{ReadError, Store};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum PromptsForm {
    Json,
    Csv,
    /// A line for each prompt that has text, as [`crate::dataset`] reads it.
    Dataset,
}

/// Returns how many prompts it wrote.
pub async fn write_prompts(
    run: &Run,
    store: &Store,
    lines: &[&PromptLine],
    form: PromptsForm,
    write: &mut dyn FnMut(&str),
) -> Result<usize, ReadError> {
    let declared = match form {
        PromptsForm::Dataset => dataset_prompts(run, store).await?,
        _ => declared_prompts(run, store).await?,
    };
    let mut written = 0;
    for line in lines {
        let declared = &declared[line.prompt as usize];
        match form {
            PromptsForm::Json => write(&table_row(line, declared).to_string()),
            PromptsForm::Csv => {
                let row = table_row(line, declared);
                if written == 0 {
                    // The byte-order mark is what tells Excel that the file is UTF-8.
                    let names: Vec<&str> = json::entries(&row).map(|(name, _)| name.as_str()).collect();
                    write(&format!("\u{feff}{}", names.join(",")));
                }
                write(&json::entries(&row).map(|(_, value)| csv_cell(value)).collect::<Vec<_>>().join(","));
            }
            PromptsForm::Dataset if declared["messages"].is_null() => continue,
            PromptsForm::Dataset => write(&json::strict(&dataset_row(declared))),
        }
        written += 1;
    }
    Ok(written)
}

fn table_row(line: &PromptLine, declared: &Value) -> Value {
    json!({
        "id": declared["id"],
        "text": transcript::question_in(&transcript::prompt_turns(&declared["messages"])).map(Turn::text),
        "split": line.split.key(),
        "rollouts": line.rollouts,
        "mean_reward": line.mean_reward,
        "solve_rate": line.solve_rate,
        "class": line.class.map(Class::key),
        "reference": declared["reference"],
        "trend": line.trend,
        "other_answer": line.suspect.as_ref().map(|suspect| &suspect.answer),
    })
}

fn csv_cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Number(number) => number.to_string(),
        _ => text_cell(&json::to_text(value)),
    }
}

/// A chat that was flattened into a string is split again, since the next trainer applies its own template.
fn dataset_row(declared: &Value) -> Value {
    let mut row = declared.clone();
    let messages = transcript::unflattened(&row["messages"]).unwrap_or_else(|| row["messages"].take());
    row["messages"] = if messages.is_string() { json!([{"role": "user", "content": messages}]) } else { messages };
    row
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::prompt_table::{self, SolveRule};
    use crate::testing::open_files;

    #[test]
    fn a_dataset_keeps_the_tools_and_every_digit() {
        let fields = r#""reference":{"a":1.10,"n":12345678901234567890123},"tools":[{"name":"f"}]"#;
        let row = format!(r#"{{"step":1,"prompt_id":"t","prompt":"U",{fields},"reward":1}}"#);
        let (mut runs, store) = open_files(&[("run.jsonl", row.as_bytes())], 4096).unwrap();
        let run = runs.remove(0);
        let lines = prompt_table::of(&run, &[0], SolveRule::default());
        let mut written = String::new();
        let mut write = |line: &str| written.push_str(line);
        pollster::block_on(write_prompts(&run, &store, &[&lines[0]], PromptsForm::Dataset, &mut write)).unwrap();
        assert_eq!(written, format!(r#"{{"id":"t","messages":[{{"role":"user","content":"U"}}],{fields}}}"#));
    }
}
