//! An index: a small file that lists runs by their addresses.

use std::collections::HashSet;

use serde_json::Value;

use super::pack::manifest::check_version;
use crate::base::json;
use crate::base::limits::{Limit, MAX_RUNS_IN_FILE};
use crate::import::Fault;
use crate::run::{Split, Step, excerpt, step_from};

pub const FORMAT: &str = "rollscope-index";
const VERSION: u32 = 1;

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    /// No two entries have the same.
    pub name: String,
    /// As written: relative to the index, or beginning with `http` or `https`.
    pub url: String,
    pub status: Option<String>,
    pub last_step: Option<Step>,
    pub latest_reward: Option<(Split, f64)>,
}

pub fn read(index: &Value) -> Result<Vec<Entry>, Fault> {
    check_version(index, VERSION)?;
    let listed = json::list(&index["runs"]);
    if listed.is_empty() {
        return Err(Fault::Broken("it is an index that lists no runs".into()));
    }
    if listed.len() > MAX_RUNS_IN_FILE {
        return Err(Limit::Runs.into());
    }
    let mut entries: Vec<Entry> = Vec::new();
    let mut names = HashSet::new();
    for (position, listing) in (1..).zip(listed) {
        let mut entry = read_entry(listing, position)?;
        entry.name = unused_name(entry.name, &|name| names.contains(name));
        names.insert(entry.name.clone());
        entries.push(entry);
    }
    Ok(entries)
}

fn read_entry(listing: &Value, position: usize) -> Result<Entry, Fault> {
    let text = |key| json::plain_text(listing, key);
    let number = |key| json::field(listing, key).and_then(json::number_in);

    let url = text("url").unwrap_or_default().trim().to_string();
    if !is_web_address(&url) {
        let url = excerpt(&url, 80);
        return Err(Fault::Broken(format!("run {position} has the url {url:?}; give a relative or http(s) one")));
    }
    // The query may hold a signature.
    let without_query = url.split(['?', '#']).next().unwrap_or_default();
    let split = text("split").and_then(|split| Split::named(&split)).unwrap_or(Split::Eval);
    Ok(Entry {
        name: text("name").unwrap_or_else(|| without_query.into()),
        url,
        status: text("status"),
        last_step: number("last_step").and_then(|step| step_from(step).ok()),
        latest_reward: number("latest_reward").map(|reward| (split, reward)),
    })
}

/// A second run of one name is numbered, so that a person or a link can tell the two apart.
pub fn unused_name(name: String, is_taken: &dyn Fn(&str) -> bool) -> String {
    let mut candidates = std::iter::once(name.clone()).chain((2_u32..).map(|number| format!("{name} ({number})")));
    candidates.find(|candidate| !is_taken(candidate)).unwrap_or_default()
}

fn scheme(url: &str) -> Option<&str> {
    url.split(['/', '?', '#']).next()?.split_once(':').map(|(scheme, _)| scheme)
}

fn is_web_address(url: &str) -> bool {
    let is_web = |scheme: &str| ["http", "https"].iter().any(|web| web.eq_ignore_ascii_case(scheme));
    !url.is_empty() && scheme(url).is_none_or(is_web)
}
