//! verl: its rollout and validation dumps, its file logger, and its W&B table of validation samples.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::convert::{self, log_numbers, sort_numbers};
use super::{EachRow, Family, Fault, Format, Head, Opened, Reader, Record, Reject, Sink, by_rows, object};
use crate::base::json::{self, field, take};
use crate::import::Subject;
use crate::import::paths;

pub const DUMP: Format = Format { name: "verl dump", family: Family::Verl, detect: detect_dump };
pub const LOG: Format = Format { name: "verl metrics log", family: Family::Verl, detect: detect_log };
pub const TABLE: Format = Format { name: "verl validation samples", family: Family::Verl, detect: detect_table };

const BY_TEXT_AND_REFERENCE: &str = "text and reference";

fn detect_dump(head: &Head) -> Option<Opened> {
    let is_dump = head.has_all(&["input", "output", "score", "step"]) && head.cells("input").all(Value::is_string);
    (is_dump && head.is_json() && !head.has_any(&["split", "mode", "phase"])).then(|| by_rows(head, Dump::default()))
}

#[derive(Default)]
struct Dump {
    reward_field: String,
    ignores_reference: bool,
    /// The V1 trainer writes a line for each output of a rollout: by rollout, then by the output's index.
    outputs: BTreeMap<String, BTreeMap<u32, (Value, u64)>>,
}

impl Reader for Dump {
    fn begin(&mut self, head: &Head, sink: &mut Sink) -> Result<(), Fault> {
        // Load balancing reorders the rows, and a repeated step writes over its file.
        sink.part.is_settled = true;
        sink.part.hints.has_validation_fields = head.has("reward");
        self.reward_field = "score".into();
        let differs = |row: &Value| {
            let number = |name| field(row, name).and_then(json::number_in);
            number("score").zip(number("reward")).is_some_and(|(score, reward)| (score - reward).abs() > 1e-4)
        };
        if head.rows.iter().any(differs) || sink.options.overrides_any(Subject::RewardField) {
            let reason = "The rows' score and reward differ, as when a penalty is applied after scoring.";
            let is_number = |name: &&str| {
                *name != "step" && (["reward", "score"].contains(name) || head.cells(name).any(Value::is_number))
            };
            let mut choices: Vec<&str> = head.columns.iter().map(String::as_str).filter(is_number).collect();
            // Training dumps have no `reward`: there the score is all there is.
            if !head.has("reward") {
                choices.push("reward");
            }
            let chosen = sink.guess(Subject::RewardField, "score", reason, &choices)?;
            self.reward_field = if head.has(&chosen) { chosen } else { "score".into() };
        }
        if head.cells("gts").next().is_some() {
            let reason = "verl writes no prompt id.";
            let chosen =
                sink.guess(Subject::PromptIdentity, BY_TEXT_AND_REFERENCE, reason, &[BY_TEXT_AND_REFERENCE, "text"])?;
            self.ignores_reference = chosen == "text";
        }
        Ok(())
    }

    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let mut row = object(record)?;
        let uid = json::plain_text(&row, "uid").unwrap_or_default();
        let is_attempt =
            |rollout: &str| rollout.rsplit_once('_').is_some_and(|(_, attempt)| attempt.parse::<u32>().is_ok());
        match uid.rsplit_once('_').and_then(|(rollout, index)| Some((rollout, index.parse().ok()?))) {
            Some((rollout, index)) if is_attempt(rollout) => {
                for name in ["step", "input", "output"] {
                    row[name] = take(&mut row, name);
                }
                let key = format!("{} {rollout}", row["step"]);
                self.outputs.entry(key).or_default().insert(index, (row, record.place.line));
                Ok(())
            }
            _ => self.add(row, json!({}), record.place.line, sink),
        }
    }

    fn finish(&mut self, sink: &mut Sink) -> Result<(), Fault> {
        for (key, mut outputs) in std::mem::take(&mut self.outputs) {
            let Some((_, (mut last, line))) = outputs.pop_last() else { continue };
            // The uuid names the group. It is drawn afresh at each step, so it is no prompt id.
            let mut row = json!({"group": key.rsplit_once('_').map(|(group, _)| group)});
            if let Some((first, _)) = outputs.values().next() {
                let said = outputs.values().map(|(output, _)| output).chain([&last]);
                row["messages"] =
                    said.map(|output| json!({"role": "assistant", "content": output["output"]})).collect();
                // Later inputs hold the exchange so far; only the first is the prompt.
                last["last_input"] = std::mem::replace(&mut last["input"], first["input"].clone());
                take(&mut last, "output");
            }
            let outcome = self.add(last, row, line, sink);
            sink.absorb(line, outcome)?;
        }
        Ok(())
    }
}

impl Dump {
    fn add(&self, mut record: Value, mut row: Value, line: u64, sink: &mut Sink) -> Result<(), Reject> {
        row["step"] = convert::step(Some(&take(&mut record, "step")))?.into();
        row["prompt"] = take(&mut record, "input");
        row["completion"] = take(&mut record, "output");
        if !self.ignores_reference {
            row["reference"] = take(&mut record, "gts");
        }
        row["reward"] = take(&mut record, &self.reward_field);
        let totals = ["score", "reward"].map(|name| (name, take(&mut record, name)));
        sort_numbers(&mut record, &mut row);
        // Validation repeats the total at 32-bit precision, which is worth keeping only where it differs.
        let differs = |total: &Value| {
            json::number_in(total).zip(json::number_in(&row["reward"])).is_some_and(|(a, b)| (a - b).abs() > 1e-4)
        };
        for (name, total) in totals.into_iter().filter(|(_, total)| differs(total)) {
            record[name] = total;
        }
        convert::add(row, record, line, sink)
    }
}

fn detect_log(head: &Head) -> Option<Opened> {
    let is_log = head.columns.len() == 2 && head.has_all(&["step", "data"]) && head.cells("data").all(Value::is_object);
    is_log.then(|| by_rows(head, EachRow(read_log_line)))
}

fn read_log_line(row: Value, _line: u64, sink: &mut Sink) -> Result<(), Reject> {
    if sink.part.logged.is_empty() {
        // The logger names its file after the experiment.
        sink.part.run.details.set("name", paths::stem(&sink.part.path));
    }
    log_numbers(field(&row, "data").unwrap_or(&Value::Null), convert::step(field(&row, "step"))?, sink)
}

fn detect_table(head: &Head) -> Option<Opened> {
    head.has_all(&["step", "input_1", "output_1", "score_1"]).then(|| by_rows(head, EachRow(read_table_row)))
}

fn read_table_row(mut wide: Value, line: u64, sink: &mut Sink) -> Result<(), Reject> {
    sink.part.notice(None, "This table holds only a sample of the validation set.");
    sink.part.hints.is_sample = true;
    let step = convert::step(field(&wide, "step"))?;
    for index in 1.. {
        let [prompt, completion, reward] =
            ["input", "output", "score"].map(|name| take(&mut wide, &format!("{name}_{index}")));
        if prompt.is_null() {
            break;
        }
        sink.row(
            &json!({"split": "eval", "step": step, "prompt": prompt, "completion": completion, "reward": reward}),
            line,
        )?;
    }
    Ok(())
}
