//! The parts of Castform's responses that its own client reads, under Rollscope's names.

use serde_json::{Value, json};

use crate::base::json::{self, field};
use crate::run::{Point, Step, step_from};

/// A list, bare or under any of the names that Castform's client tries.
pub fn items(response: &Value) -> Option<&[Value]> {
    let names = ["data", "items", "results", "rollouts", "groups", "examples", "logs", "evals"];
    let wrapped = || names.iter().find_map(|name| field(response, name)?.as_array());
    response.as_array().or_else(wrapped).map(Vec::as_slice)
}

pub fn number(object: &Value, name: &str) -> Option<f64> {
    field(object, name).and_then(json::number_in)
}

pub fn step_of(object: &Value) -> Option<Step> {
    step_from(number(object, "step")?).ok()
}

/// An entry of a summary.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Example {
    pub id: String,
    /// Shortened by the service.
    pub text: Option<String>,
    pub means: Vec<Point>,
}

impl Example {
    pub fn from_value(entry: &Value) -> Option<Self> {
        let point = |point: &Value| Some(Point { step: step_of(point)?, value: number(point, "meanReward")? });
        Some(Self {
            id: json::plain_text(entry, "promptMessageId")?,
            text: json::plain_text(entry, "promptText"),
            means: json::list(&entry["rewardHistory"]).iter().filter_map(point).collect(),
        })
    }
}

/// The cells of a prompt's heatmap, as rows with no reply yet.
pub fn rows<'a>(split: &'a str, example: &'a Example, cells: &'a [Value]) -> impl Iterator<Item = Value> + 'a {
    cells.iter().map(move |cell| {
        json!({
            "id": cell["id"],
            "split": split,
            "step": cell["step"],
            "prompt_id": example.id,
            "prompt": example.text,
            "reward": cell["totalReward"],
        })
    })
}

/// Fills a row in from the rollout's details.
pub fn add_transcript(row: &mut Value, details: &Value) {
    let named = |reward: &Value| Some((json::plain_text(reward, "name")?, reward["value"].clone()));
    for (name, value) in json::entries(details).filter(|(_, value)| !value.is_null()) {
        match name.as_str() {
            "promptMessages" => row["prompt"] = value.clone(),
            "rewards" => row["components"] = json::list(value).iter().filter_map(named).collect(),
            "gold" => row["reference"] = value.clone(),
            "totalReward" => {}
            _ if row[name].is_null() => row[name] = value.clone(),
            _ => {}
        }
    }
    // The reply may begin by repeating the prompt.
    let prompt = json::list(&details["promptMessages"]);
    if !prompt.is_empty()
        && let Some(reply) = json::list(&details["messages"]).strip_prefix(prompt)
    {
        row["messages"] = reply.into();
    }
}

pub fn log_entry(entry: &Value) -> Value {
    renamed(entry, &[("createdAt", "time"), ("content", "message")])
}

pub fn details(run: &Value) -> Value {
    renamed(run, &[("totalSteps", "total_steps"), ("updatedAt", "updated_at"), ("launcherArgs", "config")])
}

fn renamed(object: &Value, names: &[(&str, &'static str)]) -> Value {
    let ours = |name: &String| match names.iter().find(|(theirs, _)| theirs == name) {
        Some((_, ours)) => ours.to_string(),
        None => name.clone(),
    };
    let given = json::entries(object).filter(|(_, value)| !value.is_null());
    given.map(|(name, value)| (ours(name), value.clone())).collect()
}
