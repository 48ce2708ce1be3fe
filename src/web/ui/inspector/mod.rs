//! The rollout deepdive: one rollout's reward, conversation and logs.

mod difference;
mod group;
mod markdown;
mod messages;
mod navigation;
mod outline;
mod panel;
mod reward;
mod tokens;

use leptos::html::Div;
use leptos::prelude::*;

use self::difference::DifferencePanel;
pub use self::difference::compare_button;
use self::group::GroupPanel;
pub use self::messages::{PAGE_TURNS, conversation, reference, turn};
pub use self::navigation::Navigator;
use self::navigation::SamplePosition;
use self::outline::outline;
pub use self::panel::SidePanel;
use self::panel::scroll_to;
use self::reward::advantage_line;
pub use self::reward::{advantage_text, reward_sum};
use self::tokens::TokenView;
use super::app::app;
use super::logs::marked_log_lines;
use super::marks::MarkEditor;
use super::query_result::QueryResult;
use super::why::Sources;
use super::widgets::{LongText, button, failure, fields, folded_fields, pill, symbol_button, toggle};
use crate::base::figures::counted;
use crate::engine::queries::transcript::{RawRecord, ReadTranscript, Transcript};
use crate::run::{Length, Split};
use crate::web::memo::Memo;
use crate::web::view::moves::{Move, PromptSteps};

#[component]
pub fn Inspector(
    /// Searched-for texts, to mark.
    #[prop(optional, into)]
    needles: Signal<Vec<String>>,
) -> impl IntoView {
    let is_comparing = app().of_view(|view| view.before.is_some());
    let shows_group = app().of_view(|view| view.shows_group);
    move || {
        if is_comparing.get() {
            view! { <DifferencePanel /> }.into_any()
        } else if shows_group.get() {
            view! { <GroupPanel needles /> }.into_any()
        } else {
            view! { <RolloutPanel needles /> }.into_any()
        }
    }
}

#[component]
fn RolloutPanel(needles: Signal<Vec<String>>) -> impl IntoView {
    let app = app();
    let key = app.of_view(|view| view.rollout.clone());
    let shows_raw_text = app.of_view(|view| view.shows_raw_text);
    let shows_json = app.of_view(|view| view.shows_json);
    let transcript = app.watch(move || Some(ReadTranscript { key: key.get()?, is_raw: shows_raw_text.get() }));
    let record = app.watch(move || if shows_json.get() { key.get().map(RawRecord) } else { None });
    // A live run answers anew at each poll; the same answer must leave scroll and selection alone.
    let shown = Memo::new(move || transcript.get());
    // So must an answer that differs only in what the prompt's other rollouts add to it.
    let own_part = transcript.part(|transcript| {
        let transcript = Transcript { advantage: None, group_size: 0, ..transcript.clone() };
        Some(Transcript { steps: Vec::new(), first_and_last: None, worst_and_best: None, ..transcript })
    });
    expect_context::<Navigator>().follow(transcript.part(|transcript| {
        let key = &transcript.key;
        Some(PromptSteps { split: key.split, prompt: key.prompt.clone(), steps: transcript.steps.clone() })
    }));

    let title = Signal::derive(move || {
        key.get().map(|key| format!("Step {} · attempt {}", key.step, key.attempt + 1)).unwrap_or_default()
    });
    let step = move || key.get().map(|key| format!("Step {}", key.step));
    let attempt = move || key.get().map(|key| format!("Attempt {}", key.attempt + 1));
    let controls = view! {
        <div class="stepper">
            <MoveButton symbol="←" label="Earlier step" direction=Move::EarlierStep />
            <b aria-hidden="true">{step}</b>
            <MoveButton symbol="→" label="Later step" direction=Move::LaterStep />
        </div>
        <div class="stepper">
            <MoveButton symbol="↑" label="Previous attempt" direction=Move::PreviousAttempt />
            <b aria-hidden="true">{attempt}</b>
            <MoveButton symbol="↓" label="Next attempt" direction=Move::NextAttempt />
        </div>
    };
    let close = move || app.navigate(|view| view.rollout = None);
    let has_answers_behind = app.of_view(|view| !view.question.is_empty());
    let back_link = move || has_answers_behind.get().then(|| button("link back", "← Back to the answers", close));
    let scroller = NodeRef::<Div>::new();
    let subject = transcript.part(|transcript| Some(transcript.subject.clone()));
    // Another rollout opens at its top, or at what was searched for.
    Effect::new(move |_| {
        subject.track();
        let is_searched = !needles.read().is_empty();
        let Some(scroller) = scroller.get() else { return };
        scroller.set_scroll_top(0);
        if is_searched {
            app.spawn_until_cleanup(async move {
                app.settled().await;
                scroll_to(&scroller, "mark, .has-match");
            });
        }
    });
    let is_by_token = app.of_view(|view| view.shows_tokens);
    let has_tokens = transcript.part(|transcript| transcript.has_tokens);
    let tokens = move || (is_by_token.get() && has_tokens.get()).then(|| view! { <TokenView /> });
    let record_text = record.part(|record| Some(record.clone()));
    let content = move || match record_text.get() {
        Some(text) => view! { <LongText text class="text code" /> }.into_any(),
        None => own_part.get().map(|transcript| body(&transcript, &needles.get(), scroller)).into_any(),
    };
    view! {
        <SidePanel title controls=controls.into_any() close body=scroller>
            {back_link}
            <SampleProgress />
            {failure(transcript.failure)}
            {move || shown.get().map(|transcript| facts(&transcript, &needles.get()))}
            <MarkEditor open=subject />
            <Actions transcript record shows_json shows_raw_text />
            {tokens}
            {content}
            <Sources />
        </SidePanel>
    }
}

#[component]
fn MoveButton(symbol: &'static str, label: &'static str, direction: Move) -> impl IntoView {
    let navigator = expect_context::<Navigator>();
    let can_move = Memo::new(move || navigator.target(direction).is_some());
    move || symbol_button(symbol, label, can_move.get(), Box::new(move || navigator.go(direction)))
}

/// Shown while the open rollout is one of a sample that is being read through.
#[component]
fn SampleProgress() -> impl IntoView {
    let navigator = expect_context::<Navigator>();
    let position = Memo::new(move || navigator.sample_position());
    move || {
        let SamplePosition { index, length } = position.get()?;
        Some(view! {
            <div class="toolbar twenty">
                <strong>{format!("{} of {length}", index + 1)}</strong>
                <span class="last">{button("button small", "Previous", move || navigator.move_in_sample(-1))}</span>
                {button("button small", "Next", move || navigator.move_in_sample(1))}
            </div>
        })
    }
}

#[component]
fn Actions(
    transcript: QueryResult<Transcript>,
    /// The rollout's JSON, while that is shown.
    record: QueryResult<String>,
    shows_json: Memo<bool>,
    shows_raw_text: Memo<bool>,
) -> impl IntoView {
    let app = app();
    let copy = move || {
        if let Some(record) = record.peek() {
            app.copy(record.to_string(), "JSON");
        } else if let Some(transcript) = transcript.peek() {
            app.copy(plain_text(&transcript), "Conversation");
        }
    };
    let set_json = move |is_on| app.adjust(|view| view.shows_json = is_on);
    let set_raw_text = move |is_on| app.adjust(|view| view.shows_raw_text = is_on);
    let was_split = transcript.part(|transcript| transcript.conversation.was_split);
    let renders_markdown = app.of_view(|view| view.renders_markdown);
    let set_markdown = move |is_on| app.navigate(|view| view.renders_markdown = is_on);
    let first_and_last = transcript.part(|transcript| transcript.first_and_last.clone());
    let worst_and_best = transcript.part(|transcript| transcript.worst_and_best.clone());
    let has_group = transcript.part(|transcript| transcript.group_size > 1);
    let show_group = move || app.navigate(|view| view.shows_group = true);
    let has_tokens = transcript.part(|transcript| transcript.has_tokens);
    let shows_tokens = app.of_view(|view| view.shows_tokens);
    let set_tokens = move |is_on| app.navigate(|view| view.shows_tokens = is_on);
    view! {
        <div class="actions">
            {button("button small", "Copy", copy)} {toggle("Raw JSON", shows_json.into(), Box::new(set_json))}
            {move || was_split.get().then(|| toggle("Raw text", shows_raw_text.into(), Box::new(set_raw_text)))}
            {toggle("Markdown", renders_markdown.into(), Box::new(set_markdown))}
            {move || has_tokens.get().then(|| toggle("Tokens", shows_tokens.into(), Box::new(set_tokens)))}
            {move || has_group.get().then(|| button("button small", "Whole group", show_group))}
            {move || first_and_last.get().map(|pair| compare_button(app, "button small", "First vs last", pair))}
            {move || worst_and_best.get().map(|pair| compare_button(app, "button small", "Worst vs best", pair))}
        </div>
    }
}

pub fn length_text(length: Length) -> String {
    match length {
        Length::Tokens(tokens) => counted(tokens.round() as usize, "token"),
        Length::Characters(characters) => counted(characters as usize, "character"),
        Length::Unknown => String::new(),
    }
}

fn facts(transcript: &Transcript, needles: &[String]) -> AnyView {
    let split = if transcript.key.split == Split::Train { "Training" } else { "Validation" };
    let length = match transcript.length {
        Length::Unknown => None,
        length => Some(format!(" · {}", length_text(length))),
    };
    let error = |text: String| {
        view! {
            <div class="turn error">
                <h3>"error"</h3>
                <LongText text needles=needles.to_vec() />
            </div>
        }
    };
    view! {
        <p class="facts">
            {split}{length} {transcript.is_truncated.then(|| pill("warn", "Cut off at the length limit"))}
            {transcript.outcome.superseded.then(|| pill("neutral", "Redone after a restart: not counted"))}
        </p>
        {reward_sum(transcript)}
        {advantage_line(transcript)}
        {transcript.error.clone().map(error)}
    }
    .into_any()
}

fn body(transcript: &Transcript, needles: &[String], scroller: NodeRef<Div>) -> AnyView {
    let app = app();
    let shown_turns = RwSignal::new(PAGE_TURNS);
    let prompt_turns = transcript.conversation.prompt.len();
    let jump = Callback::new(move |in_reply: usize| {
        let index = prompt_turns + in_reply;
        shown_turns.update(|shown| *shown = (*shown).max(index + PAGE_TURNS));
        app.spawn(async move {
            app.settled().await;
            if let Some(scroller) = scroller.try_get_untracked().flatten() {
                scroll_to(&scroller, &format!("[data-turn='{index}']"));
            }
        });
    });
    let section = |title: &'static str, content: AnyView| {
        view! {
            <h3 class="section">{title}</h3>
            {content}
        }
    };
    view! {
        {outline(transcript.outline.clone(), jump)}
        {conversation(&transcript.conversation, needles, shown_turns)}
        {transcript.reference.clone().map(reference)}
        {(!transcript.logs.is_empty()).then(|| section("Logs", marked_log_lines(&transcript.logs, needles)))}
        {(!transcript.properties.is_empty())
            .then(|| section("Details", fields(transcript.properties.clone(), needles)))}
        {folded_fields("Exact values, as recorded".into(), transcript.recorded.clone(), &[])}
    }
    .into_any()
}

/// For the clipboard.
fn plain_text(transcript: &Transcript) -> String {
    let turns = transcript.conversation.prompt.iter().chain(&transcript.conversation.reply);
    let mut blocks: Vec<String> = turns.map(|turn| format!("{}:\n{}", turn.role, turn.labelled_text())).collect();
    if let Some(reference) = &transcript.reference {
        blocks.push(format!("reference:\n{reference}"));
    }
    blocks.join("\n\n")
}
