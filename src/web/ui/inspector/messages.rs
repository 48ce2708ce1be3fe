//! A conversation, turn by turn. Model text is literal, since that is what the grader scored.

use leptos::prelude::*;

use super::markdown::Prose;
use crate::base::figures::{count, counted};
use crate::run::transcript::{Conversation, Part, Turn};
use crate::web::content::transcript::{Layout, has_match, parted_fields};
use crate::web::ui::app::app;
use crate::web::ui::widgets::{TextKind, button, fields, folded, folded_fields, highlighted, pill};

pub const PAGE_TURNS: usize = 60;

/// `shown` is how many turns are on screen. It is raised to take in the first match.
pub fn conversation(conversation: &Conversation, needles: &[String], shown: RwSignal<usize>) -> AnyView {
    let turns: Vec<Turn> = conversation.prompt.iter().chain(&conversation.reply).cloned().collect();
    let total = turns.len();
    let first_match = turns.iter().position(|turn| has_match(turn, needles));
    shown.update(|shown| *shown = (*shown).max(first_match.map_or(0, |index| index + 1)));
    let needles = needles.to_vec();
    let more_button = move || {
        let left = total.saturating_sub(shown.get());
        let show_more = move || shown.update(|shown| *shown *= 4);
        (left > 0).then(|| button("button more", format!("Show more messages ({} left)", count(left)), show_more))
    };
    let lacks_text = app().summary.read_untracked().as_ref().is_some_and(|summary| summary.lacks_training_text);
    let absence = if lacks_text {
        "Training transcripts were left out of this export."
    } else {
        "The file holds no reply for this rollout."
    };
    let indices = move || 0..shown.get().min(total);
    view! {
        <For each=indices key=|index| *index children=move |index| turn(&turns[index], index, &needles) />
        {more_button}
        {conversation.reply.is_empty().then(|| view! { <p class="hint">{absence}</p> })}
    }
    .into_any()
}

pub fn reference(text: String) -> AnyView {
    let text = folded(text, &[], TextKind::Prose);
    view! {
        <div class="turn reference">
            <h3>"reference (only the grader sees it)"</h3>
            {text}
        </div>
    }
    .into_any()
}

pub fn turn(turn: &Turn, index: usize, needles: &[String]) -> AnyView {
    let class = match turn.role.as_str() {
        "assistant" => "turn model",
        "tool" | "function" => "turn tool",
        _ => "turn",
    };
    let (telling, bookkeeping) = parted_fields(turn);
    let is_empty = turn.parts.is_empty() && telling.is_empty();
    view! {
        <div class=class data-turn=index>
            <h3 dir="auto">{turn.role.clone()}</h3>
            {turn.parts.iter().map(|each| part(each, &turn.role, needles)).collect_view()}
            {is_empty.then(|| view! { <p class="muted">"(empty)"</p> })}
            {(turn.flagged_errors > 0).then(|| pill("bad", "Tool error"))}
            {fields(telling, needles)}
            {folded_fields(counted(bookkeeping.len(), "more field"), bookkeeping, needles)}
        </div>
    }
    .into_any()
}

fn part(part: &Part, role: &str, needles: &[String]) -> AnyView {
    let content = match Layout::of(part) {
        Layout::Prose(text) if matches!(part, Part::Text(_)) && !matches!(role, "system" | "developer") => {
            view! { <Prose text needles=needles.to_vec() /> }.into_any()
        }
        Layout::Prose(text) => folded(text, needles, TextKind::Prose),
        Layout::Code(text) => folded(text, needles, TextKind::Code),
        Layout::Fields(all) => fields(all, needles),
    };
    let (class, heading, name) = match part {
        Part::Text(_) => return content,
        Part::ToolResult { name: None, .. } if role == "tool" => return content,
        Part::Reasoning(_) => ("inset reasoning", "reasoning", ""),
        Part::ToolCall { name, .. } => ("inset call", "calls", name.as_str()),
        Part::ToolResult { name, .. } => ("inset result", "result of", name.as_deref().unwrap_or("the call")),
        Part::Other { kind, .. } => ("inset", "attachment", kind.as_str()),
    };
    view! {
        <div class=class>
            <h4>{heading}" "<bdi>{highlighted(name, needles)}</bdi></h4>
            {content}
        </div>
    }
    .into_any()
}
