//! Curves, gain and readings for each value of a tag.

use leptos::prelude::*;

use crate::analysis::reading::Reading;
use crate::analysis::slices;
use crate::analysis::verdict::Outcome;
use crate::base::figures::{count, counted, score, signed};
use crate::engine::queries::breakdown::{HasTags, Slice};
use crate::engine::queries::plot::{MAX_EQUAL_LINES, Subject};
use crate::report::readings;
use crate::run::Split;
use crate::select::Selection;
use crate::web::ui::app::app;
use crate::web::ui::chart::Chart;
use crate::web::ui::widgets::{Disclosure, Select, button, failure, pill, tone_class};

const COLUMNS: [&str; 6] = ["Value", "Questions", "Training prompts", "Validation", "Gain", "Readings"];

#[component]
pub fn SlicesCard() -> impl IntoView {
    let app = app();
    let has_tags = app.watch(|| Some(HasTags)).part(|&has_tags| has_tags);
    let link_names_a_tag = app.of_view(|view| !view.slice_by.is_empty());
    move || {
        has_tags.get().then(|| {
            view! {
                <Disclosure title="Slices" aside="curves, gain and readings by tag" starts_open=link_names_a_tag>
                    <SlicesBody />
                </Disclosure>
            }
        })
    }
}

#[component]
fn SlicesBody() -> impl IntoView {
    let app = app();
    let wanted_tag = app.of_view(|view| view.slice_by.clone());
    let sliced = app.watch(move || Some(Slice(wanted_tag.get())));
    let tags = sliced.part(|sliced| sliced.as_ref().map(|sliced| sliced.tags.clone()).unwrap_or_default());
    let tag = sliced.part(|sliced| sliced.as_ref().map(|sliced| sliced.tag.clone()).unwrap_or_default());
    let slices = sliced.part(|sliced| sliced.as_ref().map(|sliced| sliced.slices.clone()));

    let chosen = Signal::derive(move || tags.read().iter().position(|name| *name == *tag.read()).unwrap_or(0));
    let choose = move |index: usize| {
        let Some(tag) = tags.read_untracked().get(index).cloned() else { return };
        app.navigate(|view| view.slice_by = tag);
    };
    let subject = move |split| Signal::derive(move || Subject::Slices { tag: tag.get(), split });
    let undrawn = move || {
        let slices = slices.get()?;
        let with_validation = slices.list.iter().filter(|slice| slice.questions > 0).count();
        let with_training = slices.list.iter().filter(|slice| slice.training_prompts > 0).count();
        let text = format!("A chart draws only its first {MAX_EQUAL_LINES} slices.");
        (with_validation.max(with_training) > MAX_EQUAL_LINES).then(|| view! { <p class="hint">{text}</p> })
    };
    let table = move || slices.get().map(|slices| view! { <SlicesTable slices /> });
    view! {
        <div class="together">"By"<Select label="Tag to slice by" options=tags chosen choose /></div>
        <div class="charts two">
            <Chart
                title="Validation reward by slice"
                subject=subject(Split::Eval)
                needs="No validation question has this tag."
            />
            <Chart
                title="Training reward by slice"
                subject=subject(Split::Train)
                needs="No training prompt has this tag."
            />
        </div>
        {undrawn}
        {table}
        {failure(sliced.failure)}
    }
}

#[component]
fn SlicesTable(slices: slices::Slices) -> impl IntoView {
    let headings = COLUMNS.map(|title| view! { <th scope="col">{title}</th> });
    let rows = slices.list.into_iter().map(|slice| view! { <SliceRow slice /> }).collect_view();
    let left_out = (slices.left_out > 0).then(|| {
        let text = format!("{} not listed.", counted(slices.left_out, "smaller slice"));
        view! { <p class="hint">{text}</p> }
    });
    view! {
        <div class="sets" tabindex="0" role="region" aria-label="Slices">
            <table class="table">
                <thead>
                    <tr>{headings}</tr>
                </thead>
                <tbody>{rows}</tbody>
            </table>
        </div>
        {left_out}
    }
}

#[component]
fn SliceRow(slice: slices::Slice) -> impl IntoView {
    let app = app();
    let name = slice.value.unwrap_or("(no value)".into());
    let selection = Selection { text: slice.filter, ..Selection::default() };
    let list_rollouts = move || app.navigate(|view| view.list_rollouts(selection.clone()));
    let tone = match slice.outcome {
        Outcome::Gain => "good",
        Outcome::Worse => "bad",
        Outcome::NoGain | Outcome::Undecided => "neutral",
    };
    let means = slice.gain.as_ref().map(|gain| gain.means.map(score).join(" → "));
    let gain = slice.gain.map(|gain| {
        let interval = format!("95%: {} to {}", signed(gain.estimate.low), signed(gain.estimate.high));
        view! {
            <b class=format!("difference {tone}")>{signed(gain.estimate.value)}</b>
            <span class="aside">{interval}</span>
        }
    });
    let reading_pill = |(reading, questions): (Reading, usize)| {
        let label = format!("{} {}", readings::name(reading), count(questions));
        view! {
            {pill(tone_class(readings::tone(reading)), label)}
            " "
        }
    };
    view! {
        <tr>
            <th scope="row" dir="auto">
                {button("link", name, list_rollouts)}
            </th>
            <td>{count(slice.questions)}</td>
            <td>{count(slice.training_prompts)}</td>
            <td>{means}</td>
            <td>{gain}</td>
            <td>{slice.readings.into_iter().map(reading_pill).collect_view()}</td>
        </tr>
    }
}
