//! What became of each question's gold sources: cited, retrieved but not cited, or never retrieved.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::json;
pub use crate::run::sources::{SourceFields, Sources};
use crate::run::{Order, Run, Step};
use crate::select::text_fields::read_sources;
use crate::store::sampling::{self, Budget};
use crate::store::{ReadError, Store};

const BUDGET: Budget = Budget { rollouts: 50_000, bytes: 48 << 20 };
/// Enough to see which fields a run has.
const SURVEY_BUDGET: Budget = Budget { rollouts: 48, bytes: 1 << 20 };
/// Lists at the top of a record that hold its conversation, and so no sources.
const CHAT_KEYS: [&str; 5] = ["prompt", "messages", "completion", "logs", "tools"];
/// Parts of the names that retrieval runs give their lists.
const RETRIEVAL_WORDS: [&str; 9] =
    ["source", "retriev", "doc", "passage", "chunk", "hits", "cite", "citation", "context"];
/// The fields are offered in a menu, and a record may have any number.
const MAX_LIST_FIELDS: usize = 100;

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

impl Survey {
    /// Any agent's records hold lists, so it takes two of them, and one that is named for retrieval.
    pub fn may_be_retrieval(&self) -> bool {
        let is_named_so = |path: &String| RETRIEVAL_WORDS.iter().any(|word| path.to_lowercase().contains(word));
        self.has_sources || (self.list_fields.len() > 1 && self.list_fields.iter().any(is_named_so))
    }
}

pub async fn by_step(run: &Run, order: &Order, store: &Store, fields: &SourceFields) -> Result<Retrieval, ReadError> {
    let positions = sampling::stratified_sample(run, &order.positions, BUDGET);
    let mut steps = BTreeMap::<Step, StepSources>::new();
    let mut has_citations = false;
    read_sources(run, &positions, store, fields, &mut |_| {}, &mut |position, sources| {
        let step = run.rollouts[position as usize].step;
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

/// Adds the dotted path of every list in `object`, and of each text in the objects of such a list.
fn list_paths(object: &Value, prefix: &str, paths: &mut BTreeSet<String>) {
    for (key, value) in json::entries(object) {
        let is_chat = prefix.is_empty() && CHAT_KEYS.contains(&key.as_str());
        if is_chat || paths.len() >= MAX_LIST_FIELDS {
            continue;
        }
        let Value::Array(items) = value else {
            list_paths(value, &format!("{prefix}{key}."), paths);
            continue;
        };
        paths.insert(format!("{prefix}{key}"));
        let ids = items.iter().take(1).flat_map(json::entries).filter(|(_, id)| id.is_string() || id.is_u64());
        paths.extend(ids.take(MAX_LIST_FIELDS).map(|(name, _)| format!("{prefix}{key}.{name}")));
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
    fn other_lists_do_not_make_a_retrieval_run() {
        let survey = |fields: [&str; 2]| Survey { list_fields: fields.map(String::from).into(), has_sources: false };
        assert!(!survey(["info.task.actions", "info.task.outputs"]).may_be_retrieval());
        assert!(survey(["expected", "info.RetrievedDocs"]).may_be_retrieval());
    }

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
        assert_eq!(
            found.list_fields,
            ["cited_sources", "cited_sources.id", "gold_sources", "info.hits", "info.hits.doc"]
        );
        let sources =
            fields.sources(&document["rollouts"][2], fields.gold_in(&document["prompts"][0]).as_ref()).unwrap();
        assert_eq!(
            [sources.cited, sources.retrieved_only, sources.never_retrieved, sources.other_cited],
            [["a"], ["3"], ["b"], ["x"]]
        );
    }

    #[test]
    fn a_hit_with_no_usual_key_is_the_gold_source_that_it_names() {
        let row = json!({"gold_sources": ["a", "b"], "retrieved_sources": [{"rank": 1, "title": "A", "ref": "a"}]});
        assert_eq!(SourceFields::default().sources(&row, None).unwrap().retrieved_only, ["a"]);
    }
}
