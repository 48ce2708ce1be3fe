//! What became of each question's gold sources: cited, retrieved but not cited, or never retrieved.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::json;
use crate::run::{Order, Run, Step, TextRef};
use crate::store::sampling::{self, Budget};
use crate::store::{ReadError, Store};

const BUDGET: Budget = Budget { rollouts: 50_000, bytes: 48 << 20 };
/// Enough to see which fields a run has.
const SURVEY_BUDGET: Budget = Budget { rollouts: 48, bytes: 1 << 20 };
/// The keys that identify a source given as an object.
const ID_KEYS: [&str; 9] = ["id", "doc_id", "document_id", "source_id", "source", "url", "path", "title", "name"];
/// Lists at the top of a record that hold its conversation, and so no sources.
const CHAT_KEYS: [&str; 5] = ["prompt", "messages", "completion", "logs", "tools"];
/// The fields are offered in a menu, and a record may have any number.
const MAX_LIST_FIELDS: usize = 100;

/// Where the three lists lie in a row or its prompt. A name may be a dotted path, which may pass through lists.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SourceFields {
    pub gold: String,
    pub retrieved: String,
    pub cited: String,
}

impl Default for SourceFields {
    fn default() -> Self {
        Self { gold: "gold_sources".into(), retrieved: "retrieved_sources".into(), cited: "cited_sources".into() }
    }
}

/// One rollout's sources. Each gold source is in one of the first three lists.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Sources {
    pub cited: Vec<String>,
    pub retrieved_only: Vec<String>,
    pub never_retrieved: Vec<String>,
    /// Cited, and not gold.
    pub other_cited: Vec<String>,
    /// False where the rollout has no list of citations, so that "not cited" is not known.
    pub has_citations: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Retrieval {
    pub steps: Vec<StepSources>,
    pub has_citations: bool,
    /// The rollouts that were read, of all in the split.
    pub read: usize,
    pub rollouts: usize,
}

/// Gold sources, each counted once for every rollout of its question.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct StepSources {
    pub step: Step,
    pub cited: usize,
    pub retrieved_only: usize,
    pub never_retrieved: usize,
    /// Those whose sources are known.
    pub rollouts: usize,
}

/// What a glance at a few dozen rollouts shows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    /// The paths that hold lists of possible sources.
    pub list_fields: Vec<String>,
    /// Whether the fields asked about give any rollout's sources.
    pub has_sources: bool,
}

/// `prompt` is the record behind the rollout's prompt. `None` without gold sources, or without either other list.
pub fn of_rollout(row: &Value, prompt: &Value, fields: &SourceFields) -> Option<Sources> {
    let gold = sources_at(row, &fields.gold).or_else(|| sources_at(prompt, &fields.gold))?;
    classify(&gold, sources_at(row, &fields.retrieved), sources_at(row, &fields.cited))
}

fn classify(
    gold: &BTreeSet<String>,
    retrieved: Option<BTreeSet<String>>,
    cited: Option<BTreeSet<String>>,
) -> Option<Sources> {
    if gold.is_empty() || (retrieved.is_none() && cited.is_none()) {
        return None;
    }
    let mut sources = Sources { has_citations: cited.is_some(), ..Sources::default() };
    let retrieved = retrieved.unwrap_or_default();
    let cited = cited.unwrap_or_default();
    for source in gold.union(&cited) {
        let list = if !gold.contains(source) {
            &mut sources.other_cited
        } else if cited.contains(source) {
            &mut sources.cited
        } else if retrieved.contains(source) {
            &mut sources.retrieved_only
        } else {
            &mut sources.never_retrieved
        };
        list.push(source.clone());
    }
    Some(sources)
}

pub async fn by_step(run: &Run, order: &Order, store: &Store, fields: &SourceFields) -> Result<Retrieval, ReadError> {
    let positions = sampling::stratified_sample(run, &order.positions, BUDGET);
    let mut steps = BTreeMap::<Step, StepSources>::new();
    let mut has_citations = false;
    read_sources(run, &positions, store, fields, &mut |_| {}, &mut |step, sources| {
        let counts = steps.entry(step).or_insert(StepSources { step, ..StepSources::default() });
        counts.cited += sources.cited.len();
        counts.retrieved_only += sources.retrieved_only.len();
        counts.never_retrieved += sources.never_retrieved.len();
        counts.rollouts += 1;
        has_citations |= sources.has_citations;
    })
    .await?;
    Ok(Retrieval {
        steps: steps.into_values().collect(),
        has_citations,
        read: positions.len(),
        rollouts: order.positions.len(),
    })
}

pub async fn survey(run: &Run, order: &Order, store: &Store, fields: &SourceFields) -> Result<Survey, ReadError> {
    let positions = sampling::stratified_sample(run, &order.positions, SURVEY_BUDGET);
    let mut paths = BTreeSet::new();
    let mut has_sources = false;
    let mut note_lists = |record: &Value| list_paths(record, "", &mut paths);
    read_sources(run, &positions, store, fields, &mut note_lists, &mut |_, _| has_sources = true).await?;
    Ok(Survey { list_fields: paths.into_iter().collect(), has_sources })
}

/// Calls `on_record` for each prompt and row that is read, and `on_sources` for each rollout whose sources are known.
async fn read_sources(
    run: &Run,
    positions: &[u32],
    store: &Store,
    fields: &SourceFields,
    on_record: &mut dyn FnMut(&Value),
    on_sources: &mut dyn FnMut(Step, Sources),
) -> Result<(), ReadError> {
    let rollouts: Vec<_> = positions.iter().map(|&at| &run.rollouts[at as usize]).collect();
    let prompts: Vec<u32> =
        rollouts.iter().map(|rollout| rollout.prompt).collect::<BTreeSet<_>>().into_iter().collect();
    let records: Vec<TextRef> =
        prompts.iter().map(|&at| run.prompts[at].text.map(|text| text.record()).unwrap_or_default()).collect();
    let mut gold_by_prompt = BTreeMap::new();
    let mut visit = |at: usize, record: &[u8]| {
        let record = json::parse(record).unwrap_or_default();
        on_record(&record);
        if let Some(gold) = sources_at(&record, &fields.gold) {
            gold_by_prompt.insert(prompts[at], gold);
        }
    };
    sampling::read(store, &records, &mut visit).await?;
    let mut visit = |at: usize, record: &[u8]| {
        let row = json::parse(record).unwrap_or_default();
        on_record(&row);
        if let Some(gold) = sources_at(&row, &fields.gold).as_ref().or(gold_by_prompt.get(&rollouts[at].prompt))
            && let Some(sources) = classify(gold, sources_at(&row, &fields.retrieved), sources_at(&row, &fields.cited))
        {
            on_sources(rollouts[at].step, sources);
        }
    };
    let rows: Vec<TextRef> = rollouts.iter().map(|rollout| rollout.text).collect();
    sampling::read(store, &rows, &mut visit).await
}

/// `None` when the record has nothing at the path. An empty list there gives an empty set.
fn sources_at(record: &Value, path: &str) -> Option<BTreeSet<String>> {
    let path = path.trim();
    if path.is_empty() {
        return None;
    }
    let mut sources = BTreeSet::new();
    let is_present = collect_sources(record, path, &mut sources);
    is_present.then_some(sources)
}

/// Returns whether anything lies at the path.
fn collect_sources(value: &Value, path: &str, sources: &mut BTreeSet<String>) -> bool {
    if value.is_null() {
        return false;
    }
    if let Value::Array(items) = value {
        let mut is_present = items.is_empty();
        for item in items {
            is_present |= collect_sources(item, path, sources);
        }
        return is_present;
    }
    if path.is_empty() {
        let id = json::to_text(ID_KEYS.iter().find_map(|key| json::field(value, key)).unwrap_or(value));
        if !id.trim().is_empty() {
            sources.insert(id.trim().to_string());
        }
        return true;
    }
    // A key may itself hold a dot.
    if let Some(field) = json::field(value, path) {
        return collect_sources(field, "", sources);
    }
    let Some((key, rest)) = path.split_once('.') else { return false };
    json::field(value, key).is_some_and(|field| collect_sources(field, rest, sources))
}

/// Adds the dotted path of every list in `object`.
fn list_paths(object: &Value, prefix: &str, paths: &mut BTreeSet<String>) {
    for (key, value) in json::entries(object) {
        let is_chat = prefix.is_empty() && CHAT_KEYS.contains(&key.as_str());
        if is_chat || paths.len() >= MAX_LIST_FIELDS {
            continue;
        }
        if value.is_array() {
            paths.insert(format!("{prefix}{key}"));
        } else {
            list_paths(value, &format!("{prefix}{key}."), paths);
        }
    }
}

#[cfg(test)]
mod tests {
    use pollster::block_on;
    use serde_json::json;

    use super::*;
    use crate::run::Split;
    use crate::testing::open_files;

    #[test]
    fn gold_sources_are_classified_at_each_check() {
        let answer = |step, found, cited| {
            json!({"split": "eval", "step": step, "prompt_id": "q", "reward": 1,
                   "info": {"hits": found}, "cited_sources": cited})
        };
        let document = json!({"format": "rollscope", "version": 1,
            "prompts": [{"id": "q", "messages": "Why?", "gold_sources": ["a", "b", 3, "a"]}],
            "rollouts": [answer(0, json!([]), json!([])), answer(0, json!(null), json!(null)),
                         answer(5, json!([{"doc": "a"}, {"doc": "3"}, {"doc": "x"}]), json!([{"id": "a"}, "x"]))]});
        let (runs, store) = open_files(&[("run.json", document.to_string().as_bytes())], 4096).unwrap();
        let run = &runs[0];
        let order = Order::new(run, Split::Eval);
        let fields = SourceFields { retrieved: "info.hits.doc".into(), ..SourceFields::default() };
        let steps = block_on(by_step(run, &order, &store, &fields)).unwrap().steps;
        let counts: Vec<_> =
            steps.iter().map(|at| [at.cited, at.retrieved_only, at.never_retrieved, at.rollouts]).collect();
        assert_eq!(counts, [[0, 0, 3, 1], [1, 1, 1, 1]]);

        let found = block_on(survey(run, &order, &store, &fields)).unwrap();
        assert!(found.has_sources);
        assert_eq!(found.list_fields, ["cited_sources", "gold_sources", "info.hits"]);
        let sources = of_rollout(&document["rollouts"][2], &document["prompts"][0], &fields).unwrap();
        assert_eq!(
            [sources.cited, sources.retrieved_only, sources.never_retrieved, sources.other_cited],
            [["a"], ["3"], ["b"], ["x"]]
        );
    }
}
