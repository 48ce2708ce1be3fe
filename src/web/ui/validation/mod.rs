//! The Validation tab: the verdict, the timeline grid, and the answers behind a cell.

mod answers;
mod cost;
mod findings;
mod grid;
mod grid_head;
mod grid_selection;
mod grid_state;
mod grid_toolbar;
mod marks;
mod overview;
mod question_row;
mod sets;
mod verdict;

use leptos::prelude::*;

use self::answers::AnswersPanel;
pub use self::findings::{Breakdown, SolveRateOffer};
use self::grid::GridCard;
pub use self::marks::{use_marks, use_onset_marks};
use self::sets::SetsTable;
use self::verdict::VerdictCard;
pub use self::verdict::tiles;
use super::Panel;
use super::app::app;
use super::inspector::Inspector;
use super::why::{LeadsCard, NoLeads, RetrievalCard, SlicesCard, use_leads, use_text_access};
use super::widgets::empty_state;
use crate::run::{Split, Step};
use crate::select::{Selection, Sort};
use crate::web::memo::Memo;

const NEEDS_ANSWERS: &str = "The grid needs the model’s answers to the same held-out questions, with their scores, \
    at step 0 and at each later check. Have your trainer save its validation rollouts, and open them with these files.";

#[component]
pub fn ValidationTab() -> impl IntoView {
    let app = app();
    let judgement = app.watch(move || Some(app.view.read().judge()));
    let may_read = use_text_access(app);
    let leads = use_leads(app, may_read);
    let has_answers = app.of_summary(|summary| summary.eval.rollouts > 0);
    let panel = Memo::new(move || app.presentation.read().panel);
    let has_verdict = move || panel.get() != Some(Panel::Grid);

    let verdict = move || has_verdict().then(|| view! { <VerdictCard judgement leads /> });
    let leads_card = move || has_verdict().then(|| view! { <LeadsCard leads /> });
    let grid = move || {
        if panel.get() == Some(Panel::Verdict) {
            None
        } else if has_answers.get() {
            Some(view! { <GridCard judgement /> }.into_any())
        } else {
            Some(view! { <div class="card">{empty_state("No validation answers", NEEDS_ANSWERS)}</div> }.into_any())
        }
    };
    let breakdowns = move || {
        panel.get().is_none().then(|| {
            view! {
                <SlicesCard />
                <RetrievalCard may_read />
                <NoLeads leads may_read />
            }
        })
    };
    view! {
        <div class="content">{verdict}{grid}{leads_card}{breakdowns}</div>
        <SelectionPanel />
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Opened {
    Nothing,
    Answers,
    Rollout,
}

/// The side panel for what is selected: a rollout, or else a question's answers.
#[component]
pub fn SelectionPanel(
    /// Searched-for texts, to mark.
    #[prop(optional, into)]
    needles: Signal<Vec<String>>,
    /// What stands there while nothing is selected.
    #[prop(optional, into)]
    idle: ViewFn,
) -> impl IntoView {
    let app = app();
    let has_inspector = Memo::new(move || app.presentation.read().has_inspector());
    let opened = app.of_view(|view| match view.rollout {
        Some(_) => Opened::Rollout,
        None if view.question.is_empty() => Opened::Nothing,
        None => Opened::Answers,
    });
    move || match opened.get() {
        _ if !has_inspector.get() => ().into_any(),
        Opened::Rollout => view! { <Inspector needles /> }.into_any(),
        Opened::Answers => view! { <AnswersPanel /> }.into_any(),
        Opened::Nothing => idle.run(),
    }
}

/// The validation rollouts of one check, the weakest first. `set_filter` keeps them to the chosen set.
fn answers_at(step: Step, set_filter: String) -> Selection {
    Selection {
        split: Some(Split::Eval),
        steps: Some((step, step)),
        text: set_filter,
        sort: Sort::Lowest,
        ..Selection::default()
    }
}
