//! Which column of a table is which, going by names and by the first rows.

use std::collections::BTreeSet;

use serde_json::Value;

use super::nested;
use crate::base::json::{self, field};
use crate::import::formats::Head;
use crate::import::{Mapping, Role, names, paths};
use crate::run::{Split, Step, step_from};

/// A score as people write one; any other cell as it is.
pub fn score(cell: &Value) -> Value {
    match cell.as_str().map(|word| word.trim().to_ascii_lowercase()).as_deref() {
        Some("yes" | "pass" | "passed" | "correct") => Value::from(1),
        Some("no" | "fail" | "failed" | "incorrect") => Value::from(0),
        Some("-" | "–" | "—" | "na" | "#n/a") => Value::Null,
        _ => cell.clone(),
    }
}

fn is_numeric(head: &Head, column: &str) -> bool {
    let is_number = |cell: &&Value| json::number(json::to_text(&score(cell)).as_bytes()).is_ok();
    head.cells(column).filter(is_number).count() * 2 >= head.cells(column).count()
}

/// The columns that could have a role: the surest name, or all of those that are equally sure.
pub fn candidates<'h>(head: &'h Head, role: Role) -> Vec<&'h String> {
    let distinct = |column: &str| head.cells(column).map(Value::to_string).collect::<BTreeSet<_>>().len();
    let fits = |column: &String, rank: usize| match role {
        Role::Reward | Role::Tokens => is_numeric(head, column),
        Role::Split => rank == 0 || head.cells(column).any(|cell| cell.as_str().and_then(Split::named).is_some()),
        Role::Step => rank == 0 || head.cells(column).any(|cell| step(cell).is_some()),
        // A model that changes with every step is a checkpoint of one run.
        Role::Run if rank > 0 && distinct(column) > 1 => {
            let Some(step) = candidates(head, Role::Step).pop().filter(|step| distinct(step) > 1) else { return true };
            let pairs = head.rows.iter().map(|row| [step, column].map(|name| json::plain_text(row, name)));
            pairs.collect::<BTreeSet<_>>().len() > distinct(column)
        }
        Role::Run => head.cells(column).all(|cell| !cell.is_object()),
        _ => true,
    };
    let rank = |column: &str| names::rank(role, column).or_else(|| nested_rank(head, role, column));
    let ranked = head.columns.iter().filter_map(|column| Some((rank(column)?, column)));
    let ranked: Vec<(usize, &String)> = ranked.filter(|&(rank, column)| fits(column, rank)).collect();
    let best = ranked.iter().map(|&(rank, _)| rank).min();
    ranked.into_iter().filter(|&(rank, _)| Some(rank) == best).map(|(_, column)| column).collect()
}

/// A field within an object is less sure than any column, and is guessed only for what a table cannot do without.
fn nested_rank(head: &Head, role: Role, column: &str) -> Option<usize> {
    const LESS_SURE_BY: usize = 100;
    let (_, field) = column.rsplit_once('.')?;
    let rank = names::rank(role, field)?;
    let is_wanted = match role {
        Role::Reward => !head.has("components") && !names::is_setting(column),
        Role::Prompt | Role::Completion => !head.has("messages"),
        Role::Step => rank < 2,
        _ => false,
    };
    is_wanted.then_some(LESS_SURE_BY + rank)
}

pub fn guess_roles(head: &Head) -> Mapping {
    let found = Role::ALL.into_iter().filter_map(|role| Some((role, (*candidates(head, role).first()?).clone())));
    let mut mapping: Mapping = found.collect();
    let has = |mapping: &Mapping, role| mapping.iter().any(|(known, _)| *known == role);
    let named = |name: &str| head.columns.iter().find(|column| column.trim().eq_ignore_ascii_case(name)).cloned();
    // Beside a reply, an "answer" is the reference; alone, it is the reply.
    let has_reply = has(&mapping, Role::Completion) || head.has("messages");
    let role = if has_reply { Role::Reference } else { Role::Completion };
    if !has(&mapping, role)
        && let Some(column) = named("answer")
    {
        mapping.push((role, column));
    }
    // An "id" may number the rows, so it is the prompt's only where nothing else is.
    if !has(&mapping, Role::Prompt) && !has(&mapping, Role::PromptId) && !head.has("messages") {
        mapping.extend(named("id").map(|column| (Role::PromptId, column)));
    }
    let has_reward = has(&mapping, Role::Reward);
    let is_part = |column: &&String| is_reward_like(head, column) && !(has_reward && names::is_whole_reward(column));
    let rewards: Vec<String> = loose_numbers(head, &mapping).filter(is_part).cloned().collect();
    match rewards.as_slice() {
        [only] if !has_reward && !head.has("components") => mapping.push((Role::Reward, only.clone())),
        _ => mapping.extend(rewards.into_iter().map(|column| (Role::Component, column))),
    }
    mapping.sort_by_key(|(role, _)| *role);
    mapping
}

/// Within an object, the object's name decides: `scores.format` is a part of the reward, and `settings.penalty` not.
fn is_reward_like(head: &Head, column: &str) -> bool {
    let is_measured = !names::is_spread(column) && !names::is_setting(column);
    let is_named_so = match (nested::object_of(head, column), column.rsplit_once('.')) {
        // verl's datasets keep the answer in `reward_model.ground_truth`.
        (Some(object), Some((_, field))) => names::mentions_reward(object) && !names::may_be_digits(field),
        _ => names::mentions_reward(column),
    };
    (is_named_so && is_measured) || column.starts_with("components.")
}

/// The columns of numbers that have no role and are not counters.
pub fn loose_numbers<'h>(head: &'h Head, mapping: &'h Mapping) -> impl Iterator<Item = &'h String> {
    head.columns.iter().filter(move |column| {
        let is_own = ["truncated", "superseded"].iter().any(|own| own.eq_ignore_ascii_case(column));
        head.cells(column).any(|cell| json::number_in(cell).is_some())
            && is_numeric(head, column)
            && !(is_own || names::is_counter(column) || column.starts_with("(unnamed"))
            && mapping.iter().all(|(_, mapped)| mapped != *column)
    })
}

/// A step as a number, or as a label such as `Step 5` or `checkpoint-5`.
pub fn step(cell: &Value) -> Option<Step> {
    match json::number_in(cell) {
        Some(_) if cell.is_boolean() => None,
        Some(number) => step_from(number).ok(),
        None => paths::labelled_step(cell.as_str()?),
    }
}

/// A column that could be the step under an unknown name. Without it, all steps would be averaged into one.
pub fn hidden_step<'h>(head: &'h Head, mapping: &'h Mapping) -> Option<&'h String> {
    head.columns.iter().filter(|column| mapping.iter().all(|(_, mapped)| mapped != *column)).find(|column| {
        let steps: Option<BTreeSet<Step>> = head.cells(column).map(step).collect();
        let is_counter = names::is_counter(column) && !names::words(column).iter().any(|word| word == "step");
        let repeats =
            |steps: BTreeSet<Step>| steps.len() > 1 && steps.len() * 2 <= head.rows.len() && steps.last() > Some(&1);
        !is_counter && nested::object_of(head, column).is_none() && steps.is_some_and(repeats)
    })
}

/// Conversations to be answered or imitated, with no trace of an attempt.
pub fn is_dataset(head: &Head) -> bool {
    let chats =
        || head.rows.iter().map(|row| field(row, "messages").or(field(row, "prompt")).and_then(Value::as_array));
    let is_unanswered =
        |chat: Option<&Vec<Value>>| chat.and_then(|chat| chat.last()).is_none_or(|last| last["role"] != "assistant");
    let has_score = !candidates(head, Role::Reward).is_empty();
    chats().flatten().count() * 2 > head.rows.len()
        && !head.has_any(&["reward", "components", "completion", "response", "output"])
        && (!has_score || candidates(head, Role::Completion).is_empty())
        && candidates(head, Role::Step).is_empty()
        && (!has_score || chats().all(is_unanswered))
}
