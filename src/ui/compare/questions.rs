//! The matched questions, by how much this run wins or loses each.

use std::ops::Range;

use leptos::html::Div;
use leptos::prelude::*;

use crate::engine::queries::compare::{Compared, Pair};
use crate::engine::queries::listing::Outcome;
use crate::figures::{counted, signed};
use crate::ui::app::app;
use crate::ui::asked::Asked;
use crate::ui::memo::Memo;
use crate::ui::widgets::{RewardChip, Segments, px, span, use_viewport};

const ROW_PX: f64 = 36.0;

#[component]
pub fn Questions(
    compared: Asked<Compared>,
    rows: RwSignal<Range<usize>>,
    losses_first: RwSignal<bool>,
) -> impl IntoView {
    let (app, scroller) = (app(), NodeRef::<Div>::new());
    let viewport = use_viewport(scroller);
    Effect::new(move |_| rows.set(span(viewport.get().top_px, viewport.get().height_px.max(500.0), ROW_PX, 8)));
    let (matched, names) =
        (compared.part(|compared| compared.matched), compared.part(|compared| compared.view.names.clone()));
    let content = move |Pair { question, means, difference, .. }: Pair| {
        let scale = app.scale();
        let tone = if difference > 0.0 {
            "good"
        } else if difference < 0.0 {
            "bad"
        } else {
            "neutral"
        };
        view! {
            <span dir="auto">{question}</span>
            {means.map(|mean| view! { <span class="figure"><RewardChip outcome=Outcome { reward: Some(mean), errored: false, superseded: false } /></span> })}
            <span class=format!("figure difference {tone}")>{if difference == 0.0 { "tie".into() } else { signed(difference) }}</span>
            <span class=format!("extra lead {tone}") aria-hidden="true">
                <i style:width=format!("{:.0}%", (difference.abs() / (scale.top - scale.bottom)).min(1.0) * 50.0)></i>
            </span>
        }
    };
    let row = move |index: usize| {
        let pair = Memo::new(move || {
            compared.get().and_then(|compared| compared.rows.get(index.checked_sub(compared.first_row)?).cloned())
        });
        let id = move || pair.get().map(|pair| pair.ids[0].clone());
        view! {
            <li aria-posinset=index + 1 aria-setsize=move || matched.get() style:top=px(index as f64 * ROW_PX)>
                <button type="button" class="list-row" aria-current=move || (id().as_ref() == Some(&app.view.read().pair)).then_some("true")
                    on:click=move |_| app.go(|view| view.pair = untrack(id).unwrap_or_default())>{move || pair.get().map(content)}</button>
            </li>
        }
    };
    view! {
        <section class="card matched" aria-label="Matched questions" hidden=move || matched.get() == 0>
            <div class="card-head">
                <h2>"By question"<span class="aside">{move || counted(matched.get(), "matched question")}</span></h2>
                <Segments label="Order" options=&["Wins first", "Losses first"] chosen=Signal::derive(move || usize::from(losses_first.get()))
                    choose=move |at: usize| losses_first.set(at == 1) />
            </div>
            <div class="list-row list-head" aria-hidden="true">
                <span>"Question"</span>
                {move || names.get().map(|name| view! { <span class="figure" data-tip=name.clone()>{name.clone()}</span> })}
                <span class="figure">"Difference"</span>
            </div>
            <div class="list" node_ref=scroller>
                <ol style:height=move || px(matched.get() as f64 * ROW_PX)>
                    <For each=move || { rows.get().start..rows.get().end.min(matched.get()) } key=|index| *index children=row />
                </ol>
            </div>
        </section>
    }
}
