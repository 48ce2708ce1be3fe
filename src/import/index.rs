//! An index: a small file that lists runs by their addresses.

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
    if listed.len() > MAX_RUNS_IN_FILE {
        return Err(Limit::Runs.into());
    }
    let mut entries: Vec<Entry> = Vec::new();
    for (position, entry) in (1..).zip(listed) {
        let url = json::plain_text(entry, "url").unwrap_or_default().trim().to_string();
        if !is_web_address(&url) {
            let url = excerpt(&url, 80);
            return Err(Fault::Broken(format!("run {position} has the url {url:?}; give a relative or http(s) one")));
        }
        // The query may hold a signature.
        let place = url.split(['?', '#']).next().unwrap_or_default();
        let name = json::plain_text(entry, "name").unwrap_or_else(|| place.into());
        let number = |key| json::field(entry, key).and_then(json::number_in);
        let split = json::plain_text(entry, "split").and_then(|split| Split::named(&split));
        entries.push(Entry {
            name: unused_name(name, &|name| entries.iter().any(|entry| entry.name == name)),
            url,
            status: json::plain_text(entry, "status"),
            last_step: number("last_step").and_then(|step| step_from(step).ok()),
            latest_reward: number("latest_reward").map(|reward| (split.unwrap_or(Split::Eval), reward)),
        });
    }
    if entries.is_empty() { Err(Fault::Broken("it is an index that lists no runs".into())) } else { Ok(entries) }
}

/// Runs are told apart by name, so a second of one name is numbered.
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

/// The address that `reference` has in a file at `base`. A relative `base` gives a relative answer.
pub fn resolve(base: &str, reference: &str) -> String {
    let base = base.split(['?', '#']).next().unwrap_or_default();
    let scheme_end = scheme(base).map_or(0, |scheme| scheme.len() + 1);
    let host = base[scheme_end..].strip_prefix("//").and_then(|rest| rest.split('/').next());
    let (origin, path) = base.split_at(host.map_or(scheme_end, |host| scheme_end + 2 + host.len()));
    match path.rfind('/') {
        _ if scheme(reference).is_some() => reference.into(),
        _ if reference.starts_with("//") => format!("{}{reference}", &base[..scheme_end]),
        _ if reference.starts_with('/') => format!("{origin}{reference}"),
        Some(slash) => format!("{origin}{}{reference}", &path[..=slash]),
        None if host.is_some() => format!("{origin}/{reference}"),
        None => reference.into(),
    }
}
