//! Curves, gain and readings for each value of a tag.

use leptos::prelude::*;

use crate::analysis::slices;
use crate::analysis::verdict::Outcome;
use crate::base::figures::{count, counted, score, signed};
use crate::engine::queries::breakdown::{HasTags, Slice};
use crate::engine::queries::plot::Subject;
use crate::report::readings;
use crate::run::Split;
use crate::select::Selection;
use crate::web::ui::App;
use crate::web::ui::app::app;
use crate::web::ui::chart::Chart;
use crate::web::ui::widgets::{Disclosure, Select, button, failure, pill, tone_class};

#[component]
pub fn SlicesCard() -> impl IntoView {
    let has_tags = app().watch(|| Some(HasTags)).part(|&has_tags| has_tags);
    let is_linked = !app().view.read_untracked().slice_by.is_empty();
    move || {
        has_tags.get().then(|| view! { <Disclosure title="Slices" aside="curves, gain and readings by tag" starts_open=is_linked><Body /></Disclosure> })
    }
}

#[component]
fn Body() -> impl IntoView {
    let app = app();
    let wanted = app.of_view(|view| view.slice_by.clone());
    let sliced = app.watch(move || Some(Slice(wanted.get())));
    let tags = sliced.part(|sliced| sliced.as_ref().map(|sliced| sliced.tags.clone()).unwrap_or_default());
    let tag = sliced.part(|sliced| sliced.as_ref().map(|sliced| sliced.tag.clone()).unwrap_or_default());
    let slices = sliced.part(|sliced| sliced.as_ref().map(|sliced| sliced.slices.clone()));
    let subject = move |split| Signal::derive(move || Subject::Slices { tag: tag.get(), split });
    let titles = ["Value", "Questions", "Training prompts", "Validation", "Gain", "Readings"];
    view! {
        <div class="together">"By"
            <Select label="Tag to slice by" options=tags chosen=Signal::derive(move || tags.read().iter().position(|name| *name == *tag.read()).unwrap_or(0))
                choose=move |at: usize| app.navigate(|view| view.slice_by = tags.read_untracked()[at].clone()) />
        </div>
        <div class="charts two">
            <Chart title="Validation reward by slice" subject=subject(Split::Eval) needs="No validation question has this tag." />
            <Chart title="Training reward by slice" subject=subject(Split::Train) needs="No training prompt has this tag." />
        </div>
        {move || slices.get().map(|slices| view! {
            <div class="sets" tabindex="0" role="region" aria-label="Slices">
                <table class="table">
                    <thead><tr>{titles.map(|title| view! { <th scope="col">{title}</th> })}</tr></thead>
                    <tbody>{slices.list.into_iter().map(|slice| row(app, slice)).collect_view()}</tbody>
                </table>
            </div>
            {(slices.left_out > 0).then(|| view! { <p class="hint">{format!("{} not listed.", counted(slices.left_out, "smaller slice"))}</p> })}
        })}
        {failure(sliced.failure)}
    }
}

fn row(app: App, slice: slices::Slice) -> AnyView {
    let selection = Selection { text: slice.filter, ..Selection::default() };
    let tone = match slice.outcome {
        Outcome::Gain => "good",
        Outcome::Worse => "bad",
        Outcome::NoGain | Outcome::Undecided => "neutral",
    };
    let reading = |(reading, questions)| view! { {pill(tone_class(readings::tone(reading)), format!("{} {}", readings::name(reading), count(questions)))}" " };
    view! {
        <tr>
            <th scope="row" dir="auto">{button("link", slice.value.unwrap_or("(no value)".into()), move || app.navigate(|view| view.list(selection.clone())))}</th>
            <td>{count(slice.questions)}</td>
            <td>{count(slice.training_prompts)}</td>
            <td>{slice.gain.as_ref().map(|gain| gain.means.map(score).join(" → "))}</td>
            <td>{slice.gain.map(|gain| view! {
                <b class=format!("difference {tone}")>{signed(gain.estimate.value)}</b>
                <span class="aside">{format!("95%: {} to {}", signed(gain.estimate.low), signed(gain.estimate.high))}</span>
            })}</td>
            <td>{slice.readings.into_iter().map(reading).collect_view()}</td>
        </tr>
    }
    .into_any()
}
