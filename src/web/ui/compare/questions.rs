//! The matched questions, by how much this run wins or loses each.

use std::ops::Range;

use leptos::prelude::*;

use crate::base::figures::{counted, signed};
use crate::engine::queries::compare::{Compared, Pair};
use crate::engine::queries::excerpt::Outcome;
use crate::web::ui::App;
use crate::web::ui::app::app;
use crate::web::ui::query_result::QueryResult;
use crate::web::ui::widgets::{RewardChip, RowList, Segments};

#[component]
pub fn Questions(compared: QueryResult<Compared>, rows: RwSignal<Range<usize>>) -> impl IntoView {
    let app = app();
    let matched = compared.part(|compared| compared.matched);
    let names = compared.part(|compared| compared.view.names.clone());
    let pair_at = move |index: usize| {
        compared.get().and_then(|compared| compared.rows.get(index.checked_sub(compared.first_row)?).cloned())
    };
    let current = compared.part(|compared| compared.pair_row);
    // Only when another question is opened. A live run that reorders the rows moves nothing.
    let opened = compared.part(|compared| compared.pair.as_ref().map(|pair| pair.ids.clone()));
    let revealed = Signal::derive(move || opened.get().and(current.get_untracked()));
    let open = move |index: usize| {
        if let Some(Pair { ids: [own_id, _], .. }) = untrack(|| pair_at(index)) {
            app.navigate(|view| view.pair = own_id);
        }
    };
    let content = Callback::new(move |index| pair_at(index).map(|pair| cells(app, pair)));
    let order = app.of_view(|view| usize::from(view.lists_losses_first));
    let choose_order = move |index: usize| app.navigate(|view| view.lists_losses_first = index == 1);
    let run_heading = |name: String| {
        view! {
            <span class="figure" data-tip=name.clone()>
                {name.clone()}
            </span>
        }
    };
    view! {
        <section class="card matched" aria-label="Matched questions" hidden=move || matched.get() == 0>
            <div class="card-head">
                <h2>"By question"<span class="aside">{move || counted(matched.get(), "matched question")}</span></h2>
                <Segments label="Order" options=&["Wins first", "Losses first"] chosen=order choose=choose_order />
            </div>
            <div class="list-row list-head" aria-hidden="true">
                <span>"Question"</span>
                {move || names.get().map(run_heading)}
                <span class="figure">"Difference"</span>
            </div>
            <RowList total=matched rows current revealed open content />
        </section>
    }
}

fn cells(app: App, Pair { question, means, difference, .. }: Pair) -> AnyView {
    let scale = app.scale();
    let tone = if difference > 0.0 {
        "good"
    } else if difference < 0.0 {
        "bad"
    } else {
        "neutral"
    };
    let chips = means.map(|mean| {
        let outcome = Outcome { reward: Some(mean), errored: false, superseded: false };
        view! {
            <span class="figure">
                <RewardChip outcome />
            </span>
        }
    });
    let figure = if difference == 0.0 { "tie".into() } else { signed(difference) };
    // The bar starts in the middle of its cell.
    let bar_percent = (difference.abs() / (scale.top - scale.bottom)).min(1.0) * 50.0;
    view! {
        <span dir="auto">{question}</span>
        {chips}
        <span class=format!("figure difference {tone}")>{figure}</span>
        <span class=format!("extra lead {tone}") aria-hidden="true">
            <i style:width=format!("{bar_percent:.0}%")></i>
        </span>
    }
    .into_any()
}
