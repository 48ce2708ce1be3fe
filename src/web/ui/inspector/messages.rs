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
const FOLD_LINES: usize = 12;
const FOLDED_PREVIEW_CHARS: usize = 240;
const FOLDED_PREVIEW_LINES: usize = 6;
/// Longer arguments of a tool call are shown as JSON, which folds.
const MAX_LISTED_ARGUMENTS_BYTES: usize = 4000;
/// Larger JSON is left as it was written.
const MAX_INDENTED_BYTES: usize = 100_000;
const PAGE_TURNS: usize = 60;

#[derive(Clone, Copy, PartialEq, Eq)]
enum TextKind {
    Prose,
    Code,
}

pub fn conversation(conversation: &Conversation, needles: &[String]) -> AnyView {
    let mut turns = conversation.prompt.iter().chain(&conversation.reply);
    let first_page = turns.by_ref().take(PAGE_TURNS).map(|each| turn(each, needles)).collect_view();
    let later_turns: Vec<Turn> = turns.cloned().collect();
    let lacks_text = app().summary.read_untracked().as_ref().is_some_and(|summary| summary.lacks_training_text);
    let absence = if lacks_text {
        "Training transcripts were left out of this export."
    } else {
        "The file holds no reply for this rollout."
    };
    view! {
        {first_page}
        <LaterTurns turns=later_turns needles=needles.to_vec() />
        {conversation.reply.is_empty().then(|| view! { <p class="hint">{absence}</p> })}
    }
    .into_any()
}

/// The turns after the first page, shown on request.
#[component]
fn LaterTurns(turns: Vec<Turn>, needles: Vec<String>) -> impl IntoView {
    let total = turns.len();
    let shown = RwSignal::new(0);
    // Each press makes the turns on screen, the first page included, four times as many.
    let show_more = move || shown.update(|shown| *shown = 4 * (PAGE_TURNS + *shown) - PAGE_TURNS);
    let more_button = move || {
        let left = total.saturating_sub(shown.get());
        (left > 0).then(|| button("button more", format!("Show more turns ({} left)", count(left)), show_more))
    };
    let indices = move || 0..shown.get().min(total);
    view! {
        <For each=indices key=|index| *index children=move |index| turn(&turns[index], &needles) />
        {more_button}
    }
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

pub fn turn(turn: &Turn, needles: &[String]) -> AnyView {
    let class = match turn.role.as_str() {
        "assistant" => "turn model",
        "tool" | "function" => "turn tool",
        _ => "turn",
    };
    view! {
        <div class=class>
            <h3 dir="auto">{turn.role.clone()}</h3>
            {turn.parts.iter().map(|each| part(each, &turn.role, needles)).collect_view()}
            {turn.parts.is_empty().then(|| view! { <p class="muted">"(empty)"</p> })}
        </div>
    }
    .into_any()
}

fn part(part: &Part, role: &str, needles: &[String]) -> AnyView {
    let prose = |text: &str| folded(text.into(), needles, TextKind::Prose);
    let code = |text: String| folded(text, needles, TextKind::Code);
    match part {
        Part::Text(text) if matches!(role, "system" | "developer") => prose(text),
        Part::Text(text) => view! { <Prose text=text.clone() needles=needles.to_vec() /> }.into_any(),
        Part::Reasoning(text) => inset("inset reasoning", "reasoning", "", prose(text)),
        Part::ToolCall { name, arguments, .. } => {
            inset("inset call", "calls", name, tool_arguments(arguments, needles))
        }
        Part::ToolResult { name: None, text, .. } if role == "tool" => code(indented(text)),
        Part::ToolResult { name, text, .. } => {
            inset("inset result", "result of", name.as_deref().unwrap_or("the call"), code(indented(text)))
        }
        Part::Other { kind, json } => inset("inset", "attachment, not loaded:", kind, code(json.clone())),
    }
}

/// A box within a turn, headed by what it is and by a name from the run.
fn inset(class: &'static str, heading: &'static str, name: &str, content: AnyView) -> AnyView {
    view! {
        <div class=class>
            <h4>{heading}" "<bdi>{name.to_string()}</bdi></h4>
            {content}
        </div>
    }
    .into_any()
}

fn parse_object_or_array(text: &str) -> Option<Value> {
    if text.len() > MAX_INDENTED_BYTES || !text.trim_start().starts_with(['{', '[']) {
        return None;
    }
    json::parse(text.as_bytes()).ok()
}

fn indented(text: &str) -> String {
    match parse_object_or_array(text) {
        Some(value) => format!("{value:#}"),
        None => text.into(),
    }
}

/// Short arguments as names and values, which read better than their JSON. Matches can be marked only in the JSON.
fn tool_arguments(arguments: &str, needles: &[String]) -> AnyView {
    match parse_object_or_array(arguments) {
        Some(Value::Object(named)) if arguments.len() < MAX_LISTED_ARGUMENTS_BYTES && needles.is_empty() => {
            let mut pairs = Vec::new();
            for (name, value) in &named {
                flatten(name, value, &mut pairs);
            }
            properties(pairs)
        }
        _ => folded(indented(arguments), needles, TextKind::Code),
    }
}

/// A long text starts as its first lines, unless it holds a match.
fn folded(text: String, needles: &[String], kind: TextKind) -> AnyView {
    let is_long = text.len() > FOLD_BYTES || text.lines().count() > FOLD_LINES;
    let is_open = RwSignal::new(!is_long || !crate::select::match_ranges(&text, needles).is_empty());
    let start = excerpt(&text, FOLDED_PREVIEW_CHARS);
    let preview = match kind {
        TextKind::Prose => collapse_space(&start),
        TextKind::Code => start.split_inclusive('\n').take(FOLDED_PREVIEW_LINES).collect(),
    };
    let class = if kind == TextKind::Code { "text code" } else { "text" };
    let characters = text.chars().count();
    let needles = needles.to_vec();
    let content = move || {
        if is_open.get() {
            view! { <LongText text=text.clone() needles=needles.clone() class /> }
        } else {
            view! { <LongText text=preview.clone() class /> }
        }
    };
    let label = move || {
        if is_open.get() { "Show less".into() } else { format!("Show all {} characters", count(characters)) }
    };
    let flip = move |_| is_open.update(|is_open| *is_open = !*is_open);
    let switch = view! {
        <button type="button" class="link" aria-expanded=move || is_open.get().to_string() on:click=flip>
            {label}
        </button>
    };
    view! {
        {content}
        {is_long.then_some(switch)}
    }
    .into_any()
}
