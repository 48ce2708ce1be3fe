//! What became of one rollout's gold sources: cited, retrieved but not cited, or never retrieved.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::json;

/// The keys that identify a source given as an object.
const ID_KEYS: [&str; 10] =
    ["id", "doc_id", "document_id", "source_id", "source", "url", "path", "title", "name", "doc"];

/// Where the three lists lie in a row or its prompt. A name may be a dotted path, which may pass through lists.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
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

/// Each gold source is in one of the first three lists.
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

pub type Ids = BTreeSet<String>;

impl SourceFields {
    pub fn gold_in(&self, record: &Value) -> Option<Ids> {
        ids_at(record, &self.gold, &Ids::new())
    }

    /// `None` without gold sources, in the row or in its prompt, or without either other list.
    pub fn sources(&self, row: &Value, gold_of_prompt: Option<&Ids>) -> Option<Sources> {
        let own_gold = self.gold_in(row);
        let gold = own_gold.as_ref().or(gold_of_prompt)?;
        let (retrieved, cited) = (ids_at(row, &self.retrieved, gold), ids_at(row, &self.cited, gold));
        if gold.is_empty() || (retrieved.is_none() && cited.is_none()) {
            return None;
        }
        let mut sources = Sources { has_citations: cited.is_some(), ..Sources::default() };
        let (retrieved, cited) = (retrieved.unwrap_or_default(), cited.unwrap_or_default());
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
}

/// `None` when the record has nothing at the path. An empty list there gives an empty set.
fn ids_at(record: &Value, path: &str, gold: &Ids) -> Option<Ids> {
    let mut ids = Ids::new();
    let mut add = |source: &Value| ids.extend(Some(id_of(source, gold)).filter(|id| !id.is_empty()));
    let is_present = !path.trim().is_empty() && visit_sources(record, path.trim(), &mut add);
    is_present.then_some(ids)
}

/// An object is the gold source that any of its texts names, and else goes by its id.
fn id_of(source: &Value, gold: &Ids) -> String {
    let mut texts = json::entries(source).filter_map(|(_, value)| value.as_str()).map(str::trim);
    let by_key = || json::to_text(ID_KEYS.iter().find_map(|key| json::field(source, key)).unwrap_or(source));
    texts.find(|text| gold.contains(*text)).map_or_else(|| by_key().trim().into(), String::from)
}

/// Returns whether anything lies at the path.
fn visit_sources(value: &Value, path: &str, visit: &mut dyn FnMut(&Value)) -> bool {
    if value.is_null() {
        return false;
    }
    if let Value::Array(items) = value {
        let mut is_present = items.is_empty();
        for item in items {
            is_present |= visit_sources(item, path, visit);
        }
        return is_present;
    }
    if path.is_empty() {
        visit(value);
        return true;
    }
    // A key may itself hold a dot.
    if let Some(field) = json::field(value, path) {
        return visit_sources(field, "", visit);
    }
    let Some((key, rest)) = path.split_once('.') else { return false };
    json::field(value, key).is_some_and(|field| visit_sources(field, rest, visit))
}
