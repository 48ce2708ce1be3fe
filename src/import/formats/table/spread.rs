//! Rows that hold several rollouts: as parallel lists of replies and scores, or as a list of objects.

use serde_json::{Map, Value};

use crate::base::json;
use crate::import::formats::Reject;
use crate::import::{Role, names};

const MAX_FIRST_ROLLOUTS: usize = 200;
const MAX_FIRST_ROLLOUTS_BYTES: usize = 32 << 20;
/// Lists of these names hold the turns of one rollout, each perhaps with a reward.
const TURN_LISTS: [&str; 7] = ["steps", "turns", "trajectory", "history", "actions", "transitions", "messages"];
/// A score of the whole row, such as its mean, is kept in this field, where it is not taken for a rollout's.
const ROW_SCORES: &str = "whole_row";

type Visit<'a> = &'a mut dyn FnMut(Value) -> Result<(), Reject>;

enum Layout {
    /// Lists of this length have an item for each rollout.
    ParallelLists(usize),
    /// This field is a list of rollouts, or of groups of them.
    Objects(String),
}

fn has_role(name: &str, role: Role) -> bool {
    names::rank(role, name).is_some()
}

fn is_chat(cell: &Value) -> bool {
    json::list(cell).first().is_some_and(|first| json::field(first, "role").is_some())
}

fn layout(row: &Value) -> Option<Layout> {
    let lists = || json::entries(row).filter(|(_, cell)| !json::list(cell).is_empty() && !is_chat(cell));
    let is_number = |item: &Value| match item {
        Value::String(text) => json::number(text.as_bytes()).is_ok(),
        _ => !item.is_array() && !item.is_object(),
    };
    let score_lists = lists().filter(|(name, cell)| json::list(cell).iter().all(is_number) && names::is_score(name));
    for length in score_lists.map(|(_, cell)| json::list(cell).len()) {
        // Beside one reply, several scores are those of its tokens, turns or graders.
        let has_replies =
            lists().any(|(name, cell)| json::list(cell).len() == length && has_role(name, Role::Completion));
        if has_replies || length == 1 {
            return Some(Layout::ParallelLists(length));
        }
    }
    let is_rollouts = |(name, cell): &(&String, &Value)| {
        let first = &cell[0];
        first.is_object() && !TURN_LISTS.contains(&name.as_str()) && (is_rollout(first) || holds_several(first))
    };
    let (name, _) = lists().find(is_rollouts)?;
    let has_own_reply = json::entries(row).any(|(name, cell)| cell.is_string() && has_role(name, Role::Completion));
    (!has_own_reply && json::field(row, "messages").is_none()).then(|| Layout::Objects(name.clone()))
}

fn is_rollout(item: &Value) -> bool {
    let is_reply = |name: &String| has_role(name, Role::Completion) || name == "text" || name == "messages";
    json::entries(item).any(|(name, _)| is_reply(name))
        && json::entries(item).any(|(name, _)| has_role(name, Role::Reward))
}

pub fn is_one_rollout(row: &Value) -> bool {
    layout(row).is_none()
}

/// Whether a row is more than its one rollout with values in lists of one.
pub fn holds_several(row: &Value) -> bool {
    !matches!(layout(row), None | Some(Layout::ParallelLists(1)))
}

pub fn each_rollout(mut row: Value, visit: Visit) -> Result<(), Reject> {
    match layout(&row) {
        None => visit(row),
        Some(Layout::ParallelLists(length)) => {
            let is_parallel = |cell: &Value| json::list(cell).len() == length && !is_chat(cell);
            let has_many_prompts =
                json::entries(&row).any(|(name, cell)| is_parallel(cell) && has_role(name, Role::Prompt));
            // One prompt may have several right answers.
            let is_shared = |name: &str| name == "tags" || (!has_many_prompts && has_role(name, Role::Reference));
            let parallel = json::entries(&row).filter(|(name, cell)| is_parallel(cell) && !is_shared(name));
            let names: Vec<String> = parallel.map(|(name, _)| name.clone()).collect();
            let mut lists: Vec<Value> = names.iter().map(|name| row[name].take()).collect();
            if length > 1 {
                set_scores_aside(&mut row);
            }
            for index in 0..length {
                let mut rollout = row.clone();
                for (name, list) in names.iter().zip(&mut lists) {
                    rollout[name] = list[index].take();
                }
                visit(rollout)?;
            }
            Ok(())
        }
        Some(Layout::Objects(name)) => {
            let items = json::take(&mut row, &name);
            set_scores_aside(&mut row);
            for item in json::list(&items) {
                let mut rollout = row.clone();
                let has_reply = json::entries(item).any(|(name, _)| has_role(name, Role::Completion));
                for (name, cell) in json::entries(item) {
                    rollout[if name == "text" && !has_reply { "completion" } else { name }] = cell.clone();
                }
                each_rollout(rollout, visit)?;
            }
            Ok(())
        }
    }
}

fn set_scores_aside(row: &mut Value) {
    let Some(fields) = row.as_object_mut() else { return };
    let mut scores = Map::new();
    fields.retain(|name, cell| {
        let is_score = json::number_in(cell).is_some() && names::is_score(name) && !names::may_be_digits(name);
        if is_score {
            scores.insert(name.clone(), cell.take());
        }
        !is_score
    });
    if !scores.is_empty() {
        fields.insert(ROW_SCORES.into(), scores.into());
    }
}

/// The first rollouts of these rows, to guess columns by.
pub fn first_rollouts(rows: &[Value]) -> Vec<Value> {
    let mut rollouts = Vec::new();
    let mut held_bytes = 0;
    for row in rows {
        let outcome = each_rollout(row.clone(), &mut |rollout| {
            held_bytes += json::held_bytes(&rollout);
            rollouts.push(rollout);
            let has_room = rollouts.len() < MAX_FIRST_ROLLOUTS && held_bytes < MAX_FIRST_ROLLOUTS_BYTES;
            if has_room { Ok(()) } else { Err(Reject::Record("there is no room for more".into())) }
        });
        if outcome.is_err() {
            break;
        }
    }
    rollouts
}
