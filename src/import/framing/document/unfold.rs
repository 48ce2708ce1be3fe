//! Finds the rows in a document that someone's own script saved: lists of objects under any keys, objects keyed by
//! step, and curves. The keys above a table give its split, and tell its run from another.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::curves;
use crate::base::json;
use crate::import::framing::{Emit, Record, Unreadable};
use crate::import::{Fault, Role, names, paths};
use crate::run::{Split, Step, excerpt};

const MAX_DEPTH: usize = 3;
/// This many tables give their first rows to guess columns by.
const MAX_TABLES_SEEN: usize = 20;
/// Fewer lists than this are rather those of a few models.
const MIN_QUESTIONS: usize = 5;
/// With [`names::is_wrapper`], words for a table of any run.
const TABLE_WORDS: &str = "history records rows items samples sample examples rollouts episodes entries steps step \
    curve curves per by iterations epochs checkpoints details outputs predictions generations";

const KEYS_ARE_STEPS: &str = "The document's numbered keys are taken as steps.";
const KEYS_ARE_QUESTIONS: &str = "Each of the document's lists is taken as the attempts at one question.";
const KEYS_ARE_RUNS: &str = "The document holds several tables, and each is taken as a run of its own.";

pub struct Unfolded<'a> {
    tables: Vec<Table<'a>>,
    /// Why each further list is not read.
    left_out: Vec<String>,
    /// In whole sentences.
    pub assumptions: Vec<&'static str>,
    /// Whether the document has a list of steps.
    has_steps: bool,
}

struct Table<'a> {
    /// From the top of the document down.
    keys: Vec<&'a str>,
    rows: Cow<'a, [Value]>,
    /// Fields for each row that lacks them.
    shared: Value,
}

fn has_role(row: &Value, roles: &[Role]) -> bool {
    let has = |name: &String| roles.iter().any(|&role| names::rank(role, name).is_some());
    json::entries(row).any(|(name, cell)| !cell.is_null() && has(name))
}

fn names_prompt(row: &Value) -> bool {
    has_role(row, &[Role::Prompt, Role::PromptId])
}

fn is_rollout(row: &Value) -> bool {
    names_prompt(row) || has_role(row, &[Role::Completion]) || json::field(row, "messages").is_some()
}

/// Whether a row has a number that a run could be told by, at any depth.
fn has_result(row: &Value) -> bool {
    json::entries(row).any(|(name, cell)| match cell {
        Value::Object(_) => !names::is_setting(name) && (names::mentions_reward(name) || has_result(cell)),
        Value::Array(items) if items.first().is_some_and(Value::is_object) => has_result(&items[0]),
        _ => names::is_score(name) || names::is_about_updates(name),
    })
}

fn is_table_word(word: &str) -> bool {
    names::is_wrapper(word) || names::split_in(word).is_some() || TABLE_WORDS.split(' ').any(|known| known == word)
}

impl Table<'_> {
    fn holds_rollouts(&self) -> bool {
        self.rows.first().is_some_and(is_rollout)
    }

    /// What its keys say beyond the split, and that it is a table.
    fn label(&self) -> String {
        let is_step =
            |key: &str| paths::labelled_step(key).or(key.parse().ok()).is_some_and(|step| self.shared["step"] == step);
        let own_keys = self.keys.iter().filter(|key| !is_step(key));
        let mut words: Vec<String> = own_keys.flat_map(|key| names::words(key)).collect();
        words.retain(|word| !is_table_word(word) && !names::is_score(word) && !names::is_about_updates(word));
        words.join("_")
    }

    fn complete_rows(&self) -> impl Iterator<Item = Value> {
        self.rows.iter().map(|row| {
            let mut row = row.clone();
            for (name, cell) in json::entries(&self.shared) {
                let is_own =
                    if name == "step" { has_role(&row, &[Role::Step]) } else { json::field(&row, name).is_some() };
                if row.is_object() && !is_own {
                    row[name] = cell.clone();
                }
            }
            row
        })
    }
}

impl<'a> Unfolded<'a> {
    pub fn of(document: &'a Value) -> Option<Self> {
        let mut found = Self { tables: Vec::new(), left_out: Vec::new(), assumptions: Vec::new(), has_steps: false };
        found.search(document, &[], &json!({}));
        // A rollout's own lists are its turns, and a group's are left to the reader of tables.
        if is_rollout(document) && !found.tables.iter().any(|table| table.rows.first().is_some_and(names_prompt)) {
            let is_log = |table: &Table| {
                table.rows.iter().flat_map(json::entries).any(|(name, _)| names::is_about_updates(name))
            };
            if !found.tables.iter().any(is_log) {
                return None;
            }
        }
        if !found.tables.iter().any(|table| table.rows.iter().any(has_result)) {
            return None;
        }
        found.keep_one_kind();
        found.tell_tables_apart();
        found.assumptions.sort_unstable();
        found.assumptions.dedup();
        Some(found)
    }

    fn search(&mut self, object: &'a Value, keys: &[&'a str], inherited: &Value) {
        let shared = shared_fields(object, keys, inherited);
        let is_under_table_words = keys.iter().flat_map(|key| names::words(key)).all(|word| is_table_word(&word));
        if let Some(rows) = keyed_rows(object, is_under_table_words) {
            if rows.first().is_some_and(|row| row.get("step").is_some()) {
                self.assumptions.push(KEYS_ARE_STEPS);
            }
            self.tables.push(Table { keys: keys.into(), rows: rows.into(), shared });
            return;
        }
        if let Some(found) = curves::in_object(object, self.has_steps) {
            self.has_steps |= found.has_steps;
            self.left_out.extend(found.left_out);
            self.assumptions.extend(found.assumption);
            self.tables.push(Table { keys: keys.into(), rows: found.rows.into(), shared: shared.clone() });
        }
        for (key, value) in json::entries(object) {
            let keys = [keys, &[key.as_str()]].concat();
            match value {
                Value::Array(rows) if is_table(rows) => {
                    let mut shared = shared_fields(&Value::Null, &keys, &shared);
                    // Under a question's number, all the rows have one prompt.
                    if let Ok(step) = key.parse::<Step>()
                        && has_several_prompts(rows)
                    {
                        shared["step"] = step.into();
                        self.assumptions.push(KEYS_ARE_STEPS);
                    }
                    self.tables.push(Table { keys, rows: rows.into(), shared });
                }
                Value::Object(_) if keys.len() < MAX_DEPTH && paths::plainly_unrelated(key).is_none() => {
                    self.search(value, &keys, &shared);
                }
                _ => {}
            }
        }
    }

    /// A file is read as a log or as rollouts, so the kind with fewer rows is left out.
    fn keep_one_kind(&mut self) {
        let row_count = |of_rollouts: bool| -> usize {
            self.tables.iter().filter(|table| table.holds_rollouts() == of_rollouts).map(|table| table.rows.len()).sum()
        };
        let keeps_rollouts = row_count(true) > row_count(false);
        for table in self.tables.extract_if(.., |table| table.holds_rollouts() != keeps_rollouts) {
            let name = excerpt(&table.keys.join("."), 80);
            let kind = if keeps_rollouts { "curves" } else { "rollouts" };
            self.left_out.push(format!("the {kind} under {name:?}. Save them in a file of their own"));
        }
    }

    /// Tables of one split whose keys differ, as `grpo` and `ppo` do, would otherwise be mixed.
    fn tell_tables_apart(&mut self) {
        let labels: Vec<String> = self.tables.iter().map(Table::label).collect();
        let mut label_by_split = BTreeMap::new();
        let mut labelled = self.tables.iter().zip(&labels);
        if labelled
            .all(|(table, label)| *label_by_split.entry(table.shared["split"].as_str()).or_insert(label) == label)
        {
            return;
        }
        let is_of_one_prompt = |table: &Table| table.holds_rollouts() && !has_several_prompts(&table.rows);
        if self.tables.len() >= MIN_QUESTIONS && self.tables.iter().all(is_of_one_prompt) {
            self.assumptions.push(KEYS_ARE_QUESTIONS);
            for table in &mut self.tables {
                table.shared["prompt_id"] = table.keys.join(".").into();
            }
            return;
        }
        self.assumptions.push(KEYS_ARE_RUNS);
        for (table, label) in self.tables.iter_mut().zip(labels) {
            table.shared["run"] = if label.is_empty() { "main".into() } else { label.into() };
        }
    }

    /// The top-level key of the document's one list, when its rows need nothing from the rest.
    pub fn only_key(&self) -> Option<&'a str> {
        match &self.tables[..] {
            [Table { keys, rows: Cow::Borrowed(_), shared }] if keys.len() == 1 && self.left_out.is_empty() => {
                json::entries(shared).next().is_none().then_some(keys[0])
            }
            _ => None,
        }
    }

    /// Up to `count` rows of each of the first tables.
    pub fn first_rows(&self, count: usize) -> Vec<Value> {
        self.tables.iter().take(MAX_TABLES_SEEN).flat_map(|table| table.complete_rows().take(count)).collect()
    }
}

fn is_table(rows: &[Value]) -> bool {
    let is_row = |row: &Value| has_result(row) && json::field(row, "role").is_none();
    rows.first().is_some_and(Value::is_object) && rows.iter().take(5).any(is_row)
}

fn has_several_prompts(rows: &[Value]) -> bool {
    let is_prompt = |name: &&String| names::rank(Role::Prompt, name).or(names::rank(Role::PromptId, name)).is_some();
    let name = json::entries(&rows[0]).map(|(name, _)| name).find(is_prompt);
    name.is_some_and(|name| rows.iter().any(|row| row[name] != rows[0][name]))
}

/// The step and split that an object's fields, or its key, give the rows within it.
fn shared_fields(object: &Value, keys: &[&str], inherited: &Value) -> Value {
    let mut shared = inherited.clone();
    if let Some(key) = keys.last() {
        if let Some(split) = names::split_in(key) {
            // A log keeps a test set apart from validation.
            let is_test = names::words(key).iter().any(|word| word == "test");
            shared["split"] = if is_test { "test" } else { split.key() }.into();
        }
        if let Some(step) = paths::labelled_step(key) {
            shared["step"] = step.into();
        }
    }
    for (name, cell) in json::entries(object) {
        // In the plural, it is how many there were.
        let is_step = !name.ends_with(['s', 'S']) && names::rank(Role::Step, name).is_some();
        let step =
            json::number_in(cell).map(Value::from).or_else(|| Some(paths::labelled_step(cell.as_str()?)?.into()));
        if let Some(step) = step.filter(|_| is_step) {
            shared["step"] = step;
        } else if name.eq_ignore_ascii_case("split")
            && let Some(split) = cell.as_str().and_then(Split::named)
        {
            shared["split"] = split.key().into();
        }
    }
    shared
}

/// The rows of an object that has one under each key, where the keys are steps or else number the questions.
fn keyed_rows(object: &Value, takes_bare_numbers: bool) -> Option<Vec<Value>> {
    let mut rows = Vec::new();
    for (key, row) in json::entries(object) {
        let label = paths::labelled_step(key);
        let number = label.or_else(|| key.parse().ok().filter(|_| takes_bare_numbers))?;
        let holds_table = json::entries(row).any(|(_, cell)| is_table(json::list(cell)) && names_prompt(&cell[0]));
        if !row.is_object() || (holds_table && label.is_some()) {
            return None;
        }
        let mut row = row.clone();
        if label.is_none() && is_rollout(&row) {
            row["key"] = key.as_str().into();
        } else if json::field(&row, "step").is_none() {
            row["step"] = number.into();
        }
        rows.push(row);
    }
    rows.iter().any(has_result).then_some(rows)
}

/// Emits the rows of the document that `record` is.
pub fn emit_rows(record: &Record, emit: Emit) -> Result<(), Fault> {
    let document = json::parse(record.bytes).unwrap_or_default();
    let Some(unfolded) = Unfolded::of(&document) else {
        return emit(Err(Unreadable::at(record.place, "this value holds no rows")));
    };
    for row in unfolded.tables.iter().flat_map(Table::complete_rows) {
        emit(Ok(Record::item(row.to_string().as_bytes(), record.place)))?;
    }
    unfolded.left_out.into_iter().try_for_each(|cause| emit(Err(Unreadable::at(record.place, cause))))
}
