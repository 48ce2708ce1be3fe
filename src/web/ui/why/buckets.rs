//! Fully correct, partial and wrong answers, over the steps.

use leptos::prelude::*;

use super::stacks::StackedBars;
use crate::engine::queries::breakdown::Buckets;
use crate::run::Split;
use crate::web::memo::Memo;
use crate::web::ui::app::app;
use crate::web::ui::widgets::{ComponentChoice, Disclosure, Segments, failure};
use crate::web::view::Scope;

/// In the order of [`Split::BOTH`].
const SPLIT_NAMES: &[&str] = &["Train", "Validation"];

#[component]
pub fn BucketsCard() -> impl IntoView {
    let has_rollouts = app().of_summary(|summary| summary.train.rollouts + summary.eval.rollouts > 0);
    move || {
        has_rollouts.get().then(|| {
            view! {
                <Disclosure title="Answer quality" aside="fully correct, partial, and wrong or empty" starts_open=true>
                    <BucketsBody />
                </Disclosure>
            }
        })
    }
}

#[component]
fn BucketsBody() -> impl IntoView {
    let app = app();
    let split = Memo::new(move || {
        let default = if app.default_scope() == Scope::Train { Split::Train } else { Split::Eval };
        app.view.read().bucket_split.unwrap_or(default)
    });
    let split_index = Signal::derive(move || split.get() as usize);
    let set_split = move |index: usize| app.navigate(|view| view.bucket_split = Some(Split::BOTH[index]));
    let component = app.of_view(|view| view.bucket_by.clone());
    let set_component = move |name: String| app.navigate(|view| view.bucket_by = name);

    let buckets = app.watch(move || Some(Buckets { split: split.get(), component: component.get() }));
    let stacks = buckets.part(|stacks| Some(stacks.clone()));
    let bars = move || stacks.get().map(|stacks| view! { <StackedBars stacks /> });
    view! {
        <div class="toolbar">
            <Segments label="Split of the buckets" options=SPLIT_NAMES chosen=split_index choose=set_split />
            <ComponentChoice label="What buckets go by" value=component set=set_component />
        </div>
        {bars}
        {failure(buckets.failure)}
    }
}
