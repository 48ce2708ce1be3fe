//! The Validation tab: the verdict, the timeline grid, and the answers behind a cell.

mod answers;
mod grid;
mod grid_head;
mod layout;
mod marks;
mod question_row;
mod verdict;

use leptos::prelude::*;

use self::answers::AnswersPanel;
use self::grid::GridCard;
pub use self::marks::use_marks;
use self::verdict::VerdictCard;
pub use self::verdict::{solve_rate_offer, tiles};
use super::Panel;
use super::app::app;
use super::inspector::Inspector;
use super::why::{LeadsCard, NoLeads, RetrievalCard, SlicesCard, use_leads, use_text_access};
use super::widgets::empty_state;
use crate::engine::queries::verdict::Judge;
use crate::web::ui::memo::Memo;

#[component]
pub fn ValidationTab() -> impl IntoView {
    let app = app();
    let judgement = app.watch(|| Some(Judge));
    let may_read = use_text_access(app);
    let leads = use_leads(app, may_read);
    let has_answers = app.of_summary(|summary| summary.eval.rollouts > 0);
    let panel = Memo::new(move || app.settings.read().panel);
    let side = app.of_view(|view| (view.rollout.is_some(), !view.question.is_empty()));
    let needs_answers = || {
        let advice = "The timeline grid needs validation rollouts: rows with \"split\": \"eval\", a step, a prompt and a reward, \
            for the same held-out questions at step 0 and at each later check.";
        view! { <div class="card">{empty_state("No validation answers", advice)}</div> }.into_any()
    };
    view! {
        <div class="content">
            {move || (panel.get() != Some(Panel::Grid)).then(|| view! { <VerdictCard judgement /><LeadsCard leads /> })}
            {move || (panel.get() != Some(Panel::Verdict)).then(|| {
                if has_answers.get() { view! { <GridCard judgement /> }.into_any() } else { needs_answers() }
            })}
            {move || panel.get().is_none().then(|| view! { <SlicesCard /><RetrievalCard may_read /><NoLeads leads may_read /> })}
        </div>
        {move || match side.get() {
            (true, _) => view! { <Inspector /> }.into_any(),
            (_, true) => view! { <AnswersPanel /> }.into_any(),
            _ => ().into_any(),
        }}
    }
}
