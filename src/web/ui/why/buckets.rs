//! Fully correct, partial and wrong answers, over the steps.

use leptos::prelude::*;

use super::stacks::stacked;
use crate::engine::queries::breakdown::Buckets;
use crate::run::Split;
use crate::web::ui::app::app;
use crate::web::ui::memo::Memo;
use crate::web::ui::widgets::{ComponentChoice, Disclosure, Segments, failure};
use crate::web::view::Scope;

#[component]
pub fn BucketsCard() -> impl IntoView {
    let has_rollouts = app().of_summary(|summary| summary.train.rollouts + summary.eval.rollouts > 0);
    move || {
        has_rollouts.get().then(|| view! { <Disclosure title="Answer quality" aside="fully correct, partial, and wrong or empty" starts_open=true><Body /></Disclosure> })
    }
}

#[component]
fn Body() -> impl IntoView {
    let app = app();
    let split = Memo::new(move || {
        app.view.read().bucket_split.unwrap_or(if app.default_scope() == Scope::Train {
            Split::Train
        } else {
            Split::Eval
        })
    });
    let component = app.of_view(|view| view.bucket_by.clone());
    let buckets = app.watch(move || Some(Buckets { split: split.get(), component: component.get() }));
    let stacks = buckets.part(|stacks| Some(stacks.clone()));
    view! {
        <div class="toolbar">
            <Segments label="Split of the buckets" options=&["Train", "Validation"] chosen=Signal::derive(move || split.get() as usize)
                choose=move |at: usize| app.navigate(|view| view.bucket_split = Some(Split::BOTH[at])) />
            <ComponentChoice label="What buckets go by" value=component set=move |name| app.navigate(|view| view.bucket_by = name) />
        </div>
        {move || stacks.get().map(|stacks| stacked(app, stacks))}
        {failure(buckets.failure)}
    }
}
