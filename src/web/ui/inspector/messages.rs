//! A conversation, turn by turn. Model text is literal, since that is what the grader scored.

use leptos::prelude::*;
use serde_json::Value;

use super::markdown::Prose;
use crate::base::figures::count;
use crate::base::json;
use crate::engine::queries::summary::flatten;
use crate::run::transcript::{Conversation, Part, Turn};
use crate::run::{collapse_space, excerpt};
use crate::web::ui::app::app;
use crate::web::ui::widgets::{LongText, button, properties};

/// Instructions and tool results longer than this start folded, so that the model's own words stay in view.
const FOLD_BYTES: usize = 700;
/// Larger JSON is left as it was written.
const MAX_INDENTED_BYTES: usize = 100_000;
const PAGE_TURNS: usize = 60;

pub fn conversation(conversation: &Conversation, needles: &[String]) -> AnyView {
    let mut turns = conversation.prompt.iter().chain(&conversation.reply);
    let first_page = turns.by_ref().take(PAGE_TURNS).map(|each| turn(each, needles)).collect_view();
    let turns: Vec<Turn> = turns.cloned().collect();
    let (shown, needles, total) = (RwSignal::new(0), needles.to_vec(), turns.len());
    let lacks_text = app().summary.read_untracked().as_ref().is_some_and(|summary| summary.lacks_training_text);
    let absence = if lacks_text {
        "Training transcripts were left out of this export."
    } else {
        "The file holds no reply for this rollout."
    };
    view! {
        {first_page}
        <For each=move || 0..shown.get().min(total) key=|at| *at children=move |at| turn(&turns[at], &needles) />
        {move || (shown.get() < total).then(|| button("button more", format!("Show more turns ({} left)", count(total - shown.get())), move || shown.update(|shown| *shown = 4 * *shown + 3 * PAGE_TURNS)))}
        {conversation.reply.is_empty().then(|| view! { <p class="hint">{absence}</p> })}
    }
    .into_any()
}

pub fn reference(text: String) -> AnyView {
    view! { <div class="turn reference"><h3>"reference (only the grader sees it)"</h3>{folded(text, &[], "text")}</div> }.into_any()
}

pub fn turn(turn: &Turn, needles: &[String]) -> AnyView {
    let is_instructions = matches!(turn.role.as_str(), "system" | "developer");
    let inset = |class: &'static str, kind: &'static str, name: String, content: AnyView| {
        view! { <div class=class><h4>{kind}" "<bdi>{name}</bdi></h4>{content}</div> }.into_any()
    };
    let part = |part: &Part| match part {
        Part::Text(text) if is_instructions => folded(text.clone(), needles, "text"),
        Part::Text(text) => view! { <Prose text=text.clone() needles=needles.to_vec() /> }.into_any(),
        Part::Reasoning(text) => {
            inset("inset reasoning", "reasoning", String::new(), folded(text.clone(), needles, "text"))
        }
        Part::ToolCall { name, arguments, .. } => {
            inset("inset call", "calls", name.clone(), arguments_of(arguments, needles))
        }
        Part::ToolResult { name: None, text, .. } if turn.role == "tool" => {
            folded(indented(text), needles, "text code")
        }
        Part::ToolResult { name, text, .. } => inset(
            "inset result",
            "result of",
            name.clone().unwrap_or("the call".into()),
            folded(indented(text), needles, "text code"),
        ),
        Part::Other { kind, json } => {
            inset("inset", "attachment, not loaded:", kind.clone(), folded(json.clone(), needles, "text code"))
        }
    };
    let class = match turn.role.as_str() {
        "assistant" => "turn model",
        "tool" | "function" => "turn tool",
        _ => "turn",
    };
    view! {
        <div class=class>
            <h3 dir="auto">{turn.role.clone()}</h3>
            {turn.parts.iter().map(part).collect_view()}
            {turn.parts.is_empty().then(|| view! { <p class="muted">"(empty)"</p> })}
        </div>
    }
    .into_any()
}

fn structure(text: &str) -> Option<Value> {
    let may_be = text.len() <= MAX_INDENTED_BYTES && text.trim_start().starts_with(['{', '[']);
    may_be.then(|| json::parse(text.as_bytes()).ok()).flatten()
}

fn indented(text: &str) -> String {
    structure(text).map_or_else(|| text.into(), |value| format!("{value:#}"))
}

/// Short arguments as names and values, which read better than their JSON.
fn arguments_of(arguments: &str, needles: &[String]) -> AnyView {
    match structure(arguments) {
        Some(Value::Object(named)) if arguments.len() < 4000 && needles.is_empty() => {
            let mut pairs = Vec::new();
            named.iter().for_each(|(name, value)| flatten(name, value, &mut pairs));
            properties(pairs)
        }
        _ => folded(indented(arguments), needles, "text code"),
    }
}

fn folded(text: String, needles: &[String], class: &'static str) -> AnyView {
    let is_long = text.len() > FOLD_BYTES || text.lines().count() > 12;
    let is_open = RwSignal::new(!is_long || !crate::select::match_ranges(&text, needles).is_empty());
    let opening = match excerpt(&text, 240) {
        opening if class == "text" => collapse_space(&opening),
        code => code.split_inclusive('\n').take(6).collect(),
    };
    let (characters, needles) = (text.chars().count(), needles.to_vec());
    let content = move || {
        let (text, needles) =
            if is_open.get() { (text.clone(), needles.clone()) } else { (opening.clone(), Vec::new()) };
        view! { <LongText text needles class /> }
    };
    let switch = view! {
        <button type="button" class="link" aria-expanded=move || is_open.get().to_string() on:click=move |_| is_open.update(|open| *open = !*open)>
            {move || if is_open.get() { "Show less".into() } else { format!("Show all {} characters", count(characters)) }}
        </button>
    };
    view! { {content}{is_long.then_some(switch)} }.into_any()
}
