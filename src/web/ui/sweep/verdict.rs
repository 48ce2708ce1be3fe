//! The answer that heads the tab, with what went wrong, beside the ranking that it rests on.

use leptos::prelude::*;

use super::SweepState;
use super::ranking::Ranking;
use super::visiting::{Destination, visit};
use crate::report::sweep::SweepFinding;
use crate::web::ui::widgets::{button, pill, tone_class};

#[component]
pub fn Verdict(state: SweepState) -> impl IntoView {
    let judged = state.judged;
    let answer = judged.part(|judged| (judged.view.headline.clone(), judged.view.advice.clone(), judged.view.tone));
    let findings = judged.part(|judged| judged.view.findings.clone());
    let caveats = judged.part(|judged| judged.view.caveats.join(" "));
    let finding = move |SweepFinding { title, tone, text, evidence }| {
        let link = evidence.map(|(run, kind)| {
            let destination = Destination::Finding { is_in_training: kind.is_breakdown() };
            button("link", "See why", move || visit(state.app, &run, destination.clone()))
        });
        view! { <li>{pill(tone_class(tone), title)}<p>{text}" "{link}</p></li> }
    };
    let text = move || {
        let (headline, advice, tone) = answer.get();
        view! {
            <h2 class=tone_class(tone)>{headline}</h2>
            <p class="advice">{advice}</p>
        }
    };
    view! {
        <section class="card verdict" aria-label="Which setting won">
            <div class="verdict-text">
                {text} <ul class="findings">{move || findings.get().into_iter().map(finding).collect_view()}</ul>
                <p class="caveats">{move || caveats.get()}</p>
            </div>
            <Ranking state />
        </section>
    }
}
