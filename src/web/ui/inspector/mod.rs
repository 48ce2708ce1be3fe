//! The rollout deepdive: one rollout's reward, conversation and logs.

mod difference;
mod markdown;
mod messages;
mod navigation;
mod panel;
mod reward;

use leptos::prelude::*;

use self::difference::DifferencePanel;
pub use self::difference::compare_button;
pub use self::messages::{conversation, reference, turn};
use self::navigation::Move;
pub use self::navigation::Navigator;
pub use self::panel::SidePanel;
pub use self::reward::reward_sum;
use super::app::app;
use super::logs::log_lines;
use super::why::Sources;
use super::widgets::{LongText, button, failure, pill, properties, symbol_button, toggle};
use crate::base::figures::counted;
use crate::engine::queries::transcript::{RawRecord, ReadTranscript, Transcript};
use crate::run::transcript::Turn;
use crate::run::{Length, Split};
use crate::web::ui::memo::Memo;

#[component]
pub fn Inspector(
    /// Searched-for texts, to mark.
    #[prop(optional, into)]
    needles: Signal<Vec<String>>,
) -> impl IntoView {
    let is_comparing = app().of_view(|view| view.before.is_some());
    move || {
        if is_comparing.get() {
            view! { <DifferencePanel /> }.into_any()
        } else {
            view! { <RolloutPanel needles /> }.into_any()
        }
    }
}

#[component]
fn RolloutPanel(needles: Signal<Vec<String>>) -> impl IntoView {
    let (app, navigator) = (app(), expect_context::<Navigator>());
    let (key, is_raw, shows_json) =
        (app.of_view(|view| view.rollout.clone()), RwSignal::new(false), RwSignal::new(false));
    let transcript = app.watch(move || Some(ReadTranscript { key: key.get()?, is_raw: is_raw.get() }));
    let record = app.watch(move || key.get().filter(|_| shows_json.get()).map(RawRecord));
    // A live run answers anew at each poll; the same answer must leave scroll and selection alone.
    let shown = Memo::new(move || transcript.get());
    navigator.follow(
        transcript
            .part(|transcript| Some((transcript.key.split, transcript.key.prompt.clone(), transcript.steps.clone()))),
    );

    let title = Signal::derive(move || {
        key.get().map(|key| format!("Step {} · attempt {}", key.step, key.attempt + 1)).unwrap_or_default()
    });
    let arrow = move |symbol, label, direction| {
        let can_move = Memo::new(move || navigator.target(direction).is_some());
        (move || symbol_button(symbol, label, can_move.get(), Box::new(move || navigator.go(direction)))).into_any()
    };
    let controls = [
        arrow("←", "Earlier step", Move::Earlier),
        arrow("→", "Later step", Move::Later),
        arrow("↑", "Previous attempt", Move::Previous),
        arrow("↓", "Next attempt", Move::Next),
    ];
    let copy = move || match (record.peek(), transcript.peek()) {
        (Some(record), _) => app.copy(record.to_string(), "JSON"),
        (_, Some(transcript)) => app.copy(as_text(&transcript), "Conversation"),
        _ => {}
    };
    let was_split = transcript.part(|transcript| transcript.conversation.was_split);
    let pairs = transcript.part(|transcript| (transcript.first_and_last.clone(), transcript.worst_and_best.clone()));
    let place = Memo::new(move || navigator.place());
    let has_answers_behind = app.of_view(|view| !view.question.is_empty());
    view! {
        <SidePanel title controls=controls.into_any() close=move || app.navigate(|view| view.rollout = None)>
            {move || has_answers_behind.get().then(|| button("link back", "← Back to the answers", move || app.navigate(|view| view.rollout = None)))}
            {move || place.get().map(|(at, length)| view! {
                <div class="toolbar twenty">
                    <strong>{format!("{} of {length}", at + 1)}</strong>
                    <span class="last">{button("button small", "Previous", move || navigator.read_on(false))}</span>
                    {button("button small", "Next", move || navigator.read_on(true))}
                </div>
            })}
            {failure(transcript.failure)}
            {move || shown.get().map(|transcript| facts(&transcript))}
            <div class="actions">
                {button("button small", "Copy", copy)}
                {toggle("Raw JSON", shows_json.into(), Box::new(move |is_on| shows_json.set(is_on)))}
                {move || was_split.get().then(|| toggle("Raw text", is_raw.into(), Box::new(move |is_on| is_raw.set(is_on))))}
                {toggle("Markdown", app.of_view(|view| view.renders_markdown).into(), Box::new(move |is_on| app.navigate(|view| view.renders_markdown = is_on)))}
                {move || pairs.get().0.map(|pair| compare_button(app, "button small", "First vs last", pair))}
                {move || pairs.get().1.map(|pair| compare_button(app, "button small", "Worst vs best", pair))}
            </div>
            {move || match record.get() {
                Some(record) => view! { <LongText text=record.to_string() class="text code" /> }.into_any(),
                None => shown.get().map(|transcript| body(&transcript, &needles.get())).into_any(),
            }}
            <Sources />
        </SidePanel>
    }
}

pub fn length_text(length: Length) -> String {
    match length {
        Length::Tokens(tokens) => counted(tokens.round() as usize, "token"),
        Length::Characters(characters) => counted(characters as usize, "character"),
        Length::Unknown => String::new(),
    }
}

fn facts(transcript: &Transcript) -> AnyView {
    let split = if transcript.key.split == Split::Train { "Training" } else { "Validation" };
    let length =
        Some(length_text(transcript.length)).filter(|length| !length.is_empty()).map(|length| format!(" · {length}"));
    view! {
        <p class="facts">
            {split}{length}
            {transcript.is_truncated.then(|| pill("warn", "Cut off at the length limit"))}
            {transcript.outcome.superseded.then(|| pill("neutral", "Redone after a restart: not counted"))}
        </p>
        {reward_sum(transcript)}
        {transcript.error.clone().map(|text| view! { <div class="turn error"><h3>"error"</h3><LongText text /></div> })}
    }
    .into_any()
}

fn body(transcript: &Transcript, needles: &[String]) -> AnyView {
    let section = |title: &'static str, content: AnyView| view! { <h3 class="section">{title}</h3>{content} };
    view! {
        {conversation(&transcript.conversation, needles)}
        {transcript.reference.clone().map(reference)}
        {(!transcript.logs.is_empty()).then(|| section("Logs", log_lines(&transcript.logs)))}
        {(!transcript.properties.is_empty()).then(|| section("Details", properties(transcript.properties.clone())))}
    }
    .into_any()
}

fn as_text(transcript: &Transcript) -> String {
    let turns = transcript.conversation.prompt.iter().chain(&transcript.conversation.reply);
    let reference = transcript.reference.iter().map(|reference| format!("reference:\n{reference}"));
    turns
        .map(|turn: &Turn| format!("{}:\n{}", turn.role, turn.text()))
        .chain(reference)
        .collect::<Vec<_>>()
        .join("\n\n")
}
